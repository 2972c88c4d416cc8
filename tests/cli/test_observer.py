import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from gazebias.cli.observer import observer
from gazebias.sessions.errors import GazebiasError


@pytest.fixture(autouse=True)
def _no_study_here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(out, *options):
    app = typer.Typer()
    app.command()(observer)
    arguments = ["--out", str(out), *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.slow
def test_writes_the_map_and_the_special_cases(tmp_path):
    assert run(tmp_path, "--size", "3", "--trials", "10000").exit_code == 0
    grid = pd.read_csv(tmp_path / "tables" / "observer_grid.csv")
    assert list(grid) == ["sigma_periphery", "n_sensory", "n_cognitive", "accuracy", "confirmatory"]
    assert list(grid["n_cognitive"]) == [1, 10, 100] * 3
    assert set(grid["n_sensory"]) == {100}
    assert list(grid["sigma_periphery"].unique()) == pytest.approx([0.1, 0.5**0.5, 5])
    cases = pd.read_csv(tmp_path / "tables" / "observer_cases.csv")
    sharpest = cases.groupby("case")["confirmatory"].first()
    assert sharpest["reversed"] < 0.3 < 0.7 < sharpest["few cognitive samples"]
    even = sharpest[["exact", "equal, one", "equal, many"]]
    assert list(even) == pytest.approx([0.5] * 3, abs=0.02)
    assert (tmp_path / "report.html").exists()


def test_impossible_requests_are_refused(tmp_path):
    with pytest.raises(GazebiasError, match="Lower --size or --trials"):
        run(tmp_path, "--size", "100", "--trials", "10000000")
    with pytest.raises(GazebiasError, match="There is no study"):
        run(tmp_path, "--study", "mistyped")
    assert run(tmp_path, "--sigma-fovea", "nan").exit_code == 2
