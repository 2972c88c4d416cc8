"""A whole visit from the console, with a browser and the task's window on one virtual X screen."""

import pytest

from gazebias.experiments.console.link import running_session
from gazebias.experiments.engine.keystrokes import MAY_BE_TYPED
from gazebias.experiments.engine.runner import PAUSE_ASKED
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.bandit.records import Choice
from gazebias.sessions.cohort.register import read_register
from gazebias.sessions.session import read_session
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import Note, Pause
from support.browser import browser
from support.console import Operator, eventually, serving
from support.studies import folder_of
from support.xvfb import x_screen

pytestmark = pytest.mark.slow

# Half of rig.yaml's screen, so that the dry run is scaled by 2.
WIDTH_PX, HEIGHT_PX = 960, 540
STUDY = """
title: Learning <b>and</b> looking
tasks: [bandit]
fields:
  age: {kind: number, min: 18, max: 99, share: true}
bandit: {feedback_ms: 300, fixation_hold_ms: 100, between_trials_ms: 100}
mouse:
  changes: {bandit.practice_trials: 0, bandit.main_trials: 3, bandit.fixation_timeout_ms: 600000}
instructions:
  bandit:
    pages: [{text: Choose one of the two symbols.}]
    questions: []
"""
NOTE = "quit <i>c</i>"
GAZE_RING = "[...document.querySelectorAll('#screen circle[r$=\"%\"]')].slice(0, 1)"


class Room:
    """The operator, the task's screen, and a participant who does as that screen says."""

    def __init__(self, screen, page, study):
        self.screen, self.operator, self.study = screen, Operator(page), study

    def session(self):
        return read_session(folder_of(self.study, "dry1", source="mouse"))

    def task_has_focus(self):
        return self.screen.xdotool("getwindowfocus", "-f") == self.screen.task_window()

    def go_to_the_browser(self):
        """As a real click would. The debugging pipe's clicks move no focus."""
        window = self.screen.xdotool("search", "--onlyvisible", "--name", "gazebias console")
        self.screen.xdotool("windowactivate", window)
        eventually(lambda: not self.task_has_focus())

    def turn_pages_until(self, words):
        def turn():
            if "Reading a page" in self.operator.text("#phase") and self.task_has_focus():
                self.screen.tap("space")
            return words in self.operator.text()

        eventually(turn, self.operator.text)

    def choose(self):
        self.operator.sees("Choosing", "#phase")
        self.screen.move(50, 50)
        self.screen.tap("Left")
        self.operator.sees("Must look at the centre", "#phase")

    def fixate(self):
        self.screen.move(WIDTH_PX / 2, HEIGHT_PX / 2)
        eventually(lambda: "Must look" not in self.operator.text("#phase"))

    def gaze_on_page(self):
        return self.operator.value(
            f"{GAZE_RING}.flatMap((c) => [c.cx, c.cy].map((v) => v.baseVal.value))"
        )

    def has_operators_text(self):
        """The browser's window stays in the upper half, with the participant's text."""
        return (self.screen.screenshot()[HEIGHT_PX // 2 :, :, 2] < 60).any()


@pytest.fixture
def room(tmp_path):
    create_study(study := tmp_path / "study")
    (study / "study.yaml").write_text(STUDY, encoding="utf-8")
    with (
        x_screen(tmp_path, WIDTH_PX, HEIGHT_PX) as screen,
        screen.window_manager(),
        browser(tmp_path / "profile", screen) as page,
    ):
        yield Room(screen, page, study)


def test_a_visit_from_start_to_report_outlives_its_console(room):
    operator, screen = room.operator, room.screen
    with serving(room.study, screen.env) as first:
        operator.open(first.address)
        operator.sees("Learning <b>and</b> looking")
        operator.click("Dry run")
        operator.fill("field-age", "31")
        operator.click("Start the visit")
        operator.sees("Reading a page")
        operator.picture("during-page")
        room.turn_pages_until("Choosing")

        for x_px, y_px in ((200, 100), (700, 400)):
            screen.move(x_px, y_px)
            eventually(
                lambda at=(2 * x_px, 2 * y_px): room.gaze_on_page() == pytest.approx(at, abs=3)
            )
        room.choose()
        room.fixate()
        operator.sees("1 of 3")
        operator.sees("Choosing")

        # The first key in the page is a response key, so no word around it gives it away.
        room.go_to_the_browser()
        screen.tap("Right")
        operator.sees(MAY_BE_TYPED, "#attention")
        operator.click("Continue")
        eventually(room.task_has_focus)
        operator.sees("Choosing")

        room.go_to_the_browser()
        operator.click("Pause")
        operator.sees(PAUSE_ASKED, "#attention")
        eventually(room.task_has_focus)
        operator.sees("Waiting for you")
        eventually(lambda: not room.has_operators_text())
        room.go_to_the_browser()
        operator.click("A note")
        # In the task's window, Q would stop the session and Enter would continue it.
        screen.xdotool("type", NOTE)
        eventually(lambda: operator.value("document.getElementById('note').value") == NOTE)
        screen.tap("Return")
        operator.sees(f"Your note: {NOTE}")
        eventually(room.task_has_focus)
        operator.picture("during-paused")
        operator.click("Stop")
        operator.click("Yes, stop")

        operator.sees("Unfinished")
        operator.picture("after-stopped")
        operator.click("Resume the bandit task")
        room.turn_pages_until("Choosing")
        room.choose()
        first.process.kill()
        operator.sees("This page has lost its console")
        operator.picture("offline")

    # With no console at all, the trial in hand comes to its end.
    screen.move(WIDTH_PX / 2, HEIGHT_PX / 2)
    eventually(lambda: sum(e.result is not None for e in room.session().episodes("bandit")) == 2)

    with serving(room.study, screen.env) as second:
        assert second.address != first.address
        operator.open(second.address)
        operator.sees("2 of 3")
        room.choose()
        operator.page.send("Page.reload")
        operator.sees("Must look at the centre")
        room.fixate()
        room.turn_pages_until("Finished")

        operator.sees("Usable", ".verdict")
        operator.picture("after-finished")
        operator.click("Record")
        operator.sees("earned, and paid")
        operator.click("Analyse")
        operator.sees("The analysis: done")
        operator.picture("after-analysed")
        operator.open(operator.value("document.getElementById('job-report').href"))
        operator.sees("The data of 1 participant")
        # The report's own script runs, though the report is kept apart from the console.
        eventually(lambda: operator.value("document.querySelectorAll('#viewer svg *').length"))
        assert operator.faults() == []

    session = room.session()
    assert running_session(room.study) is None
    assert [choice.side for choice in session.all(Choice)] == ["left"] * 3
    assert [note.text for note in session.all(Note)] == [NOTE]
    pauses = [(pause.cause, pause.action) for pause in session.all(Pause)]
    assert pauses == [(MAY_BE_TYPED, "go on"), (PAUSE_ASKED, "quit")]
    assert replay_session(session).differences == []
    person = read_register(room.study, "mouse").people["dry1"]
    assert person.fields == {"age": "31"}
    assert person.paid["bandit-1"] >= 10
