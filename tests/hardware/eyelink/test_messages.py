"""What Data Viewer finds in the file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.hardware.recordings.read import read_recording
from gazebias.stimuli.geometry import Rectangle
from gazebias.stimuli.scene import InterestArea, Phase, Scene
from support.fake_pylink import installed
from support.fake_pylink_host import Host
from support.fake_pylink_session import Desktop

HERE, THERE = Rectangle(10, 20, 110, 220), Rectangle(300, 20, 400, 220)


def scene(**areas):
    return Scene(Phase.PATCHES, (), tuple(map(InterestArea, areas, areas.values())))


def test_phases_and_areas_carry_the_time_of_their_flip(desktop, tmp_path):
    offset_ms = desktop.record().clock.offset_ms
    flips_ms = []
    for shown in (scene(a=HERE), scene(a=HERE, b=THERE), scene(b=THERE, c=HERE)):
        flips_ms.append(desktop.display.show(shown))
        desktop.host.wait(7)
        desktop.tracker.mark(shown, flips_ms[-1])
    desktop.read_after(500)
    desktop.tracker.stop_recording({"trial": 3})

    messages = read_recording(desktop.fetch(tmp_path / "a.edf")).messages
    ours = messages[messages["event_text"].str.match("TRIAL|PHASE|!V")]
    assert ours["event_text"].tolist() == [
        "TRIALID 1",
        *["PHASE patches"] * 3,
        "!V IAREA RECTANGLE 1 10 20 110 220 a+c",
        "!V IAREA RECTANGLE 2 300 20 400 220 b",
        "!V TRIAL_VAR trial 3",
        "!V TRIAL_VAR link_losses 0",
        "TRIAL_RESULT 0",
    ]
    stamped_ms = ours["event_ms"].to_numpy()[1:6] + offset_ms
    assert stamped_ms == pytest.approx(flips_ms + flips_ms[:2], abs=1.5)


def test_a_mark_is_one_message_and_never_waits(desktop):
    desktop.record()
    before_ms, calls = desktop.display.now_ms(), desktop.host.calls.copy()
    desktop.tracker.mark(scene(a=HERE, b=THERE), before_ms)
    assert desktop.host.calls - calls == {"sendMessage": 1}
    assert desktop.display.now_ms() == before_ms


def test_variables_are_flat_and_keep_their_values(desktop):
    desktop.record()
    desktop.tracker.stop_recording(
        {"rewards": (0, 1), "rt_ms": 3_600_123.456, "dwell": float("nan"), "practice": True}
        | {"choice": -1, "targets": [{"x_px": 0.5}], "reason": "too slow", "note": "=1+1"}
    )
    sent = [text.split(None, 2)[2] for text in desktop.messages if "TRIAL_VAR" in text]
    assert sent[:-1] == [
        *("rewards_1 0", "rewards_2 1", "rt_ms 3600123.456", "dwell .", "practice 1"),
        *("choice -1", "targets_1_x_px 0.5", "reason too_slow", "note _1+1"),
    ]


@given(st.dictionaries(st.text(), st.text() | st.text(min_size=200), max_size=60))
def test_any_text_stays_one_short_variable(variables):
    """The fake refuses what is long, fast, not ASCII or a format for printf."""
    with installed(Host()) as host:
        desktop = Desktop(host)
        desktop.record()
        count = len(desktop.messages)
        desktop.tracker.stop_recording(variables)
    *sent, result = desktop.messages[count:]
    assert result == "TRIAL_RESULT 0"
    assert len(sent) == len(variables) + 1
    assert all(text.startswith("!V TRIAL_VAR ") and len(text.split()) <= 4 for text in sent)
