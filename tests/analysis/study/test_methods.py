import re

import pandas as pd
import pytest

from gazebias.analysis.bandit.report import methods as bandit_methods
from gazebias.analysis.study.dataset import Selection, gather
from gazebias.analysis.study.methods.section import methods_section
from gazebias.analysis.study.methods.wording import values_in_words
from gazebias.analysis.study.review import review_sessions
from gazebias.experiments.visit import proofreading
from gazebias.sessions.settings.study import Study
from support.fake_pylink_session import play_eyelink_session
from support.trial_tables import BANDIT, SACCADE
from support.visits import visit


def methods_of(*paths):
    data = gather(paths, Selection())
    reviews = review_sessions([session.folder for session in data.sessions])
    found = methods_section(data, reviews, Study(), {"bandit": {}, "saccade": {}}).results
    return {task: " ".join(parts.values()) for task, parts in found["methods"].items()}


def outcomes(worse, better):
    return pd.DataFrame({"left_reward": [worse, None], "right_reward": [better, worse]})


def blanks(text):
    return set(re.findall(r"\[____ ([^]]*)\]", text))


@pytest.mark.slow
def test_a_real_study_gets_its_recorded_values_and_blanks_for_the_rest(tmp_path):
    short = ("bandit.main_trials=2", "bandit.feedback_ms=750")
    play_eyelink_session(tmp_path, overrides=short)
    text = methods_of(tmp_path)["bandit"]
    assert {"age", "lighting", "photodiode lag", "head restraint"} <= blanks(text)
    for fact in (
        "for 750 ms",
        "right eye was followed at 1000 Hz by an EyeLink 1000 Plus",
        "105 cm",
    ):
        assert fact in text

    room = ("screen.lag_ms=4.5", "screen.distance_cm=90", "room.lighting=dim")
    play_eyelink_session(tmp_path, participant="2", overrides=short + room)
    text = methods_of(tmp_path)["bandit"]
    assert "from 90 or 105 cm" in text
    assert "4.5 or [____ photodiode lag] ms" in text
    assert not blanks(methods_of(tmp_path / "data/real/sub-2")["bandit"]) & {"lighting"}

    table = tmp_path / "more.csv"
    table.write_text(BANDIT, encoding="utf-8")
    assert "holds for 2 of the 4 sessions" in methods_of(tmp_path, table)["bandit"]


def test_simulated_data_are_marked_and_claim_no_equipment(study):
    for text in methods_of(study).values():
        assert text.count("[SIMULATED]") == 3
        assert not re.search("EyeLink|PsychoPy|photodiode| cm|nan", text)


@pytest.mark.parametrize(
    ("task", "table"), [("bandit", BANDIT), ("saccade", SACCADE)], ids=["bandit", "saccade"]
)
def test_a_bare_table_claims_no_protocol(tmp_path, task, table):
    (tmp_path / "table.csv").write_text(table, encoding="utf-8")
    text = methods_of(tmp_path / "table.csv")[task]
    assert "from 2 participants" in text
    assert "age" in blanks(text)
    assert not re.search("EyeLink|Tarantola|Chattoraj| ms| Hz|GBP", text)


def test_the_analysis_is_described_as_it_went():
    def fit(reliable, min_ess):
        model = {"description": "", "priors": {"rate": [0, 1, 1]}, "uses_gaze": False}
        return model | {"reliable": reliable, "min_ess": min_ess, "max_rhat": 1.004}

    found = {
        "inclusion": {
            "a": {"result": "passed", "included": True},
            "b": {"result": "failed", "included": False},
        },
        "models": {"m1": fit(True, 812.9), "m5p": fit(False, 12)},
        "filled_gaze_trials": 3,
        "verdict_model": "m5p",
    }
    text = bandit_methods.analysis(outcomes(0, 1), Study(), found)
    for fact in ("1 failed. The test excluded 1,", "at least 812 ", "5 with habit failed"):
        assert fact in text
    assert not re.search("compared|was judged|without gaze|fixation", text)
    assert "values started at 0. " in text
    assert "started at 0 points" in bandit_methods.analysis(outcomes(-1, 1), Study(), found)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([2.0, 2.0], "2"),
        ([0, 3], "0 or 3"),
        ([4, 1, 3, 2], "1 to 4"),
        (["dim", ""], "dim or [____ it]"),
        ([float("nan")], "[____ it]"),
        ([], "[____ it]"),
    ],
)
def test_differing_and_unknown_values_all_show(values, words):
    assert values_in_words(values, "it") == words


@pytest.mark.slow
def test_the_methods_claim_only_what_some_trial_had(tmp_path, monkeypatch):
    # Earlier releases ran a design whose reversal never came.
    monkeypatch.setattr(proofreading, "require_true_promises", lambda *_, **__: None)
    never_reverses = "bandit.blocks=2", "bandit.reverse_every_trials=3"
    visit(tmp_path, "bandit", *never_reverses, "bandit.forced_share=0.4")
    conditions = "{a: {match_probability: 0.8}, b: {match_probability: 0.6, viewing_ms: 400}}"
    visit(tmp_path, "saccade", f"saccade.conditions={conditions}")
    texts = methods_of(tmp_path)
    assert "traded chances" not in texts["bandit"]
    assert "33.3% of trials a frame" in texts["bandit"]
    assert "with probability 0.6 or 0.8." in texts["saccade"]
    assert "condition a, match_probability was 0.8; viewing_ms was 250." in texts["saccade"]
