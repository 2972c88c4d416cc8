"""Whether a belief draws saccades more than it should. Start with judgement.py."""
