"""One EyeLink file, from any experiment, as tables and a report."""
