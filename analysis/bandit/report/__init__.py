"""The report's words, figures and results for the learning models. Start with findings.py."""
