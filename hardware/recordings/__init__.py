"""Readers for EyeLink ASC and EDF files."""
