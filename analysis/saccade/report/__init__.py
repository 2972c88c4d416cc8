"""What the report says about the saccade task. ../section.py puts the parts in order.

Each module has one topic, with its sentences, figures, tables and keys of results.json.
"""
