"""A session's own trial table, derived from its journal."""
