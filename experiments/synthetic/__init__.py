"""A participant who sees only scenes, and answers with gaze and keys."""
