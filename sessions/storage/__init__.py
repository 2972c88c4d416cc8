"""How a session is kept on disk: its records, its files and their checksums."""
