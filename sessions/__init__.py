"""Settings, records, session folders and the housekeeping of a study."""
