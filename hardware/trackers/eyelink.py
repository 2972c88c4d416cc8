"""The EyeLink 1000 and 1000 Plus. Their adapter is large enough for a package of its own."""

from gazebias.hardware.eyelink.tracker import EyeLinkTracker

make_tracker = EyeLinkTracker
