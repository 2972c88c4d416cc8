"""Reading any table as people really save it, from Excel, R, pandas, PsychoPy or by hand.

Trial tables, participants files and schedule files all come through here. Nothing in this package
knows what their columns mean. Start with `read.read_text_table`, which gives every cell as text;
`cells` then turns a column into numbers or names, and `places` says which row is at fault.
"""
