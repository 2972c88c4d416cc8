"""The bandit session: instructions, practice, main trials with breaks, and earnings."""

from gazebias.experiments.bandit.instructions import Briefing
from gazebias.experiments.bandit.scenes import picture
from gazebias.experiments.bandit.trial import BanditTrial
from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.gaze_check import check_gaze
from gazebias.experiments.engine.money import money
from gazebias.experiments.engine.operator_console import Request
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


def run_trials(controller: SessionController) -> None:
    """From wherever the journal says that the session stands."""
    briefing = Briefing(controller.context)
    instruct(controller, briefing.pages, briefing.questions, picture)
    check_gaze(controller, "before")
    pace = Pace(controller)
    for index, plan in enumerate(trials_to_come(controller.session)):
        pages = _pages_before(controller, plan, briefing, is_first=index == 0)
        for page in pages:
            show_page(controller, page)
        if pages and index:
            check_gaze(controller, "drift")
        pace.report(_play(controller, plan), plan.trial, len(controller.session.info.schedule))


def farewell(controller: SessionController) -> None:
    pay = pay_for(controller.session)
    end = controller.context.study.instructions.bandit.end
    show_page(controller, end, rewards=pay.rewards, pay=money(pay.total, controller.context.study))


def _pages_before(
    controller: SessionController, plan: BanditPlan, briefing: Briefing, is_first: bool
) -> list[str]:
    """Whoever resumes within a block is reminded of its rules."""
    context = controller.context
    bandit, words = context.study.bandit, context.study.instructions.bandit
    done = plan.trial - 1 - bandit.practice_trials
    previous = context.info.schedule[max(plan.trial - 2, 0)]
    pages = []
    if plan.practice and plan.trial == 1:
        pages.append(filled(context, words.practice, trials=bandit.practice_trials))
    elif done == 0:
        pages.append(filled(context, words.main, trials=bandit.main_trials))
    elif done > 0 and done % bandit.break_every_trials == 0:
        pay = pay_for(controller.session)
        bonus = money(pay.rounded(pay.bonus), context.study)
        pages.append(filled(context, words.rest, done=done, trials=bandit.main_trials, bonus=bonus))

    heading = []
    if bandit.block_count > 1 and (done == 0 or plan.block != previous.block):
        heading.append(filled(context, words.block, block=plan.block, blocks=bandit.block_count))
        if done and bandit.fresh_symbols and not bandit.schedule:
            heading.append(words.new_symbols)
    if is_first and not (pages or heading):
        heading.append(context.study.instructions.resuming)
    if heading or is_first or done == 0 or plan.condition != previous.condition:
        parts = [" ".join(heading), briefing.announcement(plan.condition)]
        pages.append("\n\n".join(filter(None, parts)))
    return list(filter(None, pages))


def _play(controller: SessionController, plan: BanditPlan) -> Episode:
    def saved_choice() -> Choice | None:
        choices = (c for c in controller.session.all(Choice) if c.trial == plan.trial)
        return next(choices, None)

    def note_withheld_outcomes(episode: Episode) -> None:
        # Outcomes that a destroyed window cut short have been seen, and are not shown again.
        choice = saved_choice()
        if choice and choice.side and all(flip.phase != Phase.OUTCOMES for flip in episode.flips):
            controller.save(OutcomesWithheld(trial=plan.trial))

    is_gated = True
    while True:
        choice = saved_choice()
        trial = BanditTrial(
            **dict(plan),
            earlier_choice=(choice.side, choice.rt_ms) if choice else None,
            earlier_confidence=choice.confidence if choice else None,
            gaze_gated=is_gated,
        )
        episode = controller.record(trial, note_withheld_outcomes)
        if episode.result is not None:
            return episode
        is_gated = controller.last_request != Request.UNGATED
