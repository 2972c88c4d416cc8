"""What `analyze` makes of our own trial tables after a lab has saved, marked or joined them."""

import json

import pandas as pd
import pytest

from gazebias.analysis.study.analyze import analyze
from gazebias.analysis.study.dataset import Selection
from gazebias.sessions.cohort.register import editing_register
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Study
from support.trial_tables import played
from support.visits import visit

pytestmark = pytest.mark.slow

NEW_COLUMNS = ["participant_text", "feedback_ms", "forced"]


@pytest.fixture
def results(tmp_path):
    def of(*paths, study=None, **selection):
        analyze(paths, tmp_path / "out", study, selection=Selection(**selection), models=[])
        return json.loads((tmp_path / "out/results.json").read_bytes())

    return of


def tables_of(study, task="bandit"):
    return sorted(study.glob(f"data/*/*/{task}-1/trials.csv"))


def from_excel(paths, to, change=lambda table: table):
    """Joined, with IDs as numbers, truths in capitals, a byte-order mark and Windows line ends."""
    table = change(pd.concat(map(pd.read_csv, paths), ignore_index=True))
    text = table.to_csv(index=False, lineterminator="\r\n")
    to.write_bytes(text.replace("True", "TRUE").replace("False", "FALSE").encode("utf-8-sig"))
    return to


def mean_shares(table):
    """Of the feedback period, for each kind of outcome."""
    sides = [
        (table["choice"] == side, table[f"{side}_reward"], table[f"{side}_dwell"])
        for side in ("left", "right")
    ]
    chosen, rewarded, dwell = (
        pd.concat(each, ignore_index=True) for each in zip(*sides, strict=True)
    )
    return dwell.groupby([chosen, rewarded]).mean()


def test_ids_and_source_survive_excel(study, results, tmp_path):
    found = results(from_excel(tables_of(study), tmp_path / "all.csv"))
    assert (found["source"], list(found["bandit"]["inclusion"])) == ("synthetic", ["007", "008"])
    assert found["bandit"] == results(*tables_of(study))["bandit"]
    assert str(tmp_path) not in json.dumps(found)


def test_an_id_that_was_replaced_reaches_no_output(study, results, tmp_path):
    def pseudonymise(table):
        old = "Zq" + table["participant"].astype(str)
        return table.assign(participant="anon" + old.str[2:], participant_text="id:" + old)

    results(from_excel(tables_of(study), tmp_path / "shared.csv", pseudonymise))
    written = [path for path in (tmp_path / "out").rglob("*") if path.suffix in (".csv", ".json")]
    assert "anon7" in (tmp_path / "out/tables/bandit_trials.csv").read_text(encoding="utf-8-sig")
    assert [path.name for path in written if b"Zq7" in path.read_bytes()] == []
    assert "id:Zq" not in (tmp_path / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("dropped", [[], NEW_COLUMNS], ids=["new", "of 0.3.1"])
def test_an_excel_copy_is_not_a_new_person(study, results, tmp_path, dropped):
    copy = from_excel(tables_of(study)[:1], tmp_path / "c.csv", lambda t: t.drop(columns=dropped))
    with pytest.raises(GazebiasError, match="copy"):
        results(*tables_of(study), copy)


@pytest.mark.parametrize("dropped", [[], NEW_COLUMNS], ids=["new", "of 0.3.1"])
def test_an_exclusion_holds_for_a_table_saved_from_excel(own_study, results, dropped):
    with editing_register(own_study, "synthetic") as register:
        register.people["007"].excluded = "asleep"
    for path in tables_of(own_study):
        from_excel([path], path, lambda table: table.drop(columns=dropped))
    assert list(results(*tables_of(own_study))["bandit"]["inclusion"]) == ["008"]


def test_marks_hold_in_a_table_cut_down_to_a_few_columns(study, results, tmp_path):
    def change(table):
        table = table.drop(columns=["format_version", "protocol", "participant_text"])
        return table.assign(excluded=table["participant"] == 7)

    found = results(from_excel(tables_of(study), tmp_path / "few.csv", change))
    assert (found["source"], list(found["bandit"]["inclusion"])) == ("synthetic", ["8"])


def test_joined_and_pooled_protocols_keep_their_own_feedback_times(results, tmp_path):
    sessions = [
        visit(
            tmp_path / "study",
            "bandit",
            f"bandit.feedback_ms={ms}",
            "synthetic.gaze_loss_probability=0",
            participant=f"p{ms}",
            accept_protocol_change=True,
        )
        for ms in (1500, 2000)
    ]
    paths = [session.folder / "trials.csv" for session in sessions]
    rows = [pd.read_csv(path).query("practice == 0") for path in paths]
    protocols = [table["protocol"].iloc[0] for table in rows]
    joined = from_excel(paths, tmp_path / "joined.csv")
    everyone = Study.model_validate({"analysis": {"bandit": {"exclude_non_learners": False}}})
    for inputs in ([joined], [session.folder for session in sessions]):
        found = results(*inputs, study=everyone, protocols=protocols)
        people = pd.read_csv(tmp_path / "out/tables/bandit_looking_people.csv")
        for ms, table in zip((1500, 2000), rows, strict=True):
            dwell_ms = people.loc[people["participant"] == f"p{ms}", "dwell_ms"].sum()
            assert dwell_ms == pytest.approx(ms * mean_shares(table).sum(), rel=1e-3)
            assert dwell_ms > 0
        assert "assumed" not in " ".join(found["notes"])


def test_a_saccade_table_is_fitted_with_its_own_match_probability(study, results, tmp_path):
    assert set(pd.read_csv(tables_of(study, "saccade")[0])["match_probability"]) == {0.7}
    joined = from_excel(tables_of(study, "saccade"), tmp_path / "joined.csv")
    other = Study.model_validate({"saccade": {"match_probability": 0.9}})
    assert "match_probability" not in " ".join(results(joined, study=other)["notes"])


def test_the_report_says_what_was_assumed_of_a_foreign_table(results, tmp_path):
    played(1, 24).assign(left_dwell=0.2, right_dwell=0.2).to_csv(tmp_path / "t.csv", index=False)
    told = Study.model_validate({"bandit": {"feedback_ms": 1500}})
    for study, ms in ((None, 3000), (told, 1500)):
        dwell = results(tmp_path / "t.csv", study=study)["bandit"]["dwell_ms"]
        assert dwell["chosen_rewarded"]["mean"] == pytest.approx(0.2 * ms)
        page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
        assert f"bandit.feedback_ms was assumed to be {ms}" in page
