"""The saccade task as a study stores it: its settings and its trial rows."""
