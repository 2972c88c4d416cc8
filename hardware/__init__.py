"""Display, keyboard, sound, trackers and recording readers."""
