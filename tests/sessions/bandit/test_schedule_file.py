"""A lab's own schedule."""

import pandas as pd
import pytest

from gazebias.sessions.design.protocol import protocol_hash
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.settings.template import create_study
from support.visits import trials_csv, visit

CLEAN = """\
trial,block,condition,left,right,left_p,right_p,left_reward,right_reward,forced,feedback
1,1,win,sun,moon,0.75,0.25,1,0,,complete
2,1,lose,cat,dog,0.5,0.5,-1,0,right,complete
3,1,win,moon,sun,0.25,0.75,1,1,left,partial
4,2,lose,dog,cat,0.5,0.5,0,-1,,none
5,2,win,sun,moon,0.75,0.25,0,0,,complete
6,2,lose,cat,dog,0.5,0.5,-1,-1,,complete
"""


def study_with(folder, text, name="trials.txt"):
    conditions = {"win": {}, "lose": {"outcomes": [-1, 0]}}
    bandit = {"schedule_file": name, "main_trials": 6, "conditions": conditions}
    create_study(folder, Study(bandit=bandit))
    (folder / name).write_text(text, encoding="utf-8", newline="")
    return folder


def test_a_session_plays_the_files_trials_and_its_protocol_is_their_content(tmp_path):
    session = visit(study_with(tmp_path / "a", CLEAN), "bandit")
    trials = trials_csv(session).query("practice == 0")
    assert trials.condition.tolist() == ["win", "lose"] * 3
    assert trials.block.tolist() == [1, 1, 1, 2, 2, 2]
    assert trials.left_reward.fillna(9).tolist() == [1, -1, 1, 9, 0, -1]
    assert trials.right_reward.fillna(9).tolist() == [0, 0, 9, 9, 0, -1]
    assert trials.query("forced == 1").choice.tolist() == ["right", "left"]
    assert pd.factorize(trials.left)[0].tolist() == [0, 1, 2, 3, 0, 1]
    renamed = visit(study_with(tmp_path / "b", CLEAN, "other.csv"), "bandit")
    edited = visit(study_with(tmp_path / "c", CLEAN.replace("1,0,,", "0,0,,")), "bandit")
    assert protocol_hash(renamed.info) == protocol_hash(session.info) != protocol_hash(edited.info)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "Schedule of spring\n\n" + CLEAN.replace(",", "\t").replace("left_p", "Left P") + "\n\n",
        CLEAN.replace("0.75", "75%").replace(",,", ",free,").replace("partial", " Partial"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_trials(tmp_path, saved):
    clean, other = study_with(tmp_path / "a", CLEAN), study_with(tmp_path / "b", saved)
    assert load_settings(other)[0] == load_settings(clean)[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("forced,", "forcd,", "no column 'forcd'"),
        ("2,1,lose", "2,1,loose", "row 3: condition is 'loose'. Write one of win, lose"),
        ("0.5,0.5,-1,0", "0.5,0.5,1,0", "row 3: left_reward is 1, but the outcomes are -1 and 0"),
        ("0.75,0.25,1", "75,0.25,1", "row 2: left_p is '75', but must be a share"),
        ("0.75,0.25,1", ",0.25,1", "row 2: left_p has no value"),
        ("right,complete", "1,complete", "row 3: forced is '1'. Write one of left, right, no"),
        ("sun,moon", "sun,sun", "row 2: left and right are one symbol"),
        ("5,2,", "5,1,", "row 6: block falls"),
        ("5,2,", "4,2,", "row 6: trial does not rise"),
        ("6,2,lose,cat,dog,0.5,0.5,-1,-1,,complete\n", "", "set main_trials to 5"),
    ],
)
def test_a_fault_is_named_with_its_row(tmp_path, old, new, message):
    with pytest.raises(GazebiasError, match=message) as refusal:
        load_settings(study_with(tmp_path, CLEAN.replace(old, new, 1)))
    assert "--" not in str(refusal.value).removeprefix(str(tmp_path))


def test_another_encoding_is_refused_without_an_option_that_does_not_exist(tmp_path):
    (study_with(tmp_path, CLEAN) / "trials.txt").write_text(CLEAN, encoding="utf-16")
    with pytest.raises(GazebiasError, match=r"not utf-8 text.* in Notepad\.$"):
        load_settings(tmp_path)
