"""`gazebias gaze`: one EyeLink file, from any experiment, turned into tables and a report.

Start with export.py, which reads the file, has measures.py measure it, and writes the report.
"""
