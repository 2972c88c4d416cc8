"""The adapter for any tracker that streams its gaze over Lab Streaming Layer (LSL).

tracker.py finds the stream and reads it, channels.py turns its numbers into pixels, and stamps.py
makes its times regular. The settings are in `sessions/trackers/lsl.py`.
"""
