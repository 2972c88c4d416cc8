"""What labs do to folders by hand, and what each command then makes of it."""

import json
import shutil
import sys
from datetime import date
from decimal import Decimal

import pytest
from typer.testing import CliRunner

from gazebias.analysis.study.analyze import analyze
from gazebias.analysis.study.dataset import Selection, gather
from gazebias.analysis.study.export import export_bids
from gazebias.cli.main import app
from gazebias.sessions.cohort.audit import audit_study
from gazebias.sessions.cohort.register import read_register, stored_register
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_session
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.storage.checksums import checksum_of, take_checksums, write_checksums
from support.studies import (
    NOTE,
    as_before_mirrors,
    back_up,
    command,
    contents,
    cut_journal,
    damage,
    folder_of,
    set_backup_folder,
    small_study,
    tidy,
    traces,
)
from support.visits import visit

EXCLUDE = ("exclude", "--participant", "0_07", "--reason", "migraine")
WITHDRAW = ("withdraw", "--participant", "0_07", "--yes")
PAY = ("pay", "--participant", "007")
DATA_SUFFIXES = (".json", ".jsonl", ".csv", ".html", ".parquet")
ALL = ["007 bandit", "007 saccade", "0_07 bandit"]


@pytest.fixture
def study(tmp_path_factory):
    return small_study(tmp_path_factory)


def analysed(*paths):
    trials = gather(paths, Selection()).trials
    return sorted({f"{who} {task}" for task in trials for who in trials[task]["participant"]})


def left_out(*paths):
    return " ".join(gather(paths, Selection()).left_out)


def problems(study):
    return " ".join(audit_study(study, verify=True).problems)


def register_of(study):
    return study / "data/synthetic/participants.json"


@pytest.mark.slow
@pytest.mark.parametrize("levels_up", [0, 1])
def test_a_false_start_that_was_deleted_does_not_spoil_the_session_after_it(study, levels_up):
    backup, folder = back_up(study), folder_of(study, "0_07")
    false_start = (folder / "journal.jsonl").read_bytes()
    shutil.rmtree([folder, folder.parent][levels_up])
    assert "bandit-1 of participant 0_07 is in the register, but not" in left_out(study)
    visit(study, "bandit", "backup_folder=../drive", participant="0_07")
    assert problems(study) == ""
    assert contents(folder_of(backup, "0_07")) == contents(folder)
    (kept,) = backup.glob("data/discarded/*/*/*/journal.jsonl")
    assert kept.read_bytes() == false_start


@pytest.mark.slow
def test_a_session_that_once_inherited_a_false_starts_checksums_is_not_to_be_replaced(study):
    backup, folder = back_up(study), folder_of(study, "0_07")
    shutil.rmtree(folder)
    set_backup_folder(study, "../absent")
    with pytest.raises(GazebiasError, match="absent"):
        visit(study, "bandit", participant="0_07")
    set_backup_folder(study, "../drive")
    shutil.copy(folder_of(backup, "0_07") / "checksums.json", folder)
    assert "Keep its files, delete its checksums.json" in problems(study)
    (folder / "checksums.json").unlink()
    visit(study, "bandit", participant="0_07", resume=True)
    assert problems(study) == ""


@pytest.mark.slow
@pytest.mark.parametrize("share", [0, 0.5, 0.999])
@pytest.mark.parametrize("lost", [[], ["checksums.json"], ["checksums.json", "payment.json"]])
def test_a_journal_that_was_cut_short_is_neither_resumed_nor_paid(study, share, lost):
    folder = folder_of(study)
    cut_journal(folder, share if "payment.json" not in lost else share / 2)
    for name in lost:
        (folder / name).unlink()
    before = contents(study)
    with pytest.raises(GazebiasError, match=r"journal\.jsonl"):
        visit(study, "bandit", resume=True)
    with pytest.raises(GazebiasError, match=r"journal\.jsonl"):
        command(study, *PAY)
    assert contents(study) == before
    assert analysed(study) == ALL[1:]
    assert "GBP 10.50 paid now" in command(study, *PAY, "--session=bandit-1", "--amount=10.5")
    assert visit(study, "saccade", visit=2).is_finished


def test_rows_added_in_a_spreadsheet_are_no_sign_of_a_cut_journal(study):
    table = folder_of(study, "0_07") / "trials.csv"
    lines = table.read_bytes().splitlines()
    table.write_bytes(b"\r\n".join([*lines, lines[-1], b"Total,4,2", b",,,"]))
    assert visit(study, "bandit", participant="0_07", resume=True).is_finished


@pytest.mark.slow
def test_an_older_version_of_a_session_is_not_continued_if_the_backup_has_more(study):
    backup, folder = back_up(study), folder_of(study, "0_07")
    older = shutil.copytree(folder, study.parent / "older")
    visit(study, "bandit", participant="0_07", resume=True)
    shutil.rmtree(folder)
    older.rename(folder)
    with pytest.raises(GazebiasError, match="holds more of the same session"):
        visit(study, "bandit", participant="0_07", resume=True)
    tidy(study)
    assert read_session(folder_of(backup, "0_07")).is_finished


def test_a_conflicted_journal_that_holds_more_is_named(study):
    folder = folder_of(study, "0_07")
    older = contents(folder)
    visit(study, "bandit", participant="0_07", resume=True)
    (folder / "journal.jsonl").rename(folder / "journal (conflicted copy).jsonl")
    for name, content in older.items():
        (folder / name).write_bytes(content)
    assert "(conflicted copy).jsonl holds more" in problems(study)


def test_tables_that_hold_more_than_the_samples_now_do_are_kept(study):
    folder = folder_of(study)
    before = (folder / "gaze_events.csv").read_bytes()
    for name in ("samples/00003.parquet", "checksums.json"):
        (folder / name).unlink()
    with pytest.raises(GazebiasError, match=r"gaze_events\.csv may hold more"):
        visit(study, "bandit", resume=True)
    assert (folder / "gaze_events.csv").read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize("place", ["data-copy", "../elsewhere/copy", "../synthetic"])
def test_an_exclusion_holds_in_a_copy_of_the_data(study, place):
    command(study, *EXCLUDE)
    copy = shutil.copytree(study / "data", study / place)
    assert analysed(copy) == analysed(copy / "synthetic") == ALL[:2]
    assert analysed(*copy.glob("*/*/*/trials.csv")) == ALL[:2]
    assert "0_07 was excluded" in left_out(copy)


@pytest.mark.parametrize("is_old", [False, True])
def test_a_copy_in_the_study_learns_of_a_later_exclusion(study, is_old):
    copy = shutil.copytree(study / "data", study / "data-monday")
    table = shutil.copy(folder_of(study, "0_07") / "trials.csv", study / "theirs.csv")
    command(study, *EXCLUDE)
    if is_old:
        copy = shutil.move(copy, study / "monday/data")
        as_before_mirrors(study)
        as_before_mirrors(study / "monday")
    assert analysed(copy) == analysed(table, folder_of(study).parent) == ALL[:2]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows lets only administrators link")
def test_linked_data_is_the_studys_own(study):
    (study / "data").symlink_to((study / "data").rename(study.parent / "on-server"))
    (study / "data/synthetic/loop").symlink_to(study / "data")
    command(study, *EXCLUDE)
    assert analysed(study) == analysed(study / "data") == ALL[:2]
    command(study, *WITHDRAW)
    assert not traces(study.parent / "on-server", "0_07")


def test_sessions_outside_any_study_are_used_with_a_note(study):
    for who in ("007", "0_07"):
        shutil.copytree(folder_of(study, who), study.parent / "loose" / who)
    assert "whether they were excluded or withdrew is unknown" in left_out(study.parent / "loose")


def test_an_exclusion_outlives_its_register(study):
    command(study, *EXCLUDE)
    register_of(study).unlink()
    assert analysed(study) == ALL[:2]
    assert "register was missing" in left_out(study)
    register_of(study).write_text('{"people": {}}')
    with pytest.raises(GazebiasError, match="not this study's"):
        analysed(study)
    register_of(study).with_name("participants.mirror.json").unlink()
    with pytest.raises(GazebiasError, match="does not list it"):
        analysed(study)
    register_of(study).unlink()
    for attempt in (
        analysed,
        lambda s: export_bids(s, s.parent / "bids"),
        lambda s: command(s, *PAY),
    ):
        with pytest.raises(GazebiasError, match="is missing, so exclusions and payments are"):
            attempt(study)


@pytest.mark.slow
def test_nothing_for_sharing_holds_a_reason_a_note_a_date_or_a_path(study):
    visit(study, "bandit", participant="3")
    command(study, "exclude", "--participant", "3", "--reason", "migraine")
    today = date.today().isoformat()
    shutil.copytree(folder_of(study), folder_of(study, session=f"bandit-1 (conflict {today})"))
    damage(folder_of(study, session="saccade-1") / "journal.jsonl")
    damage(folder_of(study) / "samples/00003.parquet")
    out = study.parent / "out"
    report = analyze([study], out / "report", models=["m5"])
    export_bids(study, out / "bids")
    for name, content in contents(out).items():
        private = ("migraine", NOTE, today, study.parent.name + "/", study.parent.name + "\\")
        assert not [word for word in private if word.encode() in content], name
    top = report.read_text(encoding="utf-8").partition("<main>")[0]
    for words in (
        "3 was excluded",
        "A second copy",
        "saccade visit 1 has been changed",
        "1 changed",
    ):
        assert words in top


@pytest.mark.slow
@pytest.mark.parametrize(
    "place",
    [
        "data/synthetic/sub-0_07 (conflicted copy)/bandit-1",
        "data/synthetic/sub-0_07/bandit-1/bandit-1",
        "data/synthetic/sub-007/bandit-1/samples/stray",
        "data/synthetic/sub-007/bandit-2",
        "data/pilot/sub-9/bandit-1",
        "old stuff/monday",
    ],
)
def test_a_withdrawal_finds_every_copy(study, place):
    backup = back_up(study)
    others, original = contents(folder_of(study).parent), study.parent / "original"
    shutil.copytree(folder_of(study, "0_07"), original)
    for home in (study, backup):
        shutil.copytree(original, home / place)
        shutil.copy(register_of(home), register_of(home).with_stem("participants (conflict)"))
    original.rename(away := study.parent.parent / f"{study.parent.name}-away")
    command(study, *WITHDRAW)
    assert not traces(study.parent, "0_07")
    assert contents(folder_of(study).parent) == others
    shutil.copytree(away, folder_of(study, "0_07"))
    assert analysed(study) == ALL[:2]
    assert "belongs to someone who withdrew" in problems(study)


def test_a_withdrawal_spares_another_persons_session_in_their_folder(study):
    stray = folder_of(study).rename(folder_of(study, "0_07") / "stray")
    with pytest.raises(GazebiasError, match="someone else's session"):
        command(study, *WITHDRAW)
    stray = stray.rename(folder_of(study, "0_07", "stray"))
    command(study, *WITHDRAW)
    assert list(stray.parent.iterdir()) == [stray]
    assert read_session(stray).is_finished


def test_a_withdrawal_takes_no_namesake_and_none_of_the_labs_other_data(study):
    shutil.copytree(study / "data", study / "data-monday")
    visit(study.parent / "earlier", "bandit", participant="0_07")
    shutil.copytree(study.parent / "earlier/data", study / "earlier-study")
    (study / "mri/sub-0_07").mkdir(parents=True)
    before = contents(study / "earlier-study")
    assert str(study.resolve() / "earlier-study") in command(study, *WITHDRAW)
    assert contents(study / "earlier-study") == before
    assert (study / "mri/sub-0_07").is_dir()
    assert not traces(study / "data-monday", "0_07")


def test_a_lost_session_is_run_again_only_by_name_if_they_have_had_a_later_one(study):
    first = read_session(folder_of(study)).info.cell.first_task
    shutil.rmtree(folder_of(study, session=f"{first}-1"))
    with pytest.raises(GazebiasError, match=f"is gone.*gazebias run {first}"):
        visit(study, None)
    assert visit(study, first).is_finished


@pytest.mark.slow
@pytest.mark.parametrize("has_own_backup", [False, True])
def test_a_withdrawal_reaches_the_backup_from_before_the_study_was_copied(study, has_own_backup):
    backup, copy = back_up(study), shutil.copytree(study, study.parent / "copy")
    if has_own_backup:
        (study.parent / "new-drive").mkdir()
        set_backup_folder(copy, "../new-drive")
        tidy(copy)
    assert f"the copy in {study.resolve()}, which still has their ID" in command(copy, *WITHDRAW)
    assert not [path for folder in (copy, backup) for path in traces(folder, "0_07")]
    assert analysed(study) == ALL


@pytest.mark.slow
def test_a_folder_that_was_renamed_is_named_and_rename_completes_it(study):
    folder_of(study, "0_07").parent.rename(folder_of(study, "008").parent)
    assert "gazebias rename --participant 0_07" in problems(study)
    assert analysed(study) == ALL[:2]
    for who in ("0_07", "008"):
        with pytest.raises(GazebiasError, match="gazebias rename"):
            visit(study, "saccade", participant=who)
        with pytest.raises(GazebiasError, match="gazebias rename"):
            command(study, "pay", "--participant", who)
    with pytest.raises(GazebiasError, match="gazebias rename"):
        command(study, "exclude", "--participant", "008", "--reason", "x")
    command(study, "rename", "--participant", "0_07", "--to", "008", "--yes")
    assert (problems(study), analysed(study)) == ("", [*ALL[:2], "008 bandit"])


@pytest.mark.slow
@pytest.mark.parametrize("place", ["sub-007/bandit-1 - Copy", "sub-007/bandit-2", "sub-8/bandit-1"])
def test_a_copied_session_counts_and_is_paid_once(study, place):
    shutil.copytree(folder_of(study), study / "data/synthetic" / place)
    assert "is a copy of" in problems(study)
    assert analysed(study) == ALL
    assert len(gather([study], Selection()).trials["bandit"].query("participant == '007'")) == 8
    assert "is a copy of" in command(study, *PAY)
    assert list(read_register(study, "synthetic").people["007"].paid) == ["bandit-1", "saccade-1"]
    assert "Sessions: 2 done, 1 partial" in command(study, "status")


def test_the_copy_that_holds_more_is_the_one_to_keep(study):
    folder = folder_of(study)
    copy = shutil.copytree(folder, folder.with_name("copy"))
    cut_journal(folder)
    text = problems(study)
    assert f"{folder.resolve()} is a copy of {copy.resolve()}, and holds no more" in text
    assert f"Move it to {folder.resolve()}" in text
    assert analysed(study) == ALL[1:]


@pytest.mark.slow
@pytest.mark.parametrize("harm", ["altered", "added to", "without session.json"])
def test_a_damaged_session_is_left_out_and_named_and_blocks_no_other(study, harm):
    journal = folder_of(study) / "journal.jsonl"
    lines = journal.read_bytes().splitlines(keepends=True)
    if harm == "altered":
        journal.write_bytes(b"".join(lines).replace(b'"side":"left"', b'"side":"right"', 1))
    elif harm == "added to":
        journal.write_bytes(b"".join([*lines, next(x for x in lines if b'"type":"choice"' in x)]))
    else:
        journal.with_name("session.json").unlink()
    told = []
    assert "participant 007" in gather([study], Selection(), tell=told.append).left_out[0]
    assert str(journal.parent.resolve()) in told[0]
    assert analysed(study) == ALL[1:]
    assert "left out" in export_bids(study, study.parent / "bids")[0]
    assert len(list((study.parent / "bids").rglob("*_beh.tsv"))) == 2


@pytest.mark.slow
@pytest.mark.parametrize("witness", ["mirror", "backup"])
def test_an_older_register_undoes_nothing(study, witness):
    older = register_of(study).read_bytes()
    backup = study if witness == "mirror" else back_up(study)
    command(study, *EXCLUDE)
    command(study, *PAY)
    if witness != "mirror":
        register_of(study).with_name("participants.mirror.json").unlink()
    register_of(study).write_bytes(older)
    assert "lacks changes" in problems(study)
    assert analysed(study) == ALL[:2]
    assert "paid now" not in command(study, *PAY)
    for home in (study, backup):
        people = stored_register(register_of(home).parent).people
        assert (people["0_07"].excluded, people["007"].paid["saccade-1"]) == ("migraine", 10)
    assert problems(study) == ""


def test_an_older_register_does_not_bring_back_what_was_undone(study):
    command(study, *EXCLUDE)
    command(study, *PAY)
    older = register_of(study).read_bytes()
    command(study, *EXCLUDE[:3], "--undo")
    command(study, *PAY, "--session=saccade-1", "--amount=4")
    register_of(study).write_bytes(older)
    assert analysed(study) == ALL
    assert read_register(study, "synthetic").people["007"].paid["saccade-1"] == Decimal(4)


@pytest.mark.slow
@pytest.mark.parametrize("was_checksummed", [False, True])
@pytest.mark.parametrize("content", [b"", bytes(4096)], ids=["empty", "zeros"])
def test_a_sample_file_that_a_crash_left_empty_stops_nothing(study, content, was_checksummed):
    folder, name = folder_of(study), "samples/00003.parquet"
    (folder / name).write_bytes(content)
    checksums = take_checksums(folder, {}).checksums
    assert name not in checksums
    write_checksums(folder, checksums | ({name: checksum_of(content)} if was_checksummed else {}))
    assert "no gaze samples for 1 of its episodes" in command(study, "status", "--verify")
    assert "no samples for 1 of its" in export_bids(study, study.parent / "bids")[0]
    assert "1 interrupted or without samples" in command(study, "replay")


def test_what_file_managers_leave_is_no_part_of_a_session(study):
    folder = folder_of(study)
    for name in ("Thumbs.db", "samples/desktop.ini", ".DS_Store"):
        (folder / name).write_bytes(b"junk")
    tidy(study)
    listed = json.loads((folder / "checksums.json").read_bytes())
    assert not [name for name in listed["files"] if not name.endswith(DATA_SUFFIXES)]
    listed["files"]["Thumbs.db"] = [1, "as 0.3.1 listed it"]
    (folder / "checksums.json").write_text(json.dumps(listed))
    assert problems(study) == ""


def test_init_draws_a_seed_unless_it_is_given_one(tmp_path):
    options = {"a": [], "b": [], "c": ["--seed=5"], "d": ["--set=seed=5"]}
    for name, words in options.items():
        CliRunner().invoke(app, ["init", str(tmp_path / name), *words], catch_exceptions=False)
    a, b, c, d = (load_settings(tmp_path / name)[0].seed for name in options)
    assert (a != b, c, d) == (True, 5, 5)
