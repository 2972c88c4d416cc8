"""The bandit session: instructions, practice, main trials with breaks, and earnings."""

from gazebias.experiments.bandit.instructions import Briefing
from gazebias.experiments.bandit.scenes import picture
from gazebias.experiments.bandit.trial import BanditTrial
from gazebias.experiments.engine.conductor import Conductor
from gazebias.experiments.engine.desk import Request
from gazebias.experiments.engine.gaze_check import check_gaze
from gazebias.experiments.engine.money import money
from gazebias.experiments.engine.pace import Pace
from gazebias.experiments.engine.pages import instruct, show_page
from gazebias.experiments.engine.wording import filled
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
    briefing = Briefing(conductor.stage)
    instruct(conductor, briefing.pages, briefing.questions, picture)
    check_gaze(conductor, "before")
    pace = Pace(conductor)
    for index, plan in enumerate(trials_to_come(conductor.session)):
        pages = _pages_before(conductor, plan, briefing, is_first=index == 0)
        for page in pages:
            show_page(conductor, page)
        if pages and index:
            check_gaze(conductor, "drift")
        pace.report(_play(conductor, plan), plan.trial, len(conductor.session.info.schedule))


def farewell(conductor: Conductor) -> None:
    pay = pay_for(conductor.session)
    end = conductor.stage.study.instructions.bandit.end
    show_page(conductor, end, rewards=pay.rewards, pay=money(pay.total, conductor.stage.study))


def _pages_before(
    conductor: Conductor, plan: BanditPlan, briefing: Briefing, is_first: bool
) -> list[str]:
    """Whoever resumes within a block is reminded of its rules."""
    stage = conductor.stage
    bandit, words = stage.study.bandit, stage.study.instructions.bandit
    done = plan.trial - 1 - bandit.practice_trials
    previous = stage.info.schedule[max(plan.trial - 2, 0)]
    pages = []
    if plan.practice and plan.trial == 1:
        pages.append(filled(stage, words.practice, trials=bandit.practice_trials))
    elif done == 0:
        pages.append(filled(stage, words.main, trials=bandit.main_trials))
    elif done > 0 and done % bandit.break_every_trials == 0:
        pay = pay_for(conductor.session)
        bonus = money(pay.rounded(pay.bonus), stage.study)
        pages.append(filled(stage, words.rest, done=done, trials=bandit.main_trials, bonus=bonus))

    heading = []
    if bandit.block_count > 1 and (done == 0 or plan.block != previous.block):
        heading.append(filled(stage, words.block, block=plan.block, blocks=bandit.block_count))
        if done and bandit.fresh_symbols and not bandit.schedule:
            heading.append(words.new_symbols)
    if is_first and not (pages or heading):
        heading.append(stage.study.instructions.resuming)
    if heading or is_first or done == 0 or plan.condition != previous.condition:
        parts = [" ".join(heading), briefing.announcement(plan.condition)]
        pages.append("\n\n".join(filter(None, parts)))
    return list(filter(None, pages))


def _play(conductor: Conductor, plan: BanditPlan) -> Episode:
    def saved_choice() -> Choice | None:
        choices = (c for c in conductor.session.all(Choice) if c.trial == plan.trial)
        return next(choices, None)

    def note_withheld_outcomes(episode: Episode) -> None:
        # Outcomes that a destroyed window cut short have been seen, and are not shown again.
        choice = saved_choice()
        if choice and choice.side and all(flip.phase != Phase.OUTCOMES for flip in episode.flips):
            conductor.save(OutcomesWithheld(trial=plan.trial))

    is_gated = True
    while True:
        choice = saved_choice()
        trial = BanditTrial(
            **dict(plan),
            earlier_choice=(choice.side, choice.rt_ms) if choice else None,
            earlier_confidence=choice.confidence if choice else None,
            gaze_gated=is_gated,
        )
        episode = conductor.record(trial, note_withheld_outcomes)
        if episode.result is not None:
            return episode
        is_gated = conductor.last_request != Request.UNGATED
