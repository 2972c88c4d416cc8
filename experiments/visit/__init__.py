"""One session from its ID to its backup, and its replay."""
