import json
import shutil

import pandas as pd
import pytest
import typer
from distributed import LocalCluster
from typer.testing import CliRunner

from gazebias.analysis.study.analyze import analyze
from gazebias.cli import agents, simulations
from gazebias.sessions.errors import GazebiasError

SMALL = "--set bandit.main_trials=24 --set analysis.bandit.min_ess=100 --workers 1"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    for command in (agents.agents, simulations.recover, simulations.power):
        app.command()(command)

    def invoke(line):
        result = CliRunner().invoke(app, f"{line} --out out", catch_exceptions=False)
        assert result.exit_code == 0, result.output
        assert (tmp_path / "out" / "report.html").is_file()
        return json.loads((tmp_path / "out" / "results.json").read_bytes()), result.stderr

    return invoke


def test_agents_follow_the_settings_and_write_the_three_figures(run, tmp_path):
    certain = "--set bandit.start_reward_rates=[1,1,1,1] --set bandit.walk_step_probability=0"
    results, _ = run(f"agents --experiments 100 --seed 3 {SMALL} {certain}")
    for strategy in ("observed", "highest", "average"):
        assert results["agents"][strategy]["late_reward"] == 1
    assert results["agents"]["seed"] == 3
    assert len(list((tmp_path / "out" / "figures").glob("*.svg"))) == 3
    assert pd.read_csv("out/tables/agents_strategies_by_trial.csv")["trial"].max() == 24


@pytest.mark.slow
def test_power_continues_from_the_jobs_in_its_folder(run):
    first, _ = run(f"power bandit --participants 1 --replicates 1 {SMALL}")
    second, progress = run(f"power bandit --participants 2,1 --replicates 1 {SMALL}")
    assert progress.splitlines()[0] == "Fitting simulated studies: 1 of 2"
    before, after = (each["power"]["interaction"]["by_participants"] for each in (first, second))
    assert list(after) == ["1", "2"]
    assert after["1"] == before["1"]


def test_recover_takes_a_single_person_and_model(run):
    results, _ = run(f"recover bandit --participants 1 --replicates 1 --models m1 {SMALL}")
    assert list(results["recovery"]["people"]["m1"]) == ["intercept", "log_tau"]
    assert "confusion" not in results["recovery"]


def test_the_saccade_task_gets_its_own_study(run):
    results, _ = run("power saccade --participants 2 --replicates 1 --workers 1")
    assert list(results["power"]["confirmation"]["by_participants"]) == ["2"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("power bandit --participants ten", "like 10,20,30"),
        ("power bandit --participants 0,5", "from 1 to 1000"),
        ("power bandit --participants 5,100000", "from 1 to 1000"),
        ("recover bandit --models m1,m9", "no model named 'm9'"),
        ("recover saccade --models m1", "Leave it out"),
        ("agents --study nowhere", "study.yaml"),
        ("power bandit --study nowhere", "study.yaml"),
        ("agents --fitted nowhere", "Cannot read"),
        ("agents --fitted out/results.json", "would be replaced"),
    ],
)
def test_a_mistake_names_its_remedy(run, line, message):
    with pytest.raises(GazebiasError, match=message):
        run(line)


@pytest.mark.parametrize("line", ["agents", "power saccade", "recover bandit"])
def test_another_programs_report_is_not_replaced(run, tmp_path, line):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "report.html").write_text("My thesis", encoding="utf-8")
    with pytest.raises(GazebiasError, match="would be lost"):
        run(line)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["report.html"]


def test_a_folder_is_reused_only_by_the_command_that_wrote_it(run, tmp_path):
    recover = f"recover bandit --participants 1 --replicates 1 --models m1 {SMALL}"
    for _ in range(2):
        run(recover)
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    before = [path.read_bytes() for path in files]
    for line in ("recover saccade", "power bandit", "agents"):
        with pytest.raises(GazebiasError, match="report of another gazebias command"):
            run(line)
    with pytest.raises(GazebiasError, match="report of another gazebias command"):
        analyze([tmp_path / "trials.csv"], tmp_path / "out")
    assert [path.read_bytes() for path in files] == before

    for path in files:
        if not path.name.startswith("."):
            path.unlink()
    assert "agents" in run(f"agents --experiments 100 {SMALL}")[0]
    with pytest.raises(GazebiasError, match="report of another gazebias command"):
        run(recover)


MODEL_FILE = """
from gazebias import Model, Parameter, exp, logistic

def choose(p, left, right):
    return exp(p.log_tau) * (left.value - right.value)

def learn(p, left, right):
    for arm in (left, right):
        arm.value += arm.seen * logistic(p.rate) * (arm.reward - arm.value)

parameters = {"rate": Parameter(-1, 1.5), "log_tau": Parameter(1.5, 1)}
mine = Model("mine", choose, learn, state={"value": 0.5}, parameters=parameters)
"""


@pytest.mark.slow
def test_a_cluster_gives_the_same_results_for_a_users_model(run, tmp_path):
    (tmp_path / "mine.py").write_text(MODEL_FILE, encoding="utf-8")
    line = "recover bandit --model-file mine.py --models mine --participants 6 --replicates 2"
    here, _ = run(f"{line} --workers 1")
    assert abs(here["recovery"]["group"]["mine"]["rate"]["bias"]) < 0.5
    shutil.rmtree(tmp_path / "out")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(
        n_workers=2, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
    ) as cluster:
        assert run(f"{line} --cluster {cluster.scheduler_address}")[0] == here
        assert cluster.scheduler.n_tasks > 0


def test_power_takes_a_users_model_as_the_truth(run, tmp_path):
    (tmp_path / "mine.py").write_text(MODEL_FILE, encoding="utf-8")
    results, _ = run(f"power bandit --model-file mine.py --participants 2 --replicates 1 {SMALL}")
    assert results["power"]["interaction"]["true"] == 0
    assert "followed model mine" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
