"""Independent random streams, each named by what it is for."""

import hashlib
import json

import numpy as np


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A seed that depends on nothing but the arguments, on any machine.

    It has 48 bits, so that JSON readers and spreadsheets keep every digit.
    """
    digest = hashlib.sha256(json.dumps([seed, *purpose]).encode()).digest()
    return int.from_bytes(digest[:6], "big")


def random_stream(seed: int, *purpose: str | int) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, *purpose))
