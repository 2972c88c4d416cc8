"""Whole synthetic sessions give back the looks that were planted in them, and no others."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gazebias as gb
from gazebias.analysis.bandit.behaviour.attention_blocks import attention_part
from gazebias.analysis.bandit.behaviour.deciding_blocks import deciding_part
from gazebias.analysis.bandit.simulation.viewing import chance_of_chosen_first, draw_dwells
from support.studies import command, folder_of
from support.visits import visit

BRIEF = ("bandit.main_trials=84", "bandit.break_every_trials=84", "bandit.feedback_ms=1500")


@pytest.mark.parametrize("bias", [-0.2, 0, 0.2])
@pytest.mark.parametrize(("rewards", "sign"), [((1, 1), 1), ((0, 0), -1), ((1, 0), 0), ((0, 1), 0)])
def test_the_order_of_looks_gives_the_share_that_was_set(bias, rewards, sign):
    at_chosen, at_other = draw_dwells(np.random.default_rng(0), np.tile(rewards, (50_000, 1)).T) > 0
    chance = chance_of_chosen_first(rewards, bias)
    chosen_first = np.where(at_other, at_chosen * chance, 1)[at_chosen | at_other]
    assert 0 <= chance <= 1
    assert chosen_first.mean() == pytest.approx(0.5 + sign * bias, abs=0.01)


@pytest.mark.slow
def test_a_planted_bias_is_recovered_and_changes_no_choice(tmp_path):
    studies = {bias: tmp_path / str(bias) for bias in (0, 0.2)}
    for bias, study in studies.items():
        for person in range(8):
            setting = f"synthetic.bandit.first_look_bias={bias}"
            visit(study, "bandit", *BRIEF, setting, participant=f"p{person}", seed=1)
    fair, biased = (gb.read_trials(study) for study in studies.values())
    assert fair["choice"].tolist() == biased["choice"].tolist()

    tests = attention_part(fair, None, 1500, 0).results["first_look"]
    assert not any(test["found"] for test in tests.values())
    test = attention_part(biased, None, 1500, 0).results["first_look"]["confirmatory_first"]
    assert test["found"]
    assert test["low"] < 0.7 < test["high"]

    deciding = deciding_part(fair, None, gb.read_fixations(studies[0])).results["deciding"]
    assert deciding["last_symbol_chosen"]["low"] > 0.5
    assert not deciding["first_symbol_chosen"]["found"]


@pytest.mark.slow
def test_the_same_seed_gives_the_choices_of_release_0_4_0(tmp_path):
    stored = Path(__file__).parents[2] / "stored/format-1-release-0.4.0"
    for name in ("study.yaml", "rig.yaml"):
        shutil.copy(stored / name, tmp_path)
    command(tmp_path, "run", "bandit", "--participant", "007", "--headless")
    now, then = (pd.read_csv(folder_of(study) / "trials.csv") for study in (tmp_path, stored))
    assert now["choice"].tolist() == then["choice"].tolist()
    assert now["rt_ms"].tolist() == pytest.approx(then["rt_ms"].tolist(), abs=1)
