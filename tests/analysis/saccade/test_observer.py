import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from gazebias.analysis.saccade.observer_map.grid import MapSettings, default_axes, simulate_grid
from gazebias.analysis.saccade.simulation.observer import Observer, ObserverParameters
from gazebias.analysis.saccade.simulation.population import draw_observer
from gazebias.analysis.saccade.simulation.sensing import category_ratio, score
from gazebias.sessions.saccade.analysis_settings import SaccadeCohort

SIGMAS = [0.3, 0.5, 1, 2, 5]
# From an independent implementation at 500,000 trials a cell, by (n_sensory, n_cognitive).
CONFIRMATORY = {
    (None, None): [0.511, 0.519, 0.533, 0.538, 0.538],
    (100, 100): [0.505, 0.510, 0.512, 0.513, 0.511],
    (100, 10): [0.533, 0.535, 0.528, 0.519, 0.509],
    (100, 3): [0.559, 0.568, 0.556, 0.534, 0.513],
    (100, 1): [0.766, 0.741, 0.667, 0.620, 0.553],
    (1, 1): [0.5] * 5,
    (1, 100): [0.234, 0.257, 0.329, 0.380, 0.447],
}
ACCURACY = {
    (None, None): [0.901, 0.899, 0.873, 0.836, 0.808],
    (100, 1): [0.901, 0.896, 0.866, 0.831, 0.806],
}
chances = st.floats(0, 1)


def play(observer, patches):
    """Accuracy and own-belief bias of an observer given nine patches, the category being +1."""
    observer.start_trial(patches[0])
    agrees, differ = [], []
    for a, b in (patches[1:3], patches[3:5], patches[5:7]):
        leans_plus = observer.belief > 0.5
        agrees.append((np.choose(observer.choose(a, b), [a, b]) > 0) == leans_plus)
        differ.append(a != b)
        observer.foveate()
    return observer.answer(*patches[7:]) == 1, np.array(agrees), np.array(differ)


@pytest.mark.parametrize(("n_sensory", "n_cognitive"), CONFIRMATORY)
def test_map_matches_the_reference(n_sensory, n_cognitive):
    grid = simulate_grid(SIGMAS, n_sensory, [n_cognitive], MapSettings(60_000))
    expected = CONFIRMATORY[n_sensory, n_cognitive]
    assert list(grid["confirmatory"]) == pytest.approx(expected, abs=0.01)
    if accuracy := ACCURACY.get((n_sensory, n_cognitive)):
        assert list(grid["accuracy"]) == pytest.approx(accuracy, abs=0.01)


@pytest.mark.parametrize(
    ("parameters", "match"),
    [
        (ObserverParameters(0.1, 100, 1), 0.7),
        (ObserverParameters(0.8, 100, 4), 0.7),
        (ObserverParameters(2, None, None), 0.85),
        (ObserverParameters(1, 1, 100, sigma_fovea=0.9), 0.6),
    ],
)
def test_kernel_agrees_with_the_stepwise_observer(parameters, match):
    rng, trials = np.random.default_rng(0), 60_000
    patches = np.where(rng.random((9, trials)) < match, 1, -1)
    correct, agrees, differ = play(Observer(parameters, match, rng), patches)
    cell = simulate_grid(
        [parameters.sigma_periphery],
        parameters.n_sensory,
        [parameters.n_cognitive],
        MapSettings(trials, 1, match, parameters.sigma_fovea),
    ).iloc[0]
    assert correct.mean() == pytest.approx(cell["accuracy"], abs=0.008)
    assert agrees[differ].mean() == pytest.approx(cell["confirmatory"], abs=0.01)


def test_single_trials_take_and_give_ints_and_show_the_same_bias():
    rng = np.random.default_rng(0)
    observer = Observer(ObserverParameters(0.3), 0.7, rng)
    trials = np.where(rng.random((1000, 9)) < 0.7, 1, -1).tolist()
    _, agrees, differ = map(np.array, zip(*(play(observer, row) for row in trials), strict=True))
    assert agrees[differ].mean() == pytest.approx(0.766, abs=0.04)
    assert type(observer.choose(1, -1)) is type(observer.answer(1, -1)) is int


def test_a_full_lapse_is_a_coin():
    rng = np.random.default_rng(0)
    observer = Observer(ObserverParameters(0.3, lapse=1), 0.7, rng)
    correct, agrees, differ = play(observer, np.where(rng.random((9, 20_000)) < 0.7, 1, -1))
    assert [correct.mean(), agrees[differ].mean()] == pytest.approx([0.5, 0.5], abs=0.015)


@given(st.floats(-8, 8), chances, chances)
def test_score_is_the_papers(log_odds, sensory, cognitive):
    plus, minus = special.expit(log_odds + np.array([1, -1]) * special.logit(0.7))
    mixed, if_plus, if_minus = stats.bernoulli.entropy(
        [sensory * plus + (1 - sensory) * minus, plus, minus]
    )
    expected = mixed - cognitive * if_plus - (1 - cognitive) * if_minus
    assert score(log_odds, sensory, cognitive, 0.7) == pytest.approx(expected, abs=1e-10)


@given(st.floats(5, 400))
def test_far_tails_still_rank_the_targets(log_odds):
    nearer, further = score(np.array([log_odds, log_odds + 1]), 0.7, 0.7, 0.7)
    assert nearer > further > 0


@given(st.floats(-1000, 1000))
def test_a_patch_is_worth_no_more_than_its_match_odds(log_odds):
    ratio = category_ratio(log_odds, 0.7)
    assert ratio * category_ratio(-log_odds, 0.7) == pytest.approx(1)
    assert ratio <= 7 / 3 + 1e-12


def test_map_depends_on_the_seed_and_not_on_the_workers():
    def grid(seed, workers):
        return simulate_grid([0.5, 2], 100, [1, 7], MapSettings(4500, seed), workers=workers)

    pd.testing.assert_frame_equal(grid(3, 1), grid(3, 2))
    assert not grid(3, 1).equals(grid(4, 1))


@given(st.integers(2, 100))
def test_axes_are_distinct_and_span_the_range(size):
    sigmas, counts = default_axes(size)
    assert len(set(counts)) == len(sigmas) == size
    assert (counts[0], counts[-1], sigmas[0], sigmas[-1]) == (1, 100, 0.1, 5)


@given(chances, st.floats(0.1, 100), st.integers(0, 1000))
def test_drawn_observers_are_valid(lapse, sigma, seed):
    cohort = SaccadeCohort(lapse=lapse, sigma_periphery=sigma, n_cognitive_log_sd=2)
    drawn = draw_observer(cohort, np.random.default_rng(seed))
    assert 0 <= drawn.lapse <= 1
    assert drawn.n_cognitive >= 1
    assert drawn.sigma_periphery >= 0.1


@pytest.mark.filterwarnings("error")
def test_a_periphery_sharper_than_floats_can_doubt_still_takes_either_target():
    observer = Observer(ObserverParameters(0.01), 0.7, np.random.default_rng(0))
    ones = np.ones(2000, int)
    observer.start_trial(ones)
    assert observer.choose(ones, ones).mean() == pytest.approx(0.5, abs=0.05)
