"""The EyeLink 1000 and 1000 Plus, through SR Research's pylink."""
