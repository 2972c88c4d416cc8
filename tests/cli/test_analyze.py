import json
import sys

import pytest

from gazebias.cli.main import main
from gazebias.sessions.settings.template import create_study
from support.trial_tables import BANDIT, frame


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    table = frame(BANDIT).assign(practice=1).rename(columns={"participant": "who"})
    table.to_csv(tmp_path / "table.csv", index=False)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gazebias", "analyze", *arguments])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, "".join(capsys.readouterr())

    return run


def test_a_table_is_analysed_with_its_studys_settings_and_its_own_column_names(run, tmp_path):
    create_study(tmp_path)
    options = ("--column", "participant=who", "--models", "M1, m5", "--seed", "9")
    code, said = run("table.csv", *options, "--set", "title=Mine")
    assert code == 0
    assert "report.html" in said
    assert json.loads((tmp_path / "gazebias-report/results.json").read_bytes())["seed"] == 9
    assert b"<h1>Mine</h1>" in (tmp_path / "gazebias-report/report.html").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["table.csv", "--models", "m1,m9"], "no model named 'm9'"),
        (["table.csv", "--column", "who"], "OURS=THEIRS"),
        (["table.csv", "--out", "table.csv"], "is a file"),
        (["nowhere"], "does not exist"),
    ],
)
def test_a_mistake_names_its_cause_and_writes_nothing(run, tmp_path, arguments, message):
    code, said = run(*arguments)
    assert code == 1
    assert message in said
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]


def test_a_folder_with_nothing_to_analyse_is_refused(run, tmp_path):
    (tmp_path / "empty").mkdir()
    code, said = run("empty")
    assert code == 1
    assert "holds no session" in said
    assert not (tmp_path / "gazebias-report").exists()
