"""Screen geometry, scenes, noise patches, symbols and tones."""
