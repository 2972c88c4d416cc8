"""The saccade analysis as figures, tables and words."""
