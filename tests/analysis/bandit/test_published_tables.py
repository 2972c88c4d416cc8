"""From other labs' tables to fitted models: each kind of table must give its learners' values."""

import json

import numpy as np
import pytest
from scipy.special import expit

import gazebias as gb
from gazebias.analysis.bandit.choices import arrange, outcome_notes
from gazebias.sessions.tables import check_trials
from support.trial_tables import learners, numbered

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]


def group_means(trials):
    return gb.fit(trials, "m1").group["mean"]


def rate_of(trials):
    return expit(group_means(trials)["intercept"])


def test_models_are_offered_points_and_rewards_and_new_memory_in_each_game():
    raw = numbered(
        range(4),
        game=[*"aabb"],
        left_reward=[10, 30, 20, 50],
        right_reward=[np.nan, 15, 45, np.nan],
        right=["B", "B", "B", None],
    )
    choices = arrange(check_trials(raw))
    assert choices.sides("points")[..., 0].tolist() == [[10, 0], [30, 15], [20, 45], [50, 0]]
    assert choices.sides("reward")[:, 0, 0].tolist() == [0, 0.5, 0.25, 1]
    assert choices.keys["symbol"][..., 0].tolist() == [[0, 1], [0, 1], [2, 3], [2, 4]]
    assert choices.facts["predicted"][:, 0].tolist() == [1, 1, 1, 0]
    drawn = choices.rewards_with_unseen_drawn(np.random.default_rng(0), 50)
    assert set(choices.points_of(drawn)[0, 1, 0]) == {15}
    assert len(list(outcome_notes(choices.table))) == 2


def test_learning_starts_afresh_in_each_game():
    trials = learners((0.8, 0.2), people=8, games=16, trials=18)
    assert rate_of(trials.assign(game=trials["block"])) == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize("points", [(-10, 0), (-1, 1)])
def test_values_start_at_zero_points(points):
    trials = learners((0.8, 0.2), people=24, games=16, trials=18, points=points)
    means = group_means(trials.assign(game=trials["block"]))
    assert expit(means["intercept"]) == pytest.approx(0.25, abs=0.05)
    assert means["log_tau"] == pytest.approx(np.log(5), abs=0.15)


def test_the_small_tables_give_their_known_rates(shared):
    games = gb.read_trials(shared / "cases/new_games_partial.csv", columns={"game": "block"})
    assert rate_of(games) == pytest.approx(0.28, abs=0.02)
    assert rate_of(shared / "cases/feedback_says_none.csv") == pytest.approx(0.26, abs=0.02)


def test_trials_with_one_symbol_go_through_the_verdicts_model(tmp_path):
    trials = learners((0.8, 0.2), people=3, trials=30)
    for side in ("left", "right"):
        trials[side] = trials[side].mask((trials["trial"] % 3 == 0) & (trials["choice"] != side))
    trials.to_csv(tmp_path / "trials.csv", index=False)
    gb.analyze(tmp_path / "trials.csv", tmp_path / "out", models=["m1", "wide"])
    results = json.loads((tmp_path / "out/results.json").read_bytes())["bandit"]
    assert (results["performance"]["choices"], results["performance"]["forced"]) == (60, 30)
    assert list(results["models"]) == ["m1", "wide"]


def test_graded_outcomes_are_fitted_in_points_and_get_no_verdict(tmp_path):
    trials = learners((0.8, 0.2), points=(0, 20)).rename(columns={"chosen_reward": "won"})
    trials["won"] += np.random.default_rng(0).integers(0, 4, len(trials))
    for person, rows in trials.assign(Ease=1).groupby("participant"):
        rows.to_csv(tmp_path / f"{person}.csv", index=False)

    def choose(p, left, right, trial):
        return trial.ease * gb.exp(p.log_tau) * (left.value - right.value)

    def learn(p, left, right):
        for arm in (left, right):
            arm.value += arm.seen * gb.logistic(p.rate) * (arm.points - arm.value)

    parameters = {"rate": gb.Parameter(-1, 1), "log_tau": gb.Parameter(-1, 1)}
    model = gb.Model("in_points", choose, learn, state={"value": 0}, parameters=parameters)
    columns = {"chosen_reward": "won", "ease": "Ease"}
    report = gb.analyze(tmp_path, tmp_path / "out", models=[model, "m5p"], columns=columns)
    results = json.loads((tmp_path / "out/results.json").read_bytes())
    log_tau = results["bandit"]["models"]["in_points"]["mean"]["log_tau"]
    assert log_tau == pytest.approx(np.log(5 / 20), abs=0.4)
    assert (results["bandit"]["verdict"], results["unused_columns"]) == ("undecided", [])
    assert not results["bandit"].keys() & {"bias", "learning_rates"}
    assert "more than two values" in report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "choices"),
    [("hayes2026_exp2.csv", 5800), ("fontanesi2019.csv", 6464), ("hbayesdm_bandit2arm.txt", 2000)],
)
def test_published_tables_are_read_whole_with_options_alone(shared, name, choices):
    columns, values = OPTIONS[name]
    trials = gb.read_trials(shared / "choices" / name, columns=columns, values=values)
    assert arrange(trials).facts["predicted"].sum() == choices


OPTIONS = {
    "hayes2026_exp2.csv": (
        {
            "participant": "subject",
            "trial": "trial_number",
            "left": "left_index",
            "right": "right_index",
            "left_reward": "left_outcome",
            "right_reward": "right_outcome",
            "rt_ms": "RT",
        },
        None,
    ),
    "fontanesi2019.csv": (
        {
            "trial": "trial_block",
            "game": "block_label",
            "left": "cor_option",
            "right": "inc_option",
            "left_reward": "f_cor",
            "right_reward": "f_inc",
            "choice": "accuracy",
            "rt_s": "rt",
        },
        {"choice": {"left": "1", "right": "0"}},
    ),
    "hbayesdm_bandit2arm.txt": (
        {"participant": "subjID", "chosen_reward": "outcome"},
        {"choice": {"left": "1", "right": "2"}},
    ),
}
