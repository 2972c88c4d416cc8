"""Readers for an EyeLink's own files: the binary EDF, and the ASC text that is converted from it.

`read_recording` in read.py is the way in. It gives the file to asc.py or edf.py, which gather its
`Contents`. clock.py then mends jumps of the clock, and recording.py makes the tables.
"""
