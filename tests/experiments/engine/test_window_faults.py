"""A window that loses the focus or goes, at chosen moments of a session."""

import pytest

from gazebias.experiments.engine.menu import NO_FOCUS
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.engine.runner import WINDOW_CLOSED
from gazebias.experiments.synthetic.devices import WatchedDisplay
from gazebias.experiments.visit.replay import replay_session
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.storage.records import Pause
from gazebias.stimuli.scene import Phase
from support.visits import durations_ms, trials_csv, visit

AWAY_MS = 30_000


def visit_with_a_click_elsewhere(folder, monkeypatch, task, phase, console=None):
    """The focus leaves when `phase` first shows, and is back AWAY_MS later."""
    left_ms = []

    def on_scene(scene, _person, at_ms):
        if scene.phase == phase and not left_ms:
            left_ms.append(at_ms)
        if scene.phase == Phase.MENU and console:
            console.ask_for(Request.QUIT)

    def has_focus(display):
        return not left_ms or display.now_ms() > left_ms[0] + AWAY_MS

    monkeypatch.setattr(WatchedDisplay, "has_focus", property(has_focus))
    return visit(folder, task, console=console, on_scene=on_scene), left_ms[0]


def test_no_saccade_trial_starts_without_the_focus(tmp_path, monkeypatch):
    session, left_ms = visit_with_a_click_elsewhere(tmp_path, monkeypatch, "saccade", Phase.CUE)
    first, second, *rest = session.episodes("saccade")
    assert first.result is not None
    assert not first.had_focus
    assert 0 < second.flips[0].flip_ms - (left_ms + AWAY_MS) < 200
    assert all(episode.had_focus for episode in (second, *rest))
    assert [pause.cause for pause in session.all(Pause)] == [NO_FOCUS]
    assert session.is_finished
    assert replay_session(session).differences == []


def test_the_operator_can_stop_while_a_trial_waits_for_the_focus(tmp_path, monkeypatch):
    told = []
    console = OperatorConsole(told.append)
    session, _ = visit_with_a_click_elsewhere(tmp_path, monkeypatch, "saccade", Phase.CUE, console)
    assert NO_FOCUS in told
    assert len(session.episodes("saccade")) == 1
    assert [pause.action for pause in session.all(Pause)] == ["quit"]


def test_the_bandit_goes_on_without_the_focus_and_records_that(tmp_path, monkeypatch):
    session, _ = visit_with_a_click_elsewhere(tmp_path, monkeypatch, "bandit", Phase.CHOICE)
    assert not session.all(Pause)
    assert [episode.had_focus for episode in session.episodes("bandit")[:2]] == [False, False]


def visit_until_the_window_goes(folder, task, phase, is_destroyed):
    with pytest.MonkeyPatch.context() as patch:

        def on_scene(scene, *_):
            if scene.phase == phase:
                patch.setattr(VirtualDisplay, "is_closed", True)
                patch.setattr(VirtualDisplay, "is_visible", not is_destroyed)

        session = visit(folder, task, on_scene=on_scene)
    assert [(p.cause, p.action) for p in session.all(Pause)] == [(WINDOW_CLOSED, "quit")]
    assert session.records[-1].finished is False
    return session


@pytest.mark.slow
@pytest.mark.parametrize("is_destroyed", [False, True], ids=["closed", "destroyed"])
@pytest.mark.parametrize(
    ("task", "phase"),
    [("bandit", Phase.PAGE), ("bandit", Phase.CHOICE), ("saccade", Phase.ANSWER)],
)
def test_no_response_counts_once_the_window_has_gone(tmp_path, task, phase, is_destroyed):
    assert trials_csv(visit_until_the_window_goes(tmp_path, task, phase, is_destroyed)).empty
    session = visit(tmp_path, task, resume=True)
    assert session.is_finished
    assert trials_csv(session).trial[0] == 1
    assert replay_session(session).differences == []


@pytest.mark.slow
@pytest.mark.parametrize("is_destroyed", [False, True], ids=["closed", "destroyed"])
def test_outcomes_show_once_and_count_as_whole_only_if_they_stayed(tmp_path, is_destroyed):
    visit_until_the_window_goes(tmp_path, "bandit", Phase.OUTCOMES, is_destroyed)
    session = visit(tmp_path, "bandit", resume=True)
    assert trials_csv(session).interrupted.tolist() == [int(is_destroyed)] + [0] * 7
    (first,) = (
        episode
        for episode in session.episodes("bandit")
        if episode.plan["trial"] == 1 and any(f.phase == Phase.OUTCOMES for f in episode.flips)
    )
    if not is_destroyed:
        full_ms = session.info.study.bandit.feedback_ms
        assert dict(durations_ms(first))[Phase.OUTCOMES] == pytest.approx(full_ms, abs=5)
