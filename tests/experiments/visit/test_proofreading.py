"""A session is refused, with nothing stored, if it would mislead or could not be read."""

import json
import re

import pytest

from gazebias.experiments.check.screen import check_geometry
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.visit import proofreading
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.proofreading import every_page, proofread_pages
from gazebias.experiments.visit.replay import replay_session
from gazebias.experiments.visit.run import run_visit
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.instructions import Instructions
from gazebias.sessions.settings.template import DESIGNS, create_study
from gazebias.stimuli.scene import Phase, Text
from support.languages import WORDS, translated
from support.studies import command
from support.visits import visit

NEVER_REVERSES = "bandit.blocks=2", "bandit.reverse_every_trials=3"
SACCADE_EXTRAS = (
    "saccade.saccades=5",
    "saccade.confidence_levels=11",
    "saccade.conditions.cued.match_probability=0.8",
)
LONG_PAGE = json.dumps([{"text": "Ein Satz.\n" * 14, "picture": "outcomes"}])


def planned(folder, task, *changes, design=None):
    """As much of a session's description as its pages need."""
    study, rig = load_settings(folder, changes, required=False, design=design)
    info = proofreading.first_session(study, rig, task)
    return info.model_copy(update={"tracker": "mouse", "source": "mouse"})


def words_of(scenes):
    stimuli = (item.stimulus for scene in scenes for item in scene.items)
    return [s.words for s in stimuli if isinstance(s, Text) and not s.is_for_operator]


def run_with_mouse(folder, task, *changes):
    create_study(folder)
    run_visit(VisitRequest(folder, "007", task, tracker="mouse", overrides=changes))


@pytest.mark.parametrize(
    ("task", "changes", "cause"),
    [
        ("bandit", ("bandit.outcomes=[-1,0]",), "Set starting_points to 240"),
        ("bandit", ("bandit.blocks=2", "bandit.reverse_every_trials=120"), "ever reverse"),
        ("saccade", ("saccade.correct_tone_hz=110",), "a high tone means a right answer"),
        ("saccade", ("saccade.wrong_tone_hz=880",), "would not tell"),
        ("bandit", (f"instructions.bandit.pages={LONG_PAGE}",), '"Ein Satz.* does not fit'),
        ("bandit", ("instructions.bandit.reward_label=" + "Gewinn " * 30,), "does not fit"),
        ("saccade", ("instructions.saccade.hints.blink=Nicht \u0378",), r"draw . \(U\+0378\)"),
    ],
)
def test_run_refuses_before_a_window_opens_or_anything_is_stored(tmp_path, task, changes, cause):
    with pytest.raises(GazebiasError, match=cause):
        run_with_mouse(tmp_path, task, *changes)
    assert not (tmp_path / "data").exists()


def test_the_rig_check_names_a_page_that_cannot_be_shown(tmp_path):
    for change, cause in [
        (f"instructions.bandit.pages={LONG_PAGE}", "does not fit"),
        ("instructions.paused=\u0378", "No font"),
    ]:
        finding = check_geometry(*load_settings(tmp_path, [change], required=False), ())
        assert cause in str(finding)


def test_a_resumed_session_needs_its_letters_but_not_a_perfect_fit(tmp_path):
    request, told = VisitRequest(tmp_path, "007", resume=True), []
    too_long = planned(tmp_path, "bandit", f"instructions.bandit.pages={LONG_PAGE}")
    proofreading.proofread_resumed_session(request, too_long, told.append)
    assert any("read it out" in line for line in told)
    undrawable = planned(tmp_path, "bandit", "instructions.paused=\u0378")
    with pytest.raises(GazebiasError, match="No font"):
        proofreading.proofread_resumed_session(request, undrawable, told.append)


def test_init_makes_no_study_with_a_false_promise(tmp_path):
    from gazebias.cli.study import init

    with pytest.raises(GazebiasError, match="starting_points"):
        init(tmp_path / "new", overrides=["bandit.outcomes=[-1,0]"])
    assert not (tmp_path / "new").exists()


def test_a_mouse_run_is_not_refused_for_being_too_short_to_reverse(tmp_path):
    create_study(tmp_path)
    changes = ("bandit.reverse_every_trials=40",)
    info = planned(tmp_path, "bandit", *changes, "bandit.main_trials=12")
    request = VisitRequest(tmp_path, "007", "bandit", tracker="mouse", overrides=changes)
    proofreading.proofread_new_session(request, info, print)
    real = info.model_copy(update={"tracker": "eyelink", "source": "real"})
    with pytest.raises(GazebiasError, match=r"(?s)ever reverse.*--accept-protocol-change"):
        proofreading.proofread_new_session(request, real, print)


@pytest.mark.slow
def test_a_study_that_began_with_a_false_promise_opens_and_goes_on(tmp_path, monkeypatch):
    console, scenes = OperatorConsole(), []

    def stop_early(scene, *_):
        if scene.phase == Phase.OUTCOMES:
            console.request = Request.QUIT

    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(proofreading, "require_true_promises", lambda *_, **__: None)
        begun = visit(tmp_path, "bandit", *NEVER_REVERSES, console=console, on_scene=stop_early)
    assert not begun.is_finished
    resumed = visit(
        tmp_path, "bandit", *NEVER_REVERSES, resume=True, on_scene=lambda s, *_: scenes.append(s)
    )
    assert resumed.is_finished
    assert not any("trade chances" in words for words in words_of(scenes))
    assert "007" in command(tmp_path, "status")
    with pytest.raises(GazebiasError, match="leave it empty"):
        visit(tmp_path, "bandit", *NEVER_REVERSES, participant="008")
    assert visit(tmp_path, "bandit", "bandit.blocks=2", participant="008").is_finished


@pytest.mark.parametrize(
    "screen_px", [(1920, 1080), (1280, 720), (1366, 768), (1280, 1024), (1024, 768), (3840, 2160)]
)
def test_the_built_in_pages_fit_common_screens(tmp_path, screen_px):
    width_px, height_px = screen_px
    screen = f"screen={{width_px: {width_px}, height_px: {height_px}, width_cm: 40, height_cm: "
    screen += f"{40 * height_px / width_px}, distance_cm: {60 * 1920 / max(width_px, 1920)}}}"
    rules = "bandit.confidence_levels=7", "bandit.response_deadline_ms=900", "bandit.reveal=gaze"
    told = []
    for info in (
        planned(tmp_path, "bandit", screen),
        planned(tmp_path, "bandit", screen, *rules, design=DESIGNS["gains-losses"]),
        planned(tmp_path, "saccade", screen, "saccade.strength_calibration.enabled=true"),
        planned(tmp_path, "saccade", screen, *SACCADE_EXTRAS, design=DESIGNS["saccade-prior"]),
    ):
        assert proofread_pages(info, told.append) == []
    assert told == []


def test_smaller_letters_make_a_long_page_fit(tmp_path):
    changes = f"instructions.bandit.pages={LONG_PAGE}", "instructions.letter_scale=0.6"
    assert proofread_pages(planned(tmp_path, "bandit", *changes), print) == []


@pytest.mark.parametrize("language", WORDS)
def test_a_translation_names_no_key_in_english_and_what_is_left_is_told(tmp_path, language):
    info, told = planned(tmp_path, "bandit", *translated(language), "keys.left=comma"), []
    assert proofread_pages(info, told.append) == []
    assert not re.search("SPACE|COMMA|about|go back", " ".join(words_of(every_page(info))))
    assert "instructions.bandit.rest" in told[0]
    assert "instructions.bandit.pages" not in told[0]
    assert "key_names.space" in told[1]


def test_the_words_of_a_prior_and_a_rating_are_proofread(tmp_path):
    changes = "instructions.go_on=Weiter mit {continue_key}.", "saccade.confidence_levels=4"
    changes += ("instructions.saccade.prior_clockwise=Rechts: {percent} %",)
    info, told = planned(tmp_path, "saccade", *changes, design=DESIGNS["saccade-prior"]), []
    assert proofread_pages(info, told.append) == []
    english = set(re.findall(r"instructions\.saccade\.(\w+)", told[0]))
    assert english >= {"match_rate", "prior", "prior_anticlockwise", "no_prior", "confidence"}
    assert "prior_clockwise" not in english
    assert "Rechts: 80 %" in words_of(every_page(info))


def test_a_key_has_the_name_that_the_lab_gives_it(tmp_path):
    info = planned(tmp_path, "bandit", *translated("german"), "instructions.key_names.space=Leer")
    assert "Drücken Sie Leer, um fortzufahren." in words_of(every_page(info))


def test_a_font_that_is_not_installed_is_told(tmp_path):
    told = []
    proofread_pages(planned(tmp_path, "saccade", "instructions.font=Ariel Narow"), told.append)
    assert "The font Ariel Narow is not installed" in told[0]


def test_the_saccade_pages_promise_a_tone_only_where_there_is_sound(tmp_path):
    for has_sound in (True, False):
        pages = every_page(planned(tmp_path, "saccade", f"room.sound={has_sound}"))
        assert any("A high tone" in words for words in words_of(pages)) == has_sound


@pytest.mark.slow
def test_a_translated_session_that_showed_space_still_replays(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Instructions, "with_signs_for_english", lambda self: self)
        session = visit(tmp_path, "bandit", *translated("german"), "bandit.confidence_levels=3")
    drawn = [i.value for e in session.episodes("bandit") for f in e.flips for i in f.drawn]
    assert any("SPACE" in value for value in drawn)
    assert replay_session(session).differences == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "changes"),
    [
        ("bandit", ("bandit.blocks=2", "bandit.conditions={a: {}, b: {confidence_levels: 3}}")),
        ("saccade", ("saccade.conditions={a: {}, b: {match_probability: 0.6}}",)),
    ],
)
def test_every_text_that_a_session_shows_has_been_checked(tmp_path, task, changes):
    scenes = []
    session = visit(tmp_path, task, *changes, on_scene=lambda scene, *_: scenes.append(scene))

    def without_amounts(texts):
        return {re.sub(r"£?[\d.]*\dp?", "", text) for text in texts}

    checked = without_amounts(words_of(every_page(session.info)))
    assert without_amounts(words_of(scenes)) - checked <= {"?"}


@pytest.mark.slow
def test_the_left_key_turns_back_a_page_but_not_from_the_first(tmp_path):
    read = []

    def turn_back_once(scene, person, at_ms):
        read.extend(words_of([scene])[:1])
        if len(read) <= 2:
            person.presses.clear()
            person.press("left", at_ms + 300)
            person.press("space", at_ms + 600)

    pages = "instructions.bandit.pages=[{text: one}, {text: two}, {text: three}]"
    visit(tmp_path, "bandit", pages, on_scene=turn_back_once)
    assert read[:5] == ["one", "two", "one", "two", "three"]
