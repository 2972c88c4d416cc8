"""The console's page in a browser, between sessions and beside a session's feed."""

import threading

import pytest

from gazebias.experiments.console.feed import EYE_LOST, console_feed
from gazebias.experiments.engine.operator_console import OperatorConsole
from gazebias.experiments.visit.equipment import Equipment
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit
from gazebias.sessions.cohort.register import read_register
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import Pause
from support.browser import browser
from support.console import Operator, eventually, serving
from support.fake_pylink_session import play_eyelink_session
from support.studies import folder_of, skip_derived_files
from support.visits import SHORT

pytestmark = pytest.mark.slow

STUDY = """
title: Confirmation bias in low mood
groups: [patient, control]
fields:
  consent: {kind: consent, label: Consent form signed}
  age: {kind: number, min: 18, max: 99, required: true}
  handedness: {kind: choice, choices: [right, left, both]}
"""
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A study in which the real participant 001 has done the bandit, and its console's operator."""
    skip_derived_files(monkeypatch)
    study = tmp_path / "study"
    create_study(study, *load_settings(study, ["tracker.address=127.0.0.1"], required=False))
    (study / "study.yaml").write_text(STUDY, encoding="utf-8")
    options = {"group": "patient", "fields": ["consent=yes", "age=24"], "overrides": SHORT}
    play_eyelink_session(study, participant="001", **options)
    with serving(study) as served, browser(tmp_path / "profile") as page:
        operator = Operator(page)
        operator.open(served.address)
        operator.sees("To do")
        yield study, operator
        assert operator.faults() == []


def test_between_sessions_and_beside_one(lab):
    study, operator = lab
    fill_in_the_form(operator)
    look_after_a_person(study, operator)
    watch_a_saccade_session(study, operator)


def fill_in_the_form(operator):
    def value_of(element_id):
        return operator.value(f"document.getElementById('{element_id}').value")

    assert value_of("participant") == "002"
    operator.sees("The saccade task is next")
    operator.picture("before")
    operator.click("Fill in the form")
    operator.sees("Start the saccade task", "#start")
    assert (value_of("group"), value_of("field-age")) == ("patient", "24")
    operator.picture("before-known")
    operator.fill("participant", "002")
    assert (value_of("group"), value_of("field-age"), value_of("field-consent")) == ("", "", "")
    for element_id, value in (("group", "control"), ("field-consent", "yes"), ("field-age", "17")):
        operator.fill(element_id, value)
    operator.click("Start the visit")
    operator.sees("The field age cannot be '17'", "#job")
    operator.sees("something is wrong", "#job")
    assert value_of("field-age") == "17"
    operator.picture("before-refused")


def look_after_a_person(study, operator):
    operator.click("Pay")
    operator.sees("Usable", ".verdict")
    operator.fill("reason", MARKUP)
    operator.click("Exclude")
    operator.sees(f"Excluded: {MARKUP}")
    assert read_register(study, "real").people["001"].excluded == MARKUP
    assert operator.value("document.images.length") == 0

    operator.click("Discard")
    operator.sees("This sets aside bandit-1 of real participant 001", "#job")
    operator.sees("To go on, type yes", "#job")
    operator.picture("after-discarding")
    assert folder_of(study, "001", source="real").exists()
    operator.fill("job-typed", "yes")
    operator.click("Go on")
    operator.sees("They have no session")
    assert not folder_of(study, "001", source="real").exists()


def watch_a_saccade_session(study, operator):
    """A synthetic participant's session stands still at a cue while the page is looked at."""
    console, at_cue, may_go_on = OperatorConsole(), threading.Event(), threading.Event()
    sessions = []

    with console_feed(study, console) as feed:
        on_flip = feed.on_flip

        def hold_at_a_late_cue(scene, *more):
            on_flip(scene, *more)
            if scene.phase == "cue" and len(feed._recent.trials) >= 14 and not at_cue.is_set():
                at_cue.set()
                may_go_on.wait()

        feed.on_flip = hold_at_a_late_cue
        sizes = (*SHORT, "saccade.trials_per_block=12", "synthetic.mistake_probability=0.25")
        request = VisitRequest(study, "014", "saccade", headless=True, overrides=sizes)

        def play():
            sessions.append(
                run_visit(request, console, lambda *given: Equipment(*given, [], [feed]))
            )

        (player := threading.Thread(target=play, daemon=True)).start()
        try:
            eventually(at_cue.is_set)
            operator.sees("Must move their eyes")
            operator.sees("Saccade, block 1, trial 15")
            operator.sees("Aborts: ")
            assert "\N{EN DASH}" not in operator.text("#tiles")
            count = "document.querySelectorAll('#screen {}').length".format
            # The two patches on offer have a window each.
            eventually(lambda: operator.value(count("rect[stroke]")) == 2)
            assert operator.value("document.documentElement.scrollHeight <= innerHeight")
            operator.picture("during-saccade")
            feed.link.publish("eye_warning", EYE_LOST)
            operator.sees("Step in", "#attention")
            operator.picture("during-warning")
            feed.on_calibration(True)
            operator.sees("Calibrate now", "#attention")
            assert operator.value("document.getElementById('note').disabled")
            operator.picture("during-calibration")
            feed.on_calibration(False)
            operator.click("Recalibrate")
            eventually(lambda: console.request)
        finally:
            may_go_on.set()
            player.join()
    assert [pause.action for pause in sessions[0].all(Pause)] == ["calibrate"]
    operator.sees("Participant 014 (simulated)", "#person")
