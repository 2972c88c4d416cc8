"""The eye-tracking BIDS export. Nothing is copied into it: each field is chosen by name."""
