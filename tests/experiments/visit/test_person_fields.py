"""A study's own fields, from study.yaml and `run --field` to the analysis and the export."""

import json
import shutil

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.study import analyze as analysis
from gazebias.analysis.study.dataset import Selection, gather
from gazebias.analysis.study.export import export_bids
from gazebias.analysis.study.methods.section import methods_section
from gazebias.sessions.cohort.register import read_register
from gazebias.sessions.design.protocol import protocol_hash
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.fields import PersonField, read_field_options
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.template import create_study
from support.fake_pylink_session import play_eyelink_session
from support.studies import back_up, command, contents, skip_derived_files
from support.visits import visit

FIELDS = """
tasks: [bandit]
fields:
  consent: {kind: consent}
  age: {kind: number, min: 18, max: 99, required: true, share: true}
  sex: {kind: choice, choices: [female, male, other], share: true}
  gloom_score: {kind: number}
  remark: {kind: text}
"""
PEOPLE = {
    "1": ["consent=yes", "age=20", "sex=Female", "gloom_score=71,25", "remark=Wombat keeper"],
    "2": ["consent=yes", "age=30", "sex=male", "gloom_score=12"],
    "3": ["consent=yes", "age=40"],
}


def declare(folder, text=FIELDS):
    create_study(folder)
    (folder / "study.yaml").write_text(text, encoding="utf-8")
    return folder


def values_of(study, participant="1"):
    return read_register(study, "synthetic").people[participant].fields


def correct(study, *options):
    command(study, "run", "--participant=1", "--headless", "--resume", *options)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = declare(tmp_path_factory.mktemp("fields"))
    with pytest.MonkeyPatch.context() as patch:
        skip_derived_files(patch)
        for participant, fields in PEOPLE.items():
            visit(folder, "bandit", participant=participant, fields=fields)
    return folder


@pytest.fixture
def study(played, tmp_path, monkeypatch):
    skip_derived_files(monkeypatch)
    return shutil.copytree(played, tmp_path / "study")


def test_values_are_tidied_and_kept_in_the_register_alone(study):
    assert values_of(study) == {
        "consent": "yes",
        "age": "20",
        "sex": "female",
        "gloom_score": "71.25",
        "remark": "Wombat keeper",
    }
    holders = {name for name, content in contents(study).items() if b"Wombat" in content}
    assert holders == {f"data/synthetic/participants{part}.json" for part in ("", ".mirror")}


def test_init_writes_fields_that_read_back(study, tmp_path):
    settings, _ = load_settings(study)
    create_study(tmp_path / "again", settings)
    assert load_settings(tmp_path / "again")[0].fields == settings.fields


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        (["age=17"], "a number from 18 up to 99"),
        (["gloom_score=1,000"], "cannot be '1,000'"),
        (["gloom_score=nan"], "cannot be 'nan'"),
        (["sex=f"], "female or male or other"),
        (["remark==SUM(A1)"], "begins with none of"),
        (["height=180"], "It has consent, age, sex"),
        (["age=20", "AGE=21"], "twice"),
        (["age=20"], "--field consent=VALUE"),
        (["age=20", "consent=no"], "Nobody is run unless their consent is yes"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_stored(tmp_path, fields, words):
    with pytest.raises(GazebiasError, match=words):
        play_eyelink_session(declare(tmp_path), fields=fields)
    assert not (tmp_path / "data").exists()


def test_a_field_cannot_take_the_name_of_a_column(tmp_path):
    with pytest.raises(GazebiasError, match="own_choice"):
        visit(declare(tmp_path, "fields: {choice: {kind: text}}"), "bandit")


@given(st.text(max_size=12))
def test_a_stored_value_is_accepted_again_as_it_is(text):
    for field in (PersonField(kind="number", min=0), PersonField(kind="text")):
        try:
            value = read_field_options({"a": field}, [f"a={text}"])["a"]
        except GazebiasError:
            continue
        assert read_field_options({"a": field}, [f"a={value}"]) == {"a": value}


def test_fields_are_no_part_of_the_protocol(study):
    info = gather([study], Selection()).sessions[0].info
    without = info.model_copy(update={"study": info.study.model_copy(update={"fields": {}})})
    assert info.study.fields
    assert protocol_hash(info) == protocol_hash(without)


def test_a_correction_reaches_another_computer_by_a_merge(study, tmp_path):
    other = shutil.copytree(study, tmp_path / "other")
    correct(other, "--field=age=21", "--field=remark=")
    assert "with age '21'" in command(study, "merge", other, "--yes")
    assert (values_of(study)["age"], values_of(study)["remark"]) == ("21", "")
    correct(study, "--field=age=22")
    command(study, "merge", other, "--yes")
    assert values_of(study)["age"] == "22"


def test_joining_two_entries_keeps_the_right_ones_values_and_fills_its_gaps(study):
    command(study, "discard", "bandit", "--participant=1", "--yes")
    command(study, "rename", "--participant=1", "--to=3", "--same-person", "--yes")
    assert (values_of(study, "3")["age"], values_of(study, "3")["sex"]) == ("40", "female")


def test_withdrawing_removes_them_from_the_study_and_its_backup(study):
    backup = back_up(study, "1")
    assert any(b"Wombat" in content for content in contents(backup).values())
    command(study, "withdraw", "--participant=1", "--yes")
    assert not any(b"Wombat" in content for content in contents(study.parent).values())


def test_an_export_has_only_the_shared_fields(study, tmp_path):
    notes = export_bids(study, out := tmp_path / "bids")
    people = pd.read_csv(out / "participants.tsv", sep="\t", keep_default_na=False)
    assert people["age"].tolist() == [20, 30, 40]
    assert people["sex"].tolist() == ["female", "male", "n/a"]
    assert "from 18" in json.loads((out / "participants.json").read_bytes())["age"]["Description"]
    assert any("left out: consent, gloom_score, remark" in note for note in notes)
    for content in contents(out).values():
        assert b"Wombat" not in content
        assert b"gloom" not in content


def test_the_methods_describe_only_the_shared_fields(study):
    data, settings = gather([study], Selection()), load_settings(study)[0]
    text = methods_section(data, [], settings, {"bandit": {}}).results["methods"]["bandit"]
    sample = "age: mean 30.0, SD 10.0, range 20 to 40; sex: 1 female, 1 male, not recorded for 1."
    assert sample in text["procedure"]
    assert "gloom" not in str(text)


@pytest.mark.parametrize(("by", "is_private"), [("age", False), ("gloom_score", True)])
def test_by_brings_in_the_named_field_and_no_other(study, monkeypatch, by, is_private):
    class Reached(Exception):
        """The analysis has its tables. Fitting them is other tests' business."""

    def stop(tables, *_):
        raise Reached(tables["bandit"])

    monkeypatch.setattr(analysis, "compared", stop)
    told, settings = [], load_settings(study)[0]
    with pytest.raises(Reached) as reached:
        analysis.analyze([study], study / "out", settings, by=[by], tell=told.append)
    (trials,) = reached.value.args
    assert set(trials) & set(settings.fields) == {by}
    expected = {"1": 71.25, "2": 12} if is_private else {"1": 20, "2": 30, "3": 40}
    assert trials.groupby("participant")[by].first().dropna().to_dict() == expected
    assert any("does not mark for sharing" in line for line in told) == is_private
