"""Turn the sections of any analysis into its output folder: a page, results, tables and figures.

`blocks.py` has the pieces that an analysis returns, and `write.py` writes them.
"""
