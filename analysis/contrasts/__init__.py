"""A bias compared between groups, conditions or visits, or along a score, in either task."""
