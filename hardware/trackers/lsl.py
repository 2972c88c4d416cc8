"""Any tracker that streams over LSL. Its adapter is large enough for a package of its own."""

from gazebias.hardware.gaze_stream.tracker import StreamTracker

make_tracker = StreamTracker
