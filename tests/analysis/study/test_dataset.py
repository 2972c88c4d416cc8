import re
import shutil

import pandas as pd
import pytest

from gazebias.analysis.study.dataset import Selection, gather
from gazebias.analysis.study.export import export_bids
from gazebias.sessions.cohort.register import editing_register
from gazebias.sessions.design.protocol import protocol_hash
from gazebias.sessions.errors import GazebiasError
from support.studies import stopped_visit
from support.trial_tables import BANDIT
from support.visits import visit


def people(data, task="bandit"):
    return sorted(set(data.trials[task]["participant"]))


def test_a_session_named_twice_is_read_once(own_study, bandit):
    data = gather([own_study, bandit.folder, own_study / "data"], Selection())
    assert len(data.sessions) == 4
    assert len(data.trials["bandit"]) == 16


def test_sources_are_never_pooled(study, tmp_path):
    table = tmp_path / "real.csv"
    table.write_text(BANDIT, encoding="utf-8")
    real = gather([study, table], Selection())
    assert (real.source, people(real), real.sessions) == ("real", ["007", "012"], [])
    assert "--source synthetic" in real.notes[0]
    assert people(gather([study, table], Selection("synthetic"))) == ["007", "008"]
    with pytest.raises(GazebiasError, match="no pilot data"):
        gather([study], Selection("pilot"))


def test_a_sessions_own_table_keeps_its_source(bandit):
    assert gather([bandit.folder / "trials.csv"], Selection()).source == "synthetic"


def test_an_excluded_person_leaves_the_cohort_but_keeps_their_own_report(own_study, bandit):
    with editing_register(own_study, "synthetic") as register:
        register.people["007"].excluded = "fell asleep"
    cohort = gather([own_study], Selection())
    assert people(cohort) == people(cohort, "saccade") == ["008"]
    assert cohort.excluded == {"bandit": {"007"}, "saccade": {"007"}}
    assert cohort.left_out == cohort.notes == ["Participant 007 was excluded, and is left out."]
    alone = gather([bandit.folder], Selection())
    assert (people(alone), alone.excluded) == (["007"], {"bandit": set(), "saccade": set()})
    assert "would be left out" in alone.notes[0]


def test_protocols_are_pooled_only_when_asked(own_study, bandit):
    changed = visit(
        own_study, "bandit", "bandit.feedback_ms=200", participant="9", accept_protocol_change=True
    )
    old, new = protocol_hash(bandit.info), protocol_hash(changed.info)
    with pytest.raises(GazebiasError, match=r"differ in bandit\.feedback_ms.*--protocol"):
        gather([own_study], Selection())
    one = gather([own_study], Selection(protocols=[new]))
    assert people(one) == ["9"]
    assert [s.info.participant for s in one.sessions if s.info.task == "bandit"] == ["9"]
    both = gather([own_study], Selection(protocols=[old, new]))
    assert people(both) == ["007", "008", "9"]
    assert "this report pools" in both.notes[0]


def test_partial_and_empty_sessions_are_named(own_study, bandit, saccade):
    stopped_visit(own_study, "bandit", "009", "outcomes", "synthetic.gaze_loss_probability=0")
    for path in (path for path in saccade.folder.rglob("*.*") if path.name != "session.json"):
        path.unlink()
    data = gather([own_study], Selection())
    assert len(data.sessions) == 4
    assert re.search("visit 1 has no trials.*bandit visit 1 is partial", " ".join(data.notes))
    with pytest.raises(GazebiasError, match="no trials to analyse"):
        gather([saccade.folder], Selection())


def test_a_copy_of_a_session_is_not_counted_as_a_second_one(bandit, tmp_path):
    copy = shutil.copytree(bandit.folder, tmp_path / "copy")
    with pytest.raises(GazebiasError, match="is also in"):
        gather([bandit.folder, copy], Selection())


def test_exported_tables_keep_their_exclusions(own_study, bandit, tmp_path):
    with editing_register(own_study, "synthetic") as register:
        register.people["007"].excluded = "fell asleep"
    export_bids(own_study, tmp_path / "bids")
    tables = sorted((tmp_path / "bids").rglob("*_beh.tsv"))
    cohort = gather(tables, Selection())
    assert people(cohort) == people(cohort, "saccade") == ["008"]
    assert cohort.excluded == {"bandit": {"007"}, "saccade": {"007"}}
    assert "007 was excluded" in cohort.notes[0]
    alone = gather(tables[:1], Selection())
    assert (people(alone), alone.excluded) == (["007"], {"bandit": set(), "saccade": set()})
    assert "would be left out" in alone.notes[0]


def test_another_labs_columns_are_not_taken_for_our_marks(tmp_path):
    path = tmp_path / "theirs.csv"
    path.write_text(BANDIT, encoding="utf-8")
    table = pd.read_csv(path, dtype=str)
    table.assign(source="pilot", protocol=table["participant"]).to_csv(path, index=False)
    data = gather([path], Selection())
    assert (data.source, people(data), data.notes) == ("real", ["007", "012"], [])


def test_an_exclusion_also_holds_for_the_tables_in_the_sessions_folders(own_study):
    with editing_register(own_study, "synthetic") as register:
        register.people["007"].excluded = "fell asleep"
    cohort = gather(sorted(own_study.rglob("trials.csv")), Selection())
    assert people(cohort) == people(cohort, "saccade") == ["008"]


def test_a_protocol_that_no_data_follow_is_refused(bandit):
    own = protocol_hash(bandit.info)
    assert people(gather([bandit.folder], Selection(protocols=[own]))) == ["007"]
    with pytest.raises(GazebiasError, match=f"follow protocol p00000000.*have: {own}"):
        gather([bandit.folder], Selection(protocols=[own, "p00000000"]))
