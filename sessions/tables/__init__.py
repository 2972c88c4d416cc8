"""Trial tables from anywhere, read and checked."""
