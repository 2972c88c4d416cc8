import numpy as np
import pytest
from scipy import stats
from scipy.ndimage import gaussian_filter1d

from gazebias.analysis import clusters
from gazebias.analysis.clusters import clusters_against_zero, clusters_between_groups

TIMES_MS = np.arange(40) * 50.0


def smooth_noise(rng, people):
    return 3 * gaussian_filter1d(rng.normal(size=(people, len(TIMES_MS))), 2.5, axis=1)


def with_two_effects(rng, people):
    curves = smooth_noise(rng, people)
    curves[:, 5:14] += 1.1
    curves[:, 25:30] -= 0.9
    return curves


def as_ours(t, indices, p_values):
    rows = [
        (TIMES_MS[points][0], TIMES_MS[points][-1], t[points].sum(), p_value)
        for points, p_value in zip(indices, p_values, strict=True)
    ]
    return np.array(sorted(rows))


@pytest.mark.slow
@pytest.mark.parametrize(("people", "tolerance"), [(9, 2.01 / 2**9), (25, 0.04)])
def test_one_group_agrees_with_mne(people, tolerance):
    from mne.stats import permutation_cluster_1samp_test

    curves = with_two_effects(np.random.default_rng(1), people)
    ours = clusters_against_zero(curves, TIMES_MS, np.random.default_rng(0))
    t, indices, p_values, _ = permutation_cluster_1samp_test(
        curves, n_permutations=2000, rng=0, verbose="error"
    )
    theirs = as_ours(t, indices, p_values)
    assert len(theirs) >= 2
    assert ours.t == pytest.approx(t)
    assert np.array(ours.clusters)[:, :3] == pytest.approx(theirs[:, :3])
    assert np.array(ours.clusters)[:, 3] == pytest.approx(theirs[:, 3], abs=tolerance)


@pytest.mark.slow
def test_two_groups_agree_with_mne():
    from mne.stats import permutation_cluster_test, ttest_ind_no_p

    rng = np.random.default_rng(2)
    first, second = smooth_noise(rng, 12), with_two_effects(rng, 17)
    ours = clusters_between_groups(first, second, TIMES_MS, rng)
    # MNE's test of groups is made for statistics without a sign, such as F, so it is given |t|.
    _, indices, p_values, _ = permutation_cluster_test(
        [second, first],
        threshold=stats.t.ppf(0.975, 27),
        stat_fun=lambda a, b: abs(ttest_ind_no_p(a, b, equal_var=False)),
        tail=1,
        n_permutations=2000,
        rng=0,
        verbose="error",
    )
    theirs = as_ours(ttest_ind_no_p(second, first, equal_var=False), indices, p_values)
    assert len(theirs) >= 2
    assert np.array(ours.clusters)[:, :3] == pytest.approx(theirs[:, :3])
    assert np.array(ours.clusters)[:, 3] == pytest.approx(theirs[:, 3], abs=0.04)


@pytest.mark.slow
def test_one_null_study_in_twenty_finds_a_cluster():
    rng = np.random.default_rng(3)
    one_group, two_groups, pointwise = [], [], []
    for _ in range(1000):
        # People differ in their noise, and some have gaps.
        curves = smooth_noise(rng, 20) * rng.lognormal(0, 0.5, (20, 1))
        curves[:3, 30:] = np.nan
        test = clusters_against_zero(curves, TIMES_MS, rng, 200)
        one_group.append(bool(test.significant()))
        pointwise.append(bool(test.clusters))
        between = clusters_between_groups(curves[:8], curves[8:], TIMES_MS, rng, 200)
        two_groups.append(bool(between.significant()))
    assert 0.03 < np.mean(one_group) < 0.07
    assert 0.03 < np.mean(two_groups) < 0.07
    assert np.mean(pointwise) > 0.3


def test_missing_values_are_left_out_of_each_time():
    curves = with_two_effects(np.random.default_rng(4), 10)
    curves[0], curves[1:4, 20:], curves[2:, -1] = np.nan, np.nan, np.nan
    test = clusters_against_zero(curves, TIMES_MS, np.random.default_rng(0))
    assert test.participants == 9
    assert test.t[:-1] == pytest.approx(stats.ttest_1samp(curves[:, :-1], 0, nan_policy="omit")[0])
    assert test.t[-1] == 0


@pytest.mark.parametrize("people", range(clusters.FEWEST_PEOPLE + 1))
def test_the_fewest_people_are_the_fewest_who_can_show_anything(people):
    test = clusters_against_zero(np.ones((people, 40)), TIMES_MS, np.random.default_rng(0))
    assert bool(test.significant()) == (people == clusters.FEWEST_PEOPLE)


def test_flat_curves_have_no_cluster_and_batches_change_nothing(monkeypatch):
    def run(curves):
        return clusters_against_zero(curves, TIMES_MS, np.random.default_rng(0))

    assert run(np.zeros((12, 40))).p_value == 1
    curves = with_two_effects(np.random.default_rng(5), 14)
    whole = run(curves).clusters
    monkeypatch.setattr(clusters, "VALUES_PER_BATCH", 4000)
    assert run(curves).clusters == whole
