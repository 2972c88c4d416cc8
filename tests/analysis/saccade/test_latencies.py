from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from gazebias.analysis.saccade.report.latencies import latencies_part


def person(number, quicker_ms, **columns):
    """Later saccades are quicker and more often confirmatory, whatever `quicker_ms` is."""
    rng = np.random.default_rng(number)
    is_confirmatory = rng.random((200, 3)) < [0.5, 0.65, 0.8]
    latency_ms = [260, 220, 180] - quicker_ms * is_confirmatory + rng.exponential(30, (200, 3))
    trials = pd.DataFrame({"participant": f"p{number}", "trial": range(200)} | columns)
    for k in (1, 2, 3):
        trials[f"cue_ms_{k}"] = 5000.0 * trials["trial"] + 500 * k
        trials[f"onset_ms_{k}"] = trials[f"cue_ms_{k}"] + latency_ms[:, k - 1]
    row, before = np.nonzero(rng.random((200, 3)) < 0.5)
    saccades = pd.DataFrame(
        {"row": row, "saccade": before + 1, "confirmatory": is_confirmatory[row, before]}
    )
    return SimpleNamespace(name=f"p{number}", trials=trials, saccades=saccades)


def test_quicker_confirmatory_saccades_are_found_in_the_group_that_has_them():
    people = [person(n, 0, group="a") for n in range(12)]
    people += [person(n, 15, group="b") for n in range(12, 24)]
    by_group = latencies_part(people, ["group"]).results["latencies"]["difference_ms"]["by"][
        "group"
    ]
    assert not by_group["levels"]["a"]["found"]
    assert by_group["levels"]["b"]["mean"] == pytest.approx(-15, abs=3)
    assert by_group["differences"]["b - a"]["found"]


def test_a_mouse_or_a_table_without_times_has_no_latencies():
    untimed = person(0, 15)
    untimed.trials = untimed.trials[["participant", "trial"]]
    for people in ([], [untimed], [person(0, 15, source="mouse")]):
        assert not latencies_part(people).blocks
