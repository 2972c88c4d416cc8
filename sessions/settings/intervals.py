"""Intervals of a trial that may be jittered, as studies of the pupil, the EEG and the BOLD need.

An *interval* is set either as one length, `between_trials_ms: 500`, or as a *range*,
`between_trials_ms: [2000, 4000]`. From a range each trial draws its own length, uniformly and in
whole milliseconds, and keeps it in its plan. A plan lists only the lengths that are its own, so in
a study without ranges it lists none.
"""

import math
from collections.abc import Mapping
from typing import Annotated

from pydantic import ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import PydanticCustomError

from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.base import PhaseMilliseconds, Settings

LengthOrRange = float | tuple[float, float]
# One trial's own lengths in ms, by the names of their settings.
TrialIntervals = Mapping[str, float]


def _check_interval(given: object, convert: ValidatorFunctionWrapHandler) -> LengthOrRange:
    try:
        interval: LengthOrRange = convert(given)
    except ValidationError:
        # pydantic would report the one mistake twice: once as a length, and once as a range.
        raise PydanticCustomError("interval", "It is neither a length nor a range.") from None
    if shortest_ms(interval) > longest_ms(interval):
        raise PydanticCustomError("range", "A range has its shorter end first, as in [500, 900].")
    # A range without width is the same protocol as its one length.
    return shortest_ms(interval) if shortest_ms(interval) == longest_ms(interval) else interval


Interval = Annotated[
    PhaseMilliseconds | tuple[PhaseMilliseconds, PhaseMilliseconds], WrapValidator(_check_interval)
]


def shortest_ms(interval: LengthOrRange) -> float:
    return interval[0] if isinstance(interval, tuple) else interval


def longest_ms(interval: LengthOrRange) -> float:
    return interval[1] if isinstance(interval, tuple) else interval


def mean_ms(interval: LengthOrRange) -> float:
    return (shortest_ms(interval) + longest_ms(interval)) / 2


def interval_in_words(interval: LengthOrRange) -> str:
    """Write an interval without its unit, as in "500" or "2000 to 4000"."""
    if isinstance(interval, tuple):
        return f"{shortest_ms(interval):g} to {longest_ms(interval):g}"
    return f"{interval:g}"


def draw_intervals(
    settings: Settings, names: tuple[str, ...], seed: int, *trial: str | int
) -> dict[str, float]:
    """Draw one trial's length of each of the named settings that is a range.

    `trial` tells the trial from the session's others. Each draw has a random stream of its own, so
    jittering an interval changes nothing else in a session.
    """
    lengths_ms = {}
    for name in names:
        interval = getattr(settings, name)
        if isinstance(interval, tuple):
            rng = random_stream(seed, "interval", name, *trial)
            drawn_ms = rng.integers(math.floor(interval[0]), math.ceil(interval[1]), endpoint=True)
            lengths_ms[name] = float(drawn_ms.clip(*interval))
    return lengths_ms


def length_ms(settings: Settings, name: str, of_trial: TrialIntervals) -> float:
    """Return how long the named interval lasts in a trial that has these lengths of its own."""
    return float(of_trial[name] if name in of_trial else getattr(settings, name))
