"""The journal's lines that only the saccade task writes (the rest are in storage/records.py).

In that task the participant judges the orientation of patches of noise. Both records come from
short blocks before the main trials.
"""

from typing import Literal

from gazebias.sessions.storage.record_base import Record


class Strength(Record):
    """How clear the patches are for this person, as the optional calibration block found it.

    Their later visits take it over.
    """

    type: Literal["strength"] = "strength"
    orientation_kappa: float  # how narrowly a patch's orientations are concentrated
    contrast_levels: float | None = None  # None for the study's own


class FoveaTest(Record):
    """One round of the test that the person can judge a patch that they look straight at."""

    type: Literal["fovea_test"] = "fovea_test"
    correct: int
    answered: int
    passed: bool
