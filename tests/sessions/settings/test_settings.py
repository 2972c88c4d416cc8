from decimal import Decimal
from typing import get_args

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gazebias.cli import options
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.settings.template import create_study, to_yaml
from gazebias.sessions.settings.yaml_text import parse_yaml
from gazebias.sessions.storage.records import Source


@pytest.fixture
def folder(tmp_path):
    create_study(tmp_path)
    return tmp_path


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def test_a_new_study_reads_back_as_the_defaults(folder):
    assert load_settings(folder) == (Study(), Rig())


def test_the_files_hold_the_papers_values_for_any_yaml_reader(folder):
    study = yaml.safe_load((folder / "study.yaml").read_text(encoding="utf-8"))
    bandit, saccade = study["bandit"], study["saccade"]
    assert (bandit["practice_trials"], bandit["main_trials"]) == (20, 240)
    assert bandit["start_reward_rates"] == [0.2, 0.4, 0.6, 0.8]
    assert (bandit["fixation_hold_ms"], bandit["feedback_ms"]) == (1000, 3000)
    assert (bandit["box_width_px"], bandit["box_height_px"]) == (400, 329)
    assert (saccade["viewing_ms"], saccade["saccade_deadline_ms"]) == (250, 200)
    assert (saccade["spacing_deg"], saccade["match_probability"]) == (2.88, 0.7)
    assert yaml.safe_load((folder / "rig.yaml").read_text())["tracker"]["address"] is None


def test_init_never_overwrites(folder):
    edit(folder / "study.yaml", "main_trials: 240", "main_trials: 48")
    with pytest.raises(GazebiasError, match="exists already"):
        create_study(folder)
    assert load_settings(folder)[0].bandit.main_trials == 48


@pytest.mark.slow
@given(st.text(min_size=1, max_size=200) | st.text("ab #:\n", min_size=70, max_size=200))
def test_any_title_survives_the_file(title):
    study = Study(title=title)
    assert Study.model_validate(parse_yaml(to_yaml(study), "study.yaml").values) == study


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("main_trials: 240", "Main_Trials :   0240  "),
        lambda text: text.replace('left: "left"', "left: LEFT"),
        lambda text: text.replace("enabled: false", "enabled: No"),
        lambda text: text.replace('"0.0208"', "0.0208"),
        lambda text: "---\n" + text + "\n\n\n",
    ],
    ids=["bom", "crlf", "case and zeros", "key case", "no", "bare decimal", "blank lines"],
)
def test_a_file_as_people_save_it_means_the_same(folder, save):
    path = folder / "study.yaml"
    path.write_bytes(save(path.read_text(encoding="utf-8")).encode())
    study, _ = load_settings(folder)
    assert study == Study()
    assert study.payment.pay_per_reward == Decimal("0.0208")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "study",
            "main_trials:",
            "main_trails:",
            r"main_trails is not a .*mean main_trials\? Allowed",
        ),
        ("study", "main_trials: 240", "main_trials: 0", "a whole number, at least 1, at most 5000"),
        ("study", "main_trials: 240", "main_trials:", "main_trials is empty"),
        ("study", "feedback_ms: 3000", "feedback_ms: 3.000", "feedback_ms is '3.000'.*at least 20"),
        ("study", "spacing_deg: 2.88", "spacing_deg: 2,88", "with a point"),
        ("study", "[0.75, 0.25]", "[0,75, 0,25]", "a list of 2 values"),
        ("study", "main_trials: 240", "main_trials: 240\n  main_trials: 12", "already set on line"),
        ("study", "  main_trials", "\tmain_trials", "not tabs"),
        ("study", 'right: "right"', 'right: "left"', "three different keys"),
        (
            "study",
            'answer: "left"',
            'answer: "up"',
            r"questions.0.answer is 'up'. Allowed: left, right",
        ),
        ("study", "format_version: 1", "format_version: 2", "format_version is 2. Allowed: 1"),
        ("rig", "sample_rate_hz: 1000", "sample_rate_hz: fast", "at least 30, at most 2000"),
        ("rig", "address:", "address: host", "four numbers joined by dots"),
        ("rig", "width_cm: 61", "width_cm: 40", "different shapes"),
    ],
)
def test_a_mistake_gets_file_line_key_and_allowed_values(folder, file, old, new, message):
    edit(folder / f"{file}.yaml", old, new)
    with pytest.raises(GazebiasError, match=rf"{file}\.yaml, line \d+: .*{message}"):
        load_settings(folder)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("title: caf\xe9".encode("cp1252"), "not UTF-8"),
        ("title: x".encode("utf-16"), "not UTF-8"),
        (b"- 1", "must hold settings"),
        (b"a: &a [*a]", "too deeply nested"),
        (b"#" * 1_000_001, "over 1,000,000 bytes"),
    ],
    ids=["ansi", "utf-16", "list", "loop", "huge"],
)
def test_a_file_that_is_not_settings_is_refused(folder, content, message):
    (folder / "study.yaml").write_bytes(content)
    with pytest.raises(GazebiasError, match=message):
        load_settings(folder)


def test_set_reaches_both_files_and_wins_over_the_mouse_protocol(folder):
    changes = ["bandit.main_trials=5", "screen.gamma=1", "title=A: #1", "tasks=[saccade]"]
    study, rig = load_settings(folder, changes, seed=9, for_mouse=True)
    assert (study.bandit.main_trials, study.bandit.practice_trials) == (5, 2)
    assert (rig.screen.gamma, study.title, study.tasks, study.seed) == (1, "A: #1", ("saccade",), 9)


@pytest.mark.parametrize("text", ["trials", "bandit.trials=3", "seed.x=1", "sceen.gamma=1", "=1"])
def test_a_wrong_set_is_blamed_on_set(folder, text):
    with pytest.raises(GazebiasError, match=r"^--set"):
        load_settings(folder, [text])


def test_settings_that_contradict_each_other_are_not_blamed_on_the_seed_alone(folder):
    text = "instructions: {bandit: {conditions: {absent: Hello}}}\n"
    (folder / "study.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(GazebiasError, match=r"study\.yaml with --seed: .*a text for absent"):
        load_settings(folder, seed=3)


def test_the_command_line_offers_what_the_settings_allow():
    assert get_args(options.TaskName) == get_args(Task)
    assert get_args(options.SourceName) == get_args(Source)


@pytest.mark.parametrize(
    ("change", "allowed"),
    [
        ("synthetic.bandit.shifts={age: {per_sd: {side: 20}}}", "at least -10, at most 10"),
        ("synthetic.bandit.mean={model: x}", "at least -10, at most 10"),
        ("synthetic.bandit.shifts={age: 3}", "a group of 'name: value' lines"),
        ("synthetic.saccade.shifts={age: {per_sd: {laps: 1}}}", "n_cognitive, lapse"),
    ],
)
def test_a_mistake_inside_a_mapping_names_what_is_allowed_there(tmp_path, change, allowed):
    with pytest.raises(GazebiasError, match=allowed):
        load_settings(tmp_path, [change], required=False)
