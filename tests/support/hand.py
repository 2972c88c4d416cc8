"""Play a mouse run as a person would: from the screen's pixels, by pointer moves and key taps."""

import time

import numpy as np
from scipy import ndimage

PATIENCE_S = 240


def white_marks(pixels):
    """The centres (x, y) of the crosses, or of the fixation circle."""
    white = pixels[..., 1] > 235
    rows, columns = np.nonzero(white)
    if not len(rows):
        return []
    top, left = rows.min(), columns.min()
    labels, count = ndimage.label(white[top : rows.max() + 1, left : columns.max() + 1])
    centres = ndimage.center_of_mass(labels > 0, labels, range(1, count + 1))
    return [(left + x, top + y) for y, x in centres]


def name_of_screen(pixels):
    height = len(pixels)
    dark = pixels[..., 2] < 60
    if dark.mean() > 0.5:
        return "no window"
    if dark[int(0.88 * height) : int(0.92 * height)].any():
        return "page"
    if (pixels[height // 2, :, 0] != pixels[height // 2, :, 1]).any() and not white_marks(pixels):
        return "outcomes"
    marks = len(white_marks(pixels))
    if marks or not dark.any():
        return {0: "blank", 1: "mark", 2: "cue", 3: "patches"}.get(marks, "torn")
    rows, columns = (np.ptp(np.flatnonzero(dark.any(axis=axis))) for axis in (1, 0))
    if columns < 0.05 * height:
        return "question mark"
    is_pair = not dark[:, dark.shape[1] // 2 - height // 8 : dark.shape[1] // 2 + height // 8].any()
    return "symbols" if is_pair else "line" if rows < 0.12 * height else "text"


def play(screen, process, react):
    """Call react(name, pixels) once for each new screen, until the program ends."""
    give_up = time.monotonic() + PATIENCE_S
    last = earlier = None
    while process.poll() is None:
        assert time.monotonic() < give_up, f"stuck at a screen of kind {last and last[0]}"
        pixels = screen.screenshot()
        # Two equal screenshots rule out one that was taken during a flip.
        is_steady = earlier is not None and np.array_equal(pixels, earlier)
        earlier = pixels
        if is_steady and (last is None or not np.array_equal(pixels, last[1])):
            last = name_of_screen(pixels), pixels
            react(*last)
        time.sleep(0.03)
    return process.stdout.read()
