"""Analyses that need whole sessions, and the report that joins all analyses."""
