"""The columns of a trial table, and how a session's own table is made from its journal."""
