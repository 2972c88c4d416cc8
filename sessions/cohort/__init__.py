"""A study's people: who they are, which sessions are theirs, and the commands that change that.

Read `person`, `register` and `inventory` first. Each other module is one command, or the backup.
"""
