"""Two computers share a backup drive and give out the same IDs, in any order of commands.

Nobody edits a folder here, so a model can say what each command must do. A refusal that the model
does not expect fails the test, and so does a sound study that does not verify.
"""

import copy
import os
import re
from dataclasses import dataclass, field
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from gazebias.sessions.cohort.audit import audit_study
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.identity import identities_within
from support.computers import live_sessions, two_computers
from support.studies import as_before_mirrors, contents, skip_derived_files, tidy
from support.visits import SHORT, visit

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("GAZEBIAS_STUDY_EXAMPLES", "4"))
BRIEF = ("bandit.practice_trials=0", "bandit.main_trials=1")
IDS = ["a1", "b2", "c3", "d4"]
rooms, picks = st.sampled_from([0, 1]), st.integers(0, 11)


@dataclass
class Known:
    """What one computer should know of a person. The person's number never changes."""

    number: int
    session: str | None = None
    discarded: set = field(default_factory=set)
    is_excluded: bool = False
    decided_at: int = 0
    is_paid: bool = False


class TwoRooms(RuleBasedStateMachine):
    def __init__(self, folders):
        super().__init__()
        self.study, self.clock = folders.mktemp("lab") / "study", count(1)

    @initialize(same_path=st.sampled_from([True, True, False]), is_old=st.booleans())
    def copy_the_study(self, same_path, is_old):
        session = visit(self.study, "bandit", *BRIEF, participant="a1").info.id
        self.computers = two_computers(self.study, same_path, ("a1", "bandit-1"), SHORT + BRIEF)
        if not same_path:
            # A copy beside its original begins a backup of its own.
            tidy(self.computers[1].folder, "a1")
        if is_old:
            for folder in (*(pc.folder for pc in self.computers), *self.drive.iterdir()):
                as_before_mirrors(folder)
        self.people = [{"a1": Known(0, session)} for _ in self.computers]
        self.withdrawn = [set(), set()]
        # For each room, the people about whom the other has decided something.
        self.decided_elsewhere = [set(), set()]

    @property
    def drive(self):
        return self.computers[0].drive

    def pick(self, room, number):
        codes = sorted(self.people[room])
        return codes[number % len(codes)] if codes else None

    def attempt(self, room, code, action):
        """Only what the other room decided about this very person may stand in the way."""
        number = self.people[room][code].number
        try:
            result = action()
        except GazebiasError as error:
            assert number in self.decided_elsewhere[room], error
            assert "another copy of this study" in str(error), error
            return None
        self.decided_elsewhere[1 - room].add(number)
        return result

    def command(self, room, code, *words):
        computer = self.computers[room]
        return self.attempt(room, code, lambda: computer.command(*words, "--participant", code))

    @rule(room=rooms, code=st.sampled_from(IDS))
    def run(self, room, code):
        person = self.people[room].setdefault(code, Known(next(self.clock)))
        if person.session or person.is_excluded:
            with pytest.raises(GazebiasError):
                self.computers[room].run(code)
        elif session := self.attempt(room, code, lambda: self.computers[room].run(code)):
            person.session = session

    @rule(code=st.sampled_from(IDS))
    def run_in_both(self, code):
        for room in (0, 1):
            self.run(room, code)

    @rule(room=rooms, who=picks)
    def pay(self, room, who):
        code = self.pick(room, who)
        person = self.people[room].get(code)
        if person and person.session and (text := self.command(room, code, "pay")):
            # The fee is paid once. A session that replaces a false start may add some pence.
            assert bool(re.search(r"GBP 10\.\d+ paid now", text)) != person.is_paid
            person.is_paid = True

    @rule(room=rooms, who=picks)
    def exclude_or_undo(self, room, who):
        if code := self.pick(room, who):
            person = self.people[room][code]
            assert self.command(
                room, code, "exclude", "--undo" if person.is_excluded else "--reason=x"
            )
            person.is_excluded, person.decided_at = not person.is_excluded, next(self.clock)

    @rule(room=rooms, who=picks)
    def discard(self, room, who):
        code = self.pick(room, who)
        if code and (person := self.people[room][code]).session:
            assert self.command(room, code, "discard", "bandit", "--yes")
            person.discarded.add(person.session)
            person.session = None

    @rule(room=rooms, who=picks, new=st.sampled_from(IDS))
    def rename(self, room, who, new):
        code, people = self.pick(room, who), self.people[room]
        if code and new not in people and self.command(room, code, "rename", "--to", new, "--yes"):
            people[new] = people.pop(code)

    @rule(room=rooms, who=picks)
    def withdraw(self, room, who):
        if code := self.pick(room, who):
            assert self.command(room, code, "withdraw", "--yes")
            person = self.people[room].pop(code)
            self.withdrawn[room].add(person.number)
            for folder in (self.computers[room].folder, self.drive):
                left = {session.id for session in identities_within(folder).values()}
                assert not left & {person.session, *person.discarded}

    @rule(room=rooms, heeds_advice=st.booleans())
    def merge(self, room, heeds_advice):
        here, there = self.people[room], self.people[1 - room]
        if heeds_advice:
            for code in [c for c in there if c in here and here[c].number != there[c].number]:
                new = f"x{next(self.clock)}"
                if self.command(1 - room, code, "rename", "--to", new, "--yes"):
                    there[new] = there.pop(code)
        codes = {person.number: code for code, person in here.items()}
        arrivals = {
            code: person
            for code, person in there.items()
            if person.number not in self.withdrawn[room]
            if person.number in codes or person.session or person.is_paid or person.is_excluded
        }
        clashes = bool(codes.keys() & self.withdrawn[1 - room])
        for code, theirs in arrivals.items():
            ours = here.get(code, theirs)
            live = {ours.session, theirs.session} - {None, *ours.discarded, *theirs.discarded}
            clashes |= ours.number != theirs.number or codes.get(theirs.number, code) != code
            clashes |= len(live) > 1
        computer, other = self.computers[room], self.computers[1 - room].folder
        if clashes:
            before = contents(computer.folder)
            with pytest.raises(GazebiasError, match="Nothing was merged"):
                computer.command("merge", other, "--yes")
            assert contents(computer.folder) == before
            return
        computer.command("merge", other, "--yes")
        for code, theirs in arrivals.items():
            ours = here.setdefault(code, copy.deepcopy(theirs))
            ours.discarded |= theirs.discarded
            live = {ours.session, theirs.session} - {None, *ours.discarded}
            ours.session, ours.is_paid = min(live, default=None), ours.is_paid or theirs.is_paid
            if theirs.decided_at > ours.decided_at:
                ours.is_excluded, ours.decided_at = theirs.is_excluded, theirs.decided_at

    @invariant()
    def each_room_analyses_and_backs_up_exactly_its_own_people(self):
        backed_up = live_sessions(self.drive)
        for computer, people, in_doubt in zip(
            self.computers, self.people, self.decided_elsewhere, strict=True
        ):
            included = {p.session: code for code, p in people.items() if not p.is_excluded}
            doubtful = {code for code, person in people.items() if person.number in in_doubt}
            analysed = computer.analysed()
            assert analysed.items() <= included.items()
            with computer.in_use() as study:
                problems = audit_study(study, verify=True).problems
            for code, person in people.items():
                if person.session and code not in doubtful:
                    assert person.session in backed_up
                    assert person.is_excluded or person.session in analysed
                elif person.session and not person.is_excluded and person.session not in analysed:
                    assert any(f"participant {code} as" in problem for problem in problems)
            for problem in problems:
                assert any(f"--participant {code} " in problem for code in doubtful), problem


def test_two_computers_confuse_nobody_and_refuse_nothing_sound(tmp_path_factory, monkeypatch):
    search = settings(
        max_examples=EXAMPLES,
        stateful_step_count=15,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    skip_derived_files(monkeypatch)
    run_state_machine_as_test(lambda: TwoRooms(tmp_path_factory), settings=search)
