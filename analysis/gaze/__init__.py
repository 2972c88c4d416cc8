"""From gaze samples to events, dwell and data quality."""
