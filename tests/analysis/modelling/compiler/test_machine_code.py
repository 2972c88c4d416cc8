import numpy as np
import pytest

from gazebias import Model, Parameter
from gazebias.analysis.modelling.compiler import machine_code
from support.bandit_cohorts import awkward_trials, compiled_logits


@pytest.fixture
def fresh_process(monkeypatch, tmp_path):
    """Each call forgets the loaded code, and returns a model's first logit and the kept files."""
    monkeypatch.setenv(machine_code.CACHE_VARIABLE, str(tmp_path / "cache"))

    def logit(factor, name="any"):
        monkeypatch.setattr(machine_code, "_engines", {})
        model = Model(
            name, lambda p, *_: factor * p.x, lambda *_: None, parameters={"x": Parameter(0, 1)}
        )
        logits = compiled_logits(model, awkward_trials(1, 2), np.ones((1, 1, 1)))
        return logits.flat[0], {f: f.stat().st_mtime_ns for f in tmp_path.rglob("*.bin")}

    return logit


def test_a_model_is_kept_by_its_content_and_not_its_name(fresh_process):
    value, files = fresh_process(2)
    assert (value, len(files)) == (2, 1)
    assert fresh_process(2, "renamed") == (2, files)
    value, files = fresh_process(3)
    assert (value, len(files)) == (3, 2)


def test_damaged_code_is_compiled_again(fresh_process):
    [file] = fresh_process(2)[1]
    whole = file.read_bytes()
    file.write_bytes(whole[:-9])
    assert fresh_process(2)[0] == 2
    assert file.read_bytes() == whole


def test_a_model_runs_where_nothing_can_be_kept(fresh_process, tmp_path):
    # Unlike permissions, a file in the way also stops an administrator.
    (tmp_path / "cache").touch()
    assert fresh_process(2) == (2, {})
