"""The course of a bandit session: instructions, practice, main trials with breaks, and earnings.

trial.py plays each trial, and sessions/bandit/briefing.py chooses the texts. A session goes on from
wherever its journal says that it stands, so the same code starts one and resumes one.
"""

from collections.abc import Callable
from functools import partial

from gazebias.experiments.bandit import scenes
from gazebias.experiments.bandit.scanner import ScannerClock
from gazebias.experiments.bandit.trial import BanditTrial
from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.gaze_check import check_gaze
from gazebias.experiments.engine.money import money
from gazebias.experiments.engine.operator_console import Request
from gazebias.experiments.engine.pace import Pace
from gazebias.experiments.engine.pages import Lesson, instruct, show_page, show_pages
from gazebias.experiments.engine.rating import rating_scenes
from gazebias.experiments.engine.scanner import waiting_scene
from gazebias.experiments.engine.wording import page_scene
from gazebias.sessions.bandit.briefing import Briefing
from gazebias.sessions.bandit.records import BanditPlan, Choice, OutcomesWithheld
from gazebias.sessions.cohort.payment import Pay, pay_for
from gazebias.sessions.session import Session
from gazebias.sessions.settings.pages import fill
from gazebias.sessions.storage.records import Episode
from gazebias.stimuli.scene import Phase, Scene


def trials_to_come(session: Session) -> list[BanditPlan]:
    """Return the trials that are still to be played.

    A trial with a saved choice is over, unless its outcomes are known not to have shown.
    """
    latest_by_trial = {
        record.trial: record
        for record in session.records
        if isinstance(record, Choice | OutcomesWithheld)
    }
    return [
        plan
        for plan in session.info.schedule
        if not isinstance(latest_by_trial.get(plan.trial), Choice)
    ]


def has_trials_left(session: Session) -> bool:
    return bool(trials_to_come(session))


def run_trials(controller: SessionController) -> None:
    """Instruct the participant, check their gaze, and play the remaining trials."""
    context, session = controller.context, controller.session
    briefing = Briefing(context.study, context.info.schedule)
    instruct(controller, _lesson(context, briefing))
    check_gaze(controller, "before")
    pace, clock = Pace(controller), ScannerClock(controller)
    for index, plan in enumerate(trials_to_come(session)):
        is_first = index == 0
        pages = _pages_before(context, briefing, plan, is_first, partial(pay_for, session))
        if pages:
            clock.end_run()
        show_pages(controller, pages)
        if pages and not is_first:
            check_gaze(controller, "drift")
        pace.report(_play(controller, plan, clock), plan.trial, len(session.info.schedule))
    clock.end_run()


def farewell(controller: SessionController) -> None:
    """Tell the participant what they have earned."""
    context = controller.context
    briefing = Briefing(context.study, context.info.schedule)
    show_page(controller, _last_page(context, briefing, pay_for(controller.session)))


def every_page(context: Context) -> list[Scene]:
    """Return each scene with words that this session can show, so that they can be checked.

    Amounts are those of the best possible luck, which take the most room.
    """
    study, schedule = context.study, context.info.schedule
    briefing = Briefing(study, schedule)
    by_condition = study.bandit.variants()
    most_points = sum(max(0, *by_condition[plan.condition].outcomes) for plan in schedule)
    most_pay = Pay(study.payment, study.payment.starting_points + most_points)
    texts = [_last_page(context, briefing, most_pay)]
    for plan in schedule:
        for is_first in (False, True):
            texts += _pages_before(context, briefing, plan, is_first, lambda: most_pay)
    pages = _lesson(context, briefing).every_scene(context)
    pages += [page_scene(context, text, can_go_back=True) for text in dict.fromkeys(texts)]
    if study.bandit.paced_by == "scanner":
        pages.append(waiting_scene(context))
    for condition, settings in by_condition.items():
        if settings.response_deadline_ms:
            pages.append(scenes.missed_scene(context))
        if settings.confidence_levels:
            pages.append(rating_scenes(context.under(condition))[0])
    return pages


def _lesson(context: Context, briefing: Briefing) -> Lesson:
    pictures = scenes.pictures(context, briefing.better_label, briefing.worse_label)
    return Lesson(briefing.pages, briefing.questions, pictures)


def _last_page(context: Context, briefing: Briefing, pay: Pay) -> str:
    return fill(briefing.text_for("end"), rewards=pay.rewards, pay=money(pay.total, context.study))


def _pages_before(
    context: Context,
    briefing: Briefing,
    plan: BanditPlan,
    is_first: bool,
    pay_so_far: Callable[[], Pay],
) -> list[str]:
    """Return the texts that come before a trial. Most trials have none.

    `is_first` marks the first trial since the program started. Whoever resumes within a block is
    reminded of its rules.
    """
    bandit, words = context.study.bandit, context.study.instructions.bandit
    schedule = context.info.schedule
    # This is negative during the practice.
    main_done = plan.trial - 1 - bandit.practice_trials
    previous = schedule[max(plan.trial - 2, 0)]

    pages = []
    if plan.practice and plan.trial == 1:
        pages.append(fill(words.practice, trials=bandit.practice_trials))
    elif main_done == 0:
        pages.append(fill(briefing.text_for("main"), trials=bandit.main_trials))
    elif main_done > 0 and main_done % bandit.break_every_trials == 0:
        pay = pay_so_far()
        bonus = money(pay.rounded(pay.bonus), context.study)
        rest = briefing.text_for("rest")
        pages.append(fill(rest, done=main_done, trials=bandit.main_trials, bonus=bonus))

    heading = []
    if bandit.block_count > 1 and (main_done == 0 or plan.block != previous.block):
        heading.append(fill(words.block, block=plan.block, blocks=schedule[-1].block))
        if main_done > 0 and bandit.fresh_symbols and not bandit.schedule:
            heading.append(words.new_symbols)
    if is_first and not (pages or heading):
        heading.append(context.study.instructions.resuming)
    if heading or is_first or main_done == 0 or plan.condition != previous.condition:
        paragraphs = [" ".join(heading), briefing.announcement(plan.condition)]
        pages.append("\n\n".join(filter(None, paragraphs)))
    return list(filter(None, pages))


def _play(controller: SessionController, plan: BanditPlan, clock: ScannerClock) -> Episode:
    """Play a trial until it is complete. A choice that was saved before a pause still stands."""

    def saved_choice() -> Choice | None:
        choices = controller.session.all(Choice)
        return next((choice for choice in choices if choice.trial == plan.trial), None)

    def note_withheld_outcomes(episode: Episode) -> None:
        # Outcomes that a destroyed window cut short have been seen, and are not shown again.
        choice = saved_choice()
        if choice and choice.side and all(flip.phase != Phase.OUTCOMES for flip in episode.flips):
            controller.save(OutcomesWithheld(trial=plan.trial))

    is_paced_by_gaze = controller.context.study.bandit.paced_by != "scanner"
    waits_for_fixation = is_paced_by_gaze
    while True:
        choice = saved_choice()
        trial = BanditTrial(
            **dict(plan),
            earlier_choice=(choice.side, choice.rt_ms) if choice else None,
            earlier_confidence=choice.confidence if choice else None,
            scanner_times=clock.times_for(plan),
            gaze_gated=waits_for_fixation and controller.session.info.has_gaze,
        )
        episode = controller.record(trial, note_withheld_outcomes)
        if episode.result is not None:
            return episode
        waits_for_fixation = is_paced_by_gaze and controller.last_request != Request.UNGATED
