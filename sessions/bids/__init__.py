"""Export a study in the Brain Imaging Data Structure (BIDS), the standard for sharing such data.

Start with `write.py`. Nothing that could identify a person or a lab's computers is exported.
"""
