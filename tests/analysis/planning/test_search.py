import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from gazebias.analysis.planning import power, search
from gazebias.analysis.planning.curves import (
    CurvePoint,
    Size,
    detections_needed,
    smallest_supported,
)
from gazebias.analysis.planning.question import Aim, PowerPlan, TaskPower
from gazebias.analysis.report.write import write_report
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.settings.study import Study
from support.browser import browser
from support.headlines import assert_headlines_match
from support.power_curves import SHAPES, budget_of, searched


def point(participants, detected, replicates):
    return CurvePoint(Size(participants, 240), replicates, detected)


@given(st.integers(20, 400), st.floats(0, 1))
def test_the_interval_is_wilsons_and_the_search_knows_what_clears_it(replicates, share):
    detected = round(share * replicates)
    at_size = point(10, detected, replicates)
    expected = binomtest(detected, replicates).proportion_ci(method="wilson")
    assert at_size.power[1:] == pytest.approx(expected, abs=1e-9)
    assert at_size.is_enough == (detected >= detections_needed(replicates))


def test_a_few_lucky_studies_support_nothing():
    assert smallest_supported([point(24, 2, 2), point(30, 19, 19), point(40, 85, 100)]) is None
    lucky, failing, enough = point(5, 20, 20), point(10, 50, 100), point(20, 95, 100)
    assert smallest_supported([lucky, failing, enough]) == enough


@pytest.mark.slow
def test_on_curves_of_any_shape_a_named_size_is_seldom_underpowered():
    rng, true_powers, oversizes = np.random.default_rng(0), [], []
    for name, shape in SHAPES.items():
        for needed in np.geomspace(6, 150, 8):
            budget = budget_of(200, needed)
            points = searched(lambda n, shape=shape, needed=needed: shape(n, needed), budget, rng)
            assert budget.left_s(points) >= 0
            if supported := smallest_supported(points):
                true_powers.append(shape(supported.size.participants, needed))
            if name == "z test":
                oversizes.append(supported.size.participants / needed)
    assert len(true_powers) >= 45 and np.median(oversizes) < 1.75
    assert np.mean(np.less(true_powers, 0.8)) <= 0.05


def test_named_sizes_get_simulations_where_the_answer_is_in_doubt():
    power_of = {5: 0.02, 20: 0.81, 80: 1.0}.get
    points = searched(
        power_of,
        budget_of(5000, 20),
        np.random.default_rng(0),
        [5, 20, 80],
        search.step_among_named,
    )
    assert [at_size.replicates for at_size in points] == [20, 400, 20]


def test_every_size_on_offer_splits_evenly_between_the_groups():
    sizes = search.sizes_to_search(3)
    assert sizes[0] == 6 and 900 < sizes[-1] <= 1000 and all(size % 3 == 0 for size in sizes)


SIMULATED = []


def tossed_study(seed, participants, trials, replicate):
    SIMULATED.append((participants, replicate))
    found = np.random.default_rng(seed).random() < SHAPES["z test"](participants * trials, 3000)
    return {"bias_sign": int(found)}


@pytest.fixture
def run(monkeypatch, tmp_path):
    """The whole power study, of a task in which 30 people with 100 trials have 80% power."""
    aims = [Aim("bias", "bias", 0.1, "0.1")]
    plan = PowerPlan(
        tossed_study, {}, aims, "", "", "", "", ["a", "b"], lambda people, _: people / 8
    )
    task = TaskPower("Coins", [4], [4], 20, lambda _: 100, "trials", lambda *_: {}, lambda *_: plan)
    entry = ANALYSED_TASKS["bandit"]._replace(power=lambda: task)
    monkeypatch.setattr(power, "ANALYSED_TASKS", {"bandit": entry})
    SIMULATED.clear()
    return lambda **options: power.power_section("bandit", Study(), tmp_path, workers=1, **options)


def test_a_search_that_was_stopped_continues_to_the_same_number(run, tmp_path):
    first = run().results
    jobs = sorted((tmp_path / "jobs").iterdir())
    assert len(jobs) == len(SIMULATED) == len(set(SIMULATED))
    for job in jobs[::2]:
        job.unlink()
    SIMULATED.clear()
    assert run().results == first
    assert len(SIMULATED) == len(jobs[::2])


def test_too_little_time_gives_an_estimate_and_a_remedy_but_no_number_to_register(run):
    section = run(minutes=1)
    results = section.results["power"]
    assert results["recommended"] is None and "We will test" not in results["preregistration"]
    assert section.headlines[0].startswith("No size is yet shown to reach 80% power for the bias")
    assert results["estimated_size"]["low"] <= 30 <= results["estimated_size"]["high"]
    *_, remedy, caveat = section.headlines
    assert "only if your participants are like the simulated ones" in caveat
    longer = float(remedy.partition("--minutes ")[2].partition(".")[0])
    assert run(minutes=longer).results["power"]["recommended"]["participants"] >= 30


@pytest.mark.slow
def test_the_page_of_a_power_study_has_the_numbers_of_its_results(run, tmp_path):
    section = run()
    write_report(tmp_path, "Power study", [section])
    with browser(tmp_path / "profile") as page:
        numbers = {
            "Test": "power.recommended.participants",
            "in all,": "power.recommended.per_group",
            "found in": "power.recommended.detected",
            "simulations, or": "power.recommended.power",
            "(95% interval": "power.recommended.lower",
            "power at about": "power.estimated_size",
        }
        assert_headlines_match(page, tmp_path, numbers)
    size = section.results["power"]["recommended"]["participants"]
    opening = f"We will test {size} participants in all, {size // 2} in each of 2 groups (a and b)"
    assert section.results["power"]["preregistration"].startswith(opening)
