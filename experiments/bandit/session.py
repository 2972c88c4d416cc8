"""The bandit session: instructions, practice, main trials with breaks, and earnings."""

from gazebias.experiments.bandit.scenes import picture
from gazebias.experiments.bandit.trial import BanditTrial
from gazebias.experiments.engine.conductor import Conductor
from gazebias.experiments.engine.desk import Request
from gazebias.experiments.engine.gaze_check import check_gaze
from gazebias.experiments.engine.money import money
from gazebias.experiments.engine.pace import Pace
from gazebias.experiments.engine.pages import instruct, show_page
from gazebias.sessions.cohort.payment import pay_for
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import BanditPlan, Choice, Episode, OutcomesWithheld
from gazebias.stimuli.scene import Phase


def trials_to_come(session: Session) -> list[BanditPlan]:
    """A trial with a saved choice is over, unless its outcomes are known not to have shown."""
    latest = {r.trial: r for r in session.records if isinstance(r, Choice | OutcomesWithheld)}
    return [p for p in session.info.schedule if not isinstance(latest.get(p.trial), Choice)]


def has_trials_left(session: Session) -> bool:
    return bool(trials_to_come(session))


def run_trials(conductor: Conductor) -> None:
    """From wherever the journal says that the session stands."""
    words = conductor.stage.study.instructions.bandit
    instruct(conductor, words.pages, words.questions, picture)
    check_gaze(conductor, "before")
    pace = Pace(conductor)
    for index, plan in enumerate(trials_to_come(conductor.session)):
        if not _introduce(conductor, plan, may_check_drift=index > 0) and index == 0:
            show_page(conductor, conductor.stage.study.instructions.resuming)
        pace.report(_play(conductor, plan), plan.trial, len(conductor.session.info.schedule))


def farewell(conductor: Conductor) -> None:
    pay = pay_for(conductor.session)
    end = conductor.stage.study.instructions.bandit.end
    show_page(conductor, end, rewards=pay.rewards, pay=money(pay.total, conductor.stage.study))


def _introduce(conductor: Conductor, plan: BanditPlan, may_check_drift: bool) -> bool:
    """Show the page that comes before this trial, if there is one."""
    bandit, words = conductor.stage.study.bandit, conductor.stage.study.instructions.bandit
    done = plan.trial - 1 - bandit.practice_trials
    if plan.practice and plan.trial == 1:
        show_page(conductor, words.practice, trials=bandit.practice_trials)
    elif done == 0:
        show_page(conductor, words.main, trials=bandit.main_trials)
    elif done > 0 and done % bandit.break_every_trials == 0:
        pay = pay_for(conductor.session)
        bonus = money(pay.rounded(pay.bonus), conductor.stage.study)
        show_page(conductor, words.rest, done=done, trials=bandit.main_trials, bonus=bonus)
    else:
        return False
    if may_check_drift:
        check_gaze(conductor, "drift")
    return True


def _play(conductor: Conductor, plan: BanditPlan) -> Episode:
    def saved_choice() -> Choice | None:
        choices = (c for c in conductor.session.all(Choice) if c.trial == plan.trial)
        return next(choices, None)

    def note_withheld_outcomes(episode: Episode) -> None:
        # Outcomes that a destroyed window cut short have been seen, and are not shown again.
        if saved_choice() and all(flip.phase != Phase.OUTCOMES for flip in episode.flips):
            conductor.save(OutcomesWithheld(trial=plan.trial))

    is_gated = True
    while True:
        choice = saved_choice()
        trial = BanditTrial(
            **dict(plan),
            earlier_choice=(choice.side, choice.rt_ms) if choice else None,
            gaze_gated=is_gated,
        )
        episode = conductor.record(trial, note_withheld_outcomes)
        if episode.result is not None:
            return episode
        is_gated = conductor.last_request != Request.UNGATED
