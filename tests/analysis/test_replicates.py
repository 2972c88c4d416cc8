import pandas as pd
import pytest

from gazebias.analysis import replicate_blocks, replicates
from gazebias.analysis.replicates import run_jobs
from gazebias.sessions.bandit.settings import BanditSettings
from support.jobs import draw_number


def run(out, count=4, seed=1, trials=24, workers=1, stop_at=None):
    """The results, and how many of them were there at the start."""
    reported = []

    def progress(label, done, total):
        reported.append(done)
        if done == stop_at:
            raise KeyboardInterrupt

    jobs = [{"replicate": number} for number in range(count)]
    shared = {"task": BanditSettings(main_trials=trials)}
    results = run_jobs(
        draw_number, jobs, shared, seed, out, label="Jobs", workers=workers, progress=progress
    )
    assert reported == list(range(reported[0], count + 1))
    return results, reported[0]


def test_results_are_in_order_and_the_same_for_any_number_of_workers():
    results, _ = run(None)
    assert [result["replicate"] for result in results] == [0, 1, 2, 3]
    assert len({result["number"] for result in results}) == 4
    assert run(None, workers=2)[0] == results


@pytest.mark.filterwarnings("ignore:.*tasks.*")
def test_an_interrupted_run_continues_to_the_same_results(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, stop_at=2)
    assert run(tmp_path) == (run(None)[0], 2)
    assert run(tmp_path) == (run(None)[0], 4)


def test_a_larger_study_reuses_a_smaller_one(tmp_path):
    run(tmp_path)
    assert run(tmp_path, count=6) == (run(None, count=6)[0], 4)


def test_jobs_of_another_seed_setting_or_version_are_not_reused(tmp_path, monkeypatch):
    run(tmp_path)
    assert run(tmp_path, seed=2)[1] == 0
    assert run(tmp_path, trials=36)[1] == 0
    monkeypatch.setattr(replicates, "version", lambda name: "99")
    assert run(tmp_path)[1] == 0


@pytest.mark.parametrize("content", [b"", b'{"numb', b"[1]", b"\x80\x04K\x01."])
def test_a_damaged_job_is_run_again(tmp_path, content):
    results, _ = run(tmp_path)
    next((tmp_path / "jobs").iterdir()).write_bytes(content)
    assert run(tmp_path) == (results, 3)


def test_recovery_table_by_hand():
    pairs = pd.DataFrame({"parameter": "a", "true": [1.0, 2, 3, 4], "fitted": [2.0, 3, 4, 5]})
    pairs = pairs.assign(lower=[0, 1, 2, 4.5], upper=6)
    row = replicate_blocks.recovery_table(pairs).iloc[0]
    assert row[1:].tolist() == pytest.approx([4, 1, 1, 1, 0.75])


def test_confusion_and_inversion_by_hand():
    outcomes = pd.DataFrame({"true": list("aabb"), "selected": list("aaab")})
    table = replicate_blocks.confusion_table(outcomes, ["a", "b"])
    assert table["share_of_true"].tolist() == [1, 0, 0.5, 0.5]
    assert table["share_of_selected"].tolist() == pytest.approx([2 / 3, 0, 1 / 3, 1])


def test_power_has_wilsons_interval_and_a_lucky_small_size_is_not_sufficient():
    detections = {5: 9, 10: 7, 20: 8, 40: 10}
    outcomes = pd.DataFrame(
        {"test": "t", "participants": size, "detected": replicate < found}
        for size, found in detections.items()
        for replicate in range(10)
    )
    table = replicate_blocks.power_table(outcomes)
    assert table.loc[2, ["power", "lower", "upper"]].tolist() == pytest.approx(
        [0.8, 0.4902, 0.9433], abs=1e-4
    )
    assert replicate_blocks.smallest_sufficient(table, "t") == 20
    assert replicate_blocks.smallest_sufficient(table[:2], "t") is None
