import json

import numpy as np
import pandas as pd
import pytest

from gazebias.analysis.bandit import model_analysis
from gazebias.analysis.bandit.choices import GRADED_REASON
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.bandit.report.findings import model_findings
from gazebias.analysis.modelling.fitting import convergence, fit_model, rounds
from gazebias.analysis.report.blocks import Paragraph, Section
from gazebias.analysis.report.write import write_report
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from support.bandit_cohorts import cohort_trials, with_divergences

SETTINGS = BanditAnalysisSettings(min_ess=100, max_rhat=1.05)
DWELLS = ["left_dwell", "right_dwell"]


def text_of(findings):
    return " ".join(block.text for block in findings.blocks if isinstance(block, Paragraph))


def written(findings, out):
    section = Section("Bandit", findings.blocks, findings.headlines, {"bandit": findings.results})
    write_report(out, "Test", [section])
    return json.loads((out / "results.json").read_text(encoding="utf-8"))["bandit"]


@pytest.mark.slow
def test_a_verdict_never_comes_from_the_papers_model_alone(tmp_path):
    findings = model_findings(cohort_trials(8), SETTINGS, 1, ["m1", "m6"])
    results = written(findings, tmp_path)
    assert list(results["models"]) == ["m1", "m6"]
    m6 = results["models"]["m6"]
    assert m6["low"]["interaction"] > 0
    assert {"mean", "sd", "elpd", "min_ess", "max_rhat", "sampling_s"} <= set(m6)
    assert results["verdict"] == "undecided"
    assert "Add wide to --models" in findings.headlines[0]
    assert "no evidence of bias" in text_of(findings)

    assert results["elpd_differences"][0]["better"] == "m6"
    assert results["predictive_checks"]["m6"]["passed"] >= 8
    assert list(results["learning_rates"]) == list(CELLS)
    people = results["person_learning_rates"].values()
    assert [rates["confirmatory"] > rates["disconfirmatory"] for rates in people] == [True] * 8
    by_cell = findings.trialwise.groupby(["participant", "chosen", "rewarded"])["learning_rate"]
    np.testing.assert_allclose(
        by_cell.mean()[:, 1, 0], [rates["chosen_unrewarded"] for rates in people], atol=1e-6
    )


@pytest.mark.slow
def test_learning_more_from_disconfirming_outcomes_is_the_reverse():
    means = {"intercept": -3, "rewarded": 2, "chosen": 2, "interaction": -4}
    trials = cohort_trials(8, model="m5", mean=means)
    findings = model_findings(trials.drop(columns=DWELLS), SETTINGS, 1, ["m5p", "m6p"])
    assert findings.verdict == "reverse"
    assert "gaze models were skipped: m6p" in text_of(findings)


@pytest.mark.slow
def test_a_poor_fit_is_never_a_finding(monkeypatch, tmp_path):
    sample = convergence.sample
    monkeypatch.setattr(convergence, "sample", lambda *a: with_divergences(sample(*a), 99))
    monkeypatch.setattr(rounds, "PATIENCE", 1)
    findings = model_findings(cohort_trials(4), SETTINGS, 1, ["m6", "m6p"])
    results = written(findings, tmp_path)
    assert findings.verdict == "undecided"
    assert "99 divergences" in findings.headlines[0]
    assert "bias" not in results
    assert results["models"]["m6"]["mean"]["interaction"] is None
    assert results["models"]["m6"]["elpd"] is None
    assert findings.trialwise is None
    assert "learning_rates" not in results


def test_gaps_in_the_data_are_counted_and_named():
    trials = cohort_trials(3, trials=48).assign(visit=lambda rows: 1 + (rows["trial"] > 24))
    trials.loc[(trials["participant"] == "sim002") | (trials.index == 1), DWELLS] = np.nan
    trials.loc[[0, 140], ["choice", "left_reward", "right_reward"]] = np.nan
    findings = model_findings(trials, SETTINGS, 1, ["m6"])
    assert findings.results["filled_gaze_trials"] == 49
    for note in ("learn nothing: 2.", "lost in 49 of 142 trials", "group's means: sim002."):
        assert note in text_of(findings)
    assert len(findings.trialwise) == 2 * 142
    first_showings = findings.trialwise.groupby(["participant", "visit", "symbol"]).head(1)
    assert (first_showings["value"] == 0).all()


def test_the_papers_rates_are_given_by_level_and_the_example_keeps_every_symbol(monkeypatch):
    monkeypatch.setattr(model_analysis, "judge", lambda *_: None)
    trials = cohort_trials(3, trials=48)
    block = ((trials["trial"] - 1) // 12).astype(str)
    trials = trials.assign(left=trials["left"] + block, right=trials["right"] + block)
    trials["condition"] = np.where(trials["trial"] > 24, "late", "early")
    findings = model_findings(trials, SETTINGS, 1, ["m6"], by=["condition"])
    tables = {table.name: table.rows for table in Section("", findings.blocks).tables}
    assert "pool all levels of condition" in text_of(findings)
    late = findings.trialwise.query("trial > 24 and chosen == 1 and rewarded == 0", engine="python")
    assert tables["bandit_rates_by_level"].set_index(["level", "outcome"])["mean"][
        "late", "chosen_unrewarded"
    ] == pytest.approx(late.groupby("participant")["learning_rate"].mean().mean())
    assert (len(tables["bandit_values"]), tables["bandit_values"]["symbol"].nunique()) == (96, 16)


def test_trialwise_values_follow_the_delta_rule():
    settings = SETTINGS.model_copy(update={"initial_value": 0.5})
    rows = fit_model(cohort_trials(1, trials=24), "m6", settings, 1).trialwise
    first, second = (rows.groupby("symbol").nth(n).set_index("symbol").sort_index() for n in (0, 1))
    np.testing.assert_allclose(first["prediction_error"], first["rewarded"].astype(float) - 0.5)
    learned = 0.5 + first["learning_rate"] * first["prediction_error"]
    np.testing.assert_allclose(second["value"], learned, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 3])
def test_a_few_trials_give_a_note_and_no_finding(count, tmp_path):
    trials = cohort_trials(1, trials=count).assign(left="_$a^$", right="<b>", left_dwell=0.1)
    findings = model_findings(trials, SETTINGS, 1, ["m6", "m6p"])
    assert written(findings, tmp_path)["verdict"] == "undecided"
    assert "fewer than 40 choices" in text_of(findings)


@pytest.mark.slow
def test_always_the_same_key_gives_a_note_and_no_finding():
    findings = model_findings(
        cohort_trials(2, trials=60).assign(choice="left"), SETTINGS, 1, ["m6p"]
    )
    assert findings.verdict == "undecided"
    assert "always pressed the same key: sim001, sim002" in text_of(findings)


def test_no_choices_give_no_models():
    trials = cohort_trials(1, trials=3).assign(choice=pd.NA)
    assert model_findings(trials, SETTINGS, 1).results == {"verdict": "undecided", "models": {}}


def test_graded_outcomes_get_their_models_ranked_but_no_verdict(tmp_path):
    trials = cohort_trials(4, trials=48)
    for column in ("left_reward", "right_reward"):
        trials[column] = 10 * trials[column] + trials["trial"] % 5
    findings = model_findings(trials, SETTINGS, 1, ["m1", "m5", "wide"])
    results = written(findings, tmp_path)
    assert (results["verdict"], findings.headlines) == ("undecided", [GRADED_REASON])
    assert list(results["models"]) == ["m1", "m5"]
    assert len(results["elpd_differences"]) == 1
    assert not {"bias", "learning_rates", "papers_model"} & set(results)
    assert "verdict's model was skipped: wide" in text_of(findings)
    checks = pd.read_csv(tmp_path / "tables" / "bandit_predictive_checks.csv")
    assert set(checks["check"]) == {"chose_better_record"}
