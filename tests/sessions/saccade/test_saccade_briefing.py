"""What participants are told of the saccade task is true of its design."""

import pytest

from gazebias.sessions.saccade.briefing import (
    announcement,
    false_promises,
    is_match_rate_stated,
    opening_pages,
    opening_questions,
    prior_cue,
    trial_notice,
)
from gazebias.sessions.settings.study import Study

EASY_AND_HARD = {"easy": {"match_probability": 0.8}, "hard": {"match_probability": 0.625}}
CUED_AND_NOT = {"cued": {"prior_validity": 0.9}, "uncued": {}}


def study_with(words=None, **saccade):
    return Study(saccade=saccade, instructions={"saccade": words or {}})


def pages(study, *conditions):
    played = [study.saccade.under(name) for name in conditions or study.saccade.variants()]
    return " ".join(page.text for page in opening_pages(study.instructions.saccade, played, True))


def test_the_papers_pages_state_no_rate_and_no_cue():
    study = Study()
    assert "three such moves" in pages(study)
    assert "%" not in pages(study)
    assert announcement(study, None) == trial_notice(study, None) == ""
    assert prior_cue(study, None, None) == ""
    assert not is_match_rate_stated(study, None)


@pytest.mark.parametrize(("saccades", "words"), [(1, "just one such move."), (5, "5 such moves")])
def test_the_pages_give_the_number_of_saccades(saccades, words):
    assert words in pages(study_with(saccades=saccades))
    assert "three such" not in pages(study_with(saccades=saccades))
    translated = study_with({"pages": [{"text": "{saccades} Blicke"}]}, saccades=saccades)
    assert pages(translated) == f"{saccades} Blicke"


def test_one_rate_is_stated_at_first_and_before_each_block():
    study = study_with(states_match_probability=True, match_probability=0.85)
    assert "true direction 85% of the time" in pages(study)
    assert "85%" in announcement(study, None)
    assert is_match_rate_stated(study, None)


def test_each_of_several_rates_is_stated_where_it_holds():
    by_block = study_with(states_match_probability=True, conditions=EASY_AND_HARD)
    assert "%" not in pages(by_block)
    assert "62.5%" in pages(by_block, "hard")
    assert ("80%" in announcement(by_block, "easy"), trial_notice(by_block, "easy")) == (True, "")
    by_trial = study_with(conditions=EASY_AND_HARD, conditions_by="trial")
    assert announcement(by_trial, None) == ""
    assert "62.5%" in trial_notice(by_trial, "hard")


@pytest.mark.parametrize("states", [False, True])
def test_a_labs_own_text_hides_a_rate_unless_the_study_states_it(states):
    words = {"conditions": {"easy": "Part A"}}
    study = study_with(words, conditions=EASY_AND_HARD, states_match_probability=states)
    assert announcement(study, "easy").startswith("Part A")
    assert ("80%" in announcement(study, "easy")) == is_match_rate_stated(study, "easy") == states


def test_only_those_who_get_a_cue_read_of_it_and_they_are_not_asked_for_the_majority():
    study = study_with(conditions=CUED_AND_NOT, conditions_by="participant")
    assert '"Leans left: 90%"' in pages(study, "cued")
    assert "most patches" not in pages(study, "cued")
    assert pages(study, "uncued") == pages(Study())
    words = study.instructions.saccade
    counts = [len(opening_questions(words, [study.saccade.under(name)])) for name in CUED_AND_NOT]
    assert counts == [3, 2]
    assert prior_cue(study, "uncued", None) == ""


def test_uncued_trials_among_cued_ones_have_words_too():
    study = study_with(conditions=CUED_AND_NOT, conditions_by="trial")
    assert prior_cue(study, "cued", 1) == "Leans right: 90%"
    assert prior_cue(study, "cued", -1) == "Leans left: 90%"
    assert prior_cue(study, "uncued", None) == "No clue"
    assert false_promises(study) == []


@pytest.mark.parametrize(
    ("words", "saccade", "cause"),
    [
        ({"pages": [{"text": "Make three such moves."}]}, {"saccades": 2}, "saccades is 2"),
        ({"pages": [{"text": "Left if most patches leaned so."}]}, {"prior_validity": 0.8}, "true"),
        ({"match_rate": "It is 70%."}, {"states_match_probability": True}, "match_rate is to"),
        ({"matching": "It is 70%."}, {"states_match_probability": True}, "matching is to"),
        ({"prior_clockwise": "Right"}, {"conditions": CUED_AND_NOT}, "prior_clockwise is to"),
        ({"prior_clockwise": "Leans left: {percent}%"}, {"prior_validity": 0.8}, "are the same"),
    ],
)
def test_a_text_that_the_design_makes_false_is_refused(words, saccade, cause):
    (problem,) = false_promises(study_with(words, **saccade))
    assert cause in problem
    assert false_promises(study_with(words)) == []
