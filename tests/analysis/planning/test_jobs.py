import pytest

from gazebias.analysis.planning import jobs as jobs_module
from gazebias.analysis.planning.jobs import run_jobs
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
    monkeypatch.setattr(jobs_module, "version", lambda name: "99")
    assert run(tmp_path)[1] == 0


@pytest.mark.parametrize("content", [b"", b'{"numb', b"[1]", b"\x80\x04K\x01."])
def test_a_damaged_job_is_run_again(tmp_path, content):
    results, _ = run(tmp_path)
    next((tmp_path / "jobs").iterdir()).write_bytes(content)
    assert run(tmp_path) == (results, 3)
