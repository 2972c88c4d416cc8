"""Independent random streams that all follow from a study's one seed.

Each stream is named by its purpose, as in `random_stream(seed, "schedule", block)`. So drawing more
from one stream never changes another, and the same seed gives the same study on any computer.
"""

import hashlib
import json

import numpy as np


def derive_seed(seed: int, *purpose: str | int) -> int:
    """Return a seed that depends on nothing but the arguments, on any machine.

    It has 48 bits, so that JSON readers and spreadsheets keep every digit.
    """
    digest = hashlib.sha256(json.dumps([seed, *purpose]).encode()).digest()
    return int.from_bytes(digest[:6], "big")


def random_stream(seed: int, *purpose: str | int) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, *purpose))
