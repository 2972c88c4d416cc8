"""How one session is kept on disk: its records, its files and their checksums.

Read `layout` and `records` first. `writer` adds to a session, and `verify` reads one back.
"""
