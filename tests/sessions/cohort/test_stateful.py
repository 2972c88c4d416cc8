"""Our commands and a lab's hand edits, in any order, held to a model of what really happened."""

import contextlib
import json
import os
import re
import shutil
from collections import Counter
from decimal import Decimal
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from gazebias.analysis.study.dataset import Selection, gather
from gazebias.experiments.visit import housekeeping
from gazebias.sessions.errors import GazebiasError
from support.studies import back_up, command, cut_journal, small_study
from support.visits import visit

pytestmark = pytest.mark.slow

# A longer search: GAZEBIAS_STUDY_EXAMPLES=300.
EXAMPLES = int(os.environ.get("GAZEBIAS_STUDY_EXAMPLES", "8"))
picks = st.integers(0, 999)
PLACES = st.sampled_from(
    ["{who}/{name} - Copy", "{who} (conflict)/{name}", "{who}/{name}/{name}", "sub-007/bandit-2"]
)
FILES = st.sampled_from(["session.json", "checksums.json", "trials.csv", "samples/00002.parquet"])
# The fee, and a bonus for each of six trials.
MOST_PAY = Decimal("10.13")
REMEDY = re.compile(
    r"`gazebias|--\w|\b([Mm]ove|[Cc]opy|Restore|Delete|Put|Use|Choose|Keep|Run|Type|Theirs are)\b"
)


def session_id(folder):
    with contextlib.suppress(OSError):
        return json.loads((folder / "session.json").read_bytes())["id"]


def recorded(home):
    """Each trial's line, and each file of samples, with the session that it belongs to."""
    found = set()
    for journal in home.rglob("journal.jsonl"):
        lines = journal.read_bytes().split(b"\n")[:-1]
        parts = [
            line for line in lines if b'"type":"choice"' in line or b'"type":"episode"' in line
        ]
        parts += [path.read_bytes() for path in journal.parent.glob("samples/*.parquet")]
        found |= {(session_id(journal.parent), hash(part)) for part in parts}
    return found


def table_rows(home):
    rows = Counter()
    for table in home.rglob("*trials.csv"):
        rows |= Counter({session_id(table.parent): table.read_bytes().count(b"\n")})
    return rows


def pick(items, number):
    items = sorted(items)
    return items[number % len(items)] if items else None


class Lab(RuleBasedStateMachine):
    """People are numbered, since their IDs change."""

    def __init__(self, folders):
        super().__init__()
        self.study = small_study(folders)
        self.backup = back_up(self.study)
        self.second = shutil.copytree(self.study, self.study.parent / "second")
        (self.second / "rig.yaml").write_text("", encoding="utf-8")
        self.home, self.numbers = self.study / "data/synthetic", count(2)
        self.ids, self.owners, self.paid = {0: "007", 1: "0_07"}, {}, Counter()
        self.excluded, self.withdrawn, self.saved = set(), set(), []
        self.learn_owners()
        self.save_a_copy()

    def learn_owners(self):
        numbers = {code: number for number, code in self.ids.items()}
        for path in self.study.parent.glob("s*/data/synthetic/*/*/session.json"):
            info = json.loads(path.read_bytes())
            self.owners.setdefault(info["id"], numbers.get(info["participant"]))

    def attempt(self, action, may_delete=None):
        """What it returned, or None if it refused. Either way nothing may be lost."""
        homes = (self.study, self.backup)
        before, result = [(recorded(home), table_rows(home)) for home in homes], None
        try:
            result = action()
        except GazebiasError as error:
            assert REMEDY.search(str(error)), error
        self.learn_owners()
        gone = {*self.withdrawn, may_delete}
        kept = {id_ for id_, number in self.owners.items() if number not in gone}
        for home, (parts, rows) in zip(homes, before, strict=True):
            now = {part for _, part in recorded(home)}
            assert {part for id_, part in parts if id_ in kept} <= now
            assert not kept.intersection(rows - table_rows(home))
        return result

    def command(self, number, *words, may_delete=None):
        words = (*words, "--participant", self.ids[number])
        return self.attempt(lambda: command(self.study, *words), may_delete)

    def person(self, number):
        return pick(self.ids, number)

    def session(self, number):
        return pick((path.parent for path in self.home.rglob("journal.jsonl")), number)

    @rule(who=picks, resume=st.booleans(), is_new=st.booleans())
    def run(self, who, resume, is_new):
        number = self.person(who)
        if is_new and not resume:
            number = next(self.numbers)
            self.ids[number] = f"n{number}"
        if number not in self.withdrawn:
            options = {"participant": self.ids[number], "resume": resume}
            self.attempt(lambda: visit(self.study, "bandit", "backup_folder=../drive", **options))

    @rule(who=picks)
    def pay(self, who):
        number = self.person(who)
        for name, amount in re.findall(
            r"(\S+): GBP (\S+) paid now", self.command(number, "pay") or ""
        ):
            self.paid[number, name] += Decimal(amount)

    @rule(who=picks)
    def exclude_or_undo(self, who):
        number = self.person(who)
        if self.command(number, "exclude", "--undo" if number in self.excluded else "--reason=x"):
            self.excluded ^= {number}

    @rule(who=picks)
    def withdraw(self, who):
        number = self.person(who)
        if self.command(number, "withdraw", "--yes", may_delete=number):
            self.withdrawn.add(number)
            left = {id_ for home in (self.study, self.backup) for id_, _ in recorded(home)}
            assert number not in {self.owners.get(id_) for id_ in left}

    @rule(who=picks)
    def discard(self, who):
        self.command(self.person(who), "discard", "bandit", "--yes")

    @rule(who=picks)
    def rename(self, who):
        number, code = self.person(who), f"r{next(self.numbers)}"
        if self.command(number, "rename", "--to", code, "--yes"):
            self.ids[number] = code

    @rule()
    def merge(self):
        number = next(self.numbers)
        self.ids[number] = f"m{number}"
        visit(self.second, "bandit", participant=self.ids[number])
        self.attempt(lambda: command(self.study, "merge", self.second, "--yes"))

    @rule(which=picks, place=PLACES, keep=st.booleans())
    def copy_or_move_a_session(self, which, place, keep):
        if folder := self.session(which):
            target = self.home / place.format(who=folder.parent.name, name=folder.name)
            if not target.exists():
                held = shutil.copytree(folder, self.study.parent / f"held-{next(self.numbers)}")
                if not keep:
                    shutil.rmtree(folder)
                shutil.copytree(held, target)

    @rule(which=picks)
    def rename_a_folder(self, which):
        if folder := pick(self.home.glob("sub-*"), which):
            folder.rename(self.home / f"sub-h{next(self.numbers)}")

    @rule(which=picks, name=st.none() | FILES)
    def delete(self, which, name):
        if folder := self.session(which):
            (folder / name).unlink(missing_ok=True) if name else shutil.rmtree(folder)

    @rule(which=picks, share=st.floats(0, 0.99))
    def cut(self, which, share):
        if folder := self.session(which):
            cut_journal(folder, share)

    @rule()
    def delete_the_register(self):
        (self.home / "participants.json").unlink(missing_ok=True)

    @rule()
    def save_a_copy(self):
        self.saved.append(shutil.copytree(self.home, self.study.parent / f"old-{len(self.saved)}"))

    @rule(when=picks, which=picks, pattern=st.sampled_from(["participants.json", "sub-*/*", "."]))
    def restore(self, when, which, pattern):
        saved = pick(self.saved, when)
        if old := saved if pattern == "." else pick(saved.glob(pattern), which):
            target = self.home / old.relative_to(saved)
            shutil.rmtree(target, ignore_errors=True)
            shutil.copytree(old, target) if old.is_dir() else shutil.copy(old, target)

    @invariant()
    def nobody_is_paid_twice(self):
        assert all(amount <= MOST_PAY for amount in self.paid.values())

    @invariant()
    def each_person_counts_once_and_only_if_they_should(self):
        try:
            data = gather([self.study], Selection())
        except GazebiasError as error:
            assert REMEDY.search(str(error)) or "excluded" in str(error), error
            return
        used = [(self.owners[s.info.id], s.info.task, s.info.visit) for s in data.sessions]
        assert len(set(used)) == len(used)
        assert not {number for number, *_ in used} & (self.excluded | self.withdrawn)
        assert all(s.info.participant == self.ids[self.owners[s.info.id]] for s in data.sessions)


def test_no_order_of_commands_and_hand_edits_loses_doubles_or_revives_anything(tmp_path_factory):
    search = settings(
        max_examples=EXAMPLES,
        stateful_step_count=20,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    small_study(tmp_path_factory)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(housekeeping, "write_quality_page", lambda *_: None)
        run_state_machine_as_test(lambda: Lab(tmp_path_factory), settings=search)
