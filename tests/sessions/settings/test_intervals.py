"""Intervals that are a range, or a column of a schedule file."""

import numpy as np
import pytest

from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.bandit.plans import draw_schedule
from gazebias.sessions.bandit.promises import ANY_CELL
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import load_settings
from support.visits import trials_csv, visit

FRAME_MS = 1000 / 120


def settings(folder, *changes):
    return load_settings(folder, list(changes), required=False)[0]


def phase_ms(episode, phase):
    index = [flip.phase for flip in episode.flips].index(phase)
    return episode.flips[index + 1].flip_ms - episode.flips[index].flip_ms


def test_a_range_is_drawn_from_the_seed_and_changes_nothing_else(tmp_path):
    jittered = settings(tmp_path, "bandit.between_trials_ms=[1000, 3000]").bandit
    plans = draw_schedule(jittered, ANY_CELL, 5)
    lengths_ms = np.array([plan.intervals_ms["between_trials_ms"] for plan in plans])
    assert 1000 <= lengths_ms.min() < 1100 < 2900 < lengths_ms.max() <= 3000
    assert lengths_ms.mean() == pytest.approx(2000, abs=120)
    assert plans == draw_schedule(jittered, ANY_CELL, 5)
    fixed = draw_schedule(settings(tmp_path).bandit, ANY_CELL, 5)
    assert [plan.model_dump(exclude={"intervals_ms"}) for plan in plans] == [
        plan.model_dump() for plan in fixed
    ]


def test_a_range_without_width_is_its_one_length(tmp_path):
    assert settings(tmp_path, "bandit.feedback_ms=[3000, 3000]") == settings(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("bandit.feedback_ms=[3000, 2000]", "shorter end first"),
        ("bandit.feedback_ms=[2, 3]", "at least 20.* or a list of 2 values"),
        ("saccade.viewing_ms=200-300", "or a list of 2 values"),
        ("bandit.fixation_hold_ms=[1000, 12000]", "fixation_timeout_ms must be longer"),
    ],
)
def test_a_wrong_range_is_explained(tmp_path, change, message):
    with pytest.raises(GazebiasError, match=message):
        settings(tmp_path, change)


@pytest.mark.slow
def test_a_bandit_session_plays_the_lengths_of_its_file_and_of_its_ranges(tmp_path):
    rows = "".join(f"A,B,0.2,0.8,{length_ms}\n" for length_ms in (700, 1500, 900, 2100))
    (tmp_path / "own.csv").write_text(f"left,right,left_p,right_p,Feedback ms\n{rows}")
    changes = "bandit.schedule_file=own.csv", "bandit.main_trials=4"
    session = visit(tmp_path, "bandit", *changes, "bandit.between_trials_ms=[300, 1300]")
    assert trials_csv(session).query("practice == 0").feedback_ms.tolist() == [700, 1500, 900, 2100]
    for episode in session.episodes("bandit"):
        set_ms = {"feedback_ms": 3000} | episode.plan["intervals_ms"]
        assert phase_ms(episode, "outcomes") == pytest.approx(set_ms["feedback_ms"], abs=FRAME_MS)
        assert phase_ms(episode, "blank") == pytest.approx(
            set_ms["between_trials_ms"], abs=FRAME_MS
        )
    assert replay_session(session).differences == []


@pytest.mark.slow
def test_a_saccade_session_plays_its_ranges(tmp_path):
    session = visit(tmp_path, "saccade", "saccade.between_trials_ms=[300, 1300]")
    episodes = session.episodes("saccade")
    set_ms = [episode.plan["intervals_ms"]["between_trials_ms"] for episode in episodes]
    assert len(set(set_ms)) > 1
    assert [phase_ms(episode, "blank") for episode in episodes] == pytest.approx(
        set_ms, abs=FRAME_MS
    )
    assert replay_session(session).differences == []
