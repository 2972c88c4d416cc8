"""The report's section on data quality, for one session or a whole study.

It lays out what each session's `Review` holds, and measures nothing itself.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict

import pandas as pd

from gazebias.analysis.gaze.quality import FORMULAS
from gazebias.analysis.report.blocks import Block, Heading, Paragraph, Section, Table
from gazebias.analysis.report.wording import counted
from gazebias.analysis.study.quality import figures
from gazebias.analysis.study.quality.advice import CAUTION, DOUBTFUL, USABLE, verdict_of
from gazebias.analysis.study.quality.measures import MOUSE_NOTE, STAMP_TOLERANCE_MS
from gazebias.analysis.study.review import SESSION_KEY, Review, rows_by_session
from gazebias.analysis.study.survey import PRECISION_EPISODES
from gazebias.analysis.study.tracker_files import MATCHES
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.storage.layout import session_name

ACCURACY_FORMULAS = (
    f"{FORMULAS['accuracy']} The validation is the tracker's own mean error, for the worst one "
    "that was accepted. Drift is the distance from the fixation mark to the median gaze just "
    f"before a trial's stimuli. {FORMULAS['precision']} The windows come from up to "
    f"{PRECISION_EPISODES} trials and checks, spread evenly over the session."
)
TIMING_FORMULAS = (
    "The screen is flipped only when the scene changes. A flip that came more than half a frame "
    f"and {STAMP_TOLERANCE_MS:g} ms after it was due missed its refresh, and each refresh missed "
    "is a dropped frame. A phase lasts from flip to flip, or from the eye's rest to the next flip."
)
MAX_FILE_CAUTIONS = 5
# The measures that two tables show, before those that the tasks add.
OVERVIEW_COLUMNS = [
    *("verdict", "trials", "accuracy_before_deg", "accuracy_after_deg", "precision_rms_deg"),
    *("invalid_share", "missing_share", "dropped_frames"),
]
COURSE_COLUMNS = [
    *("finished", "aborted_trials", "comprehension_rounds"),
    *("pauses", "paused_s", "resumes", "gap_s"),
]


def quality_section(reviews: Sequence[Review]) -> Section:
    """Make the section. Its results go under `quality` in results.json."""
    sessions = pd.DataFrame([review.session_key | _summary(review) for review in reviews])
    counts = Counter(sessions["verdict"])
    verdicts = {verdict: counts[verdict] for verdict in (USABLE, CAUTION, DOUBTFUL)}
    results: dict[str, object] = {"sessions": len(reviews), "verdicts": verdicts}
    headlines = [_headline(verdicts)]
    blocks = [
        *_overview_blocks(reviews, sessions),
        *_gaze_blocks(reviews, sessions),
        *_timing_blocks(reviews, sessions),
    ]
    for task in ANALYSED_TASKS.values():
        if make_part := task.report().quality_part:
            part = make_part(reviews)
            blocks += part.blocks
            headlines += part.headlines
            results |= part.results
    blocks += _course_blocks(reviews, sessions)
    files = _tracker_files_part(reviews)
    results["participants"] = _results_by_participant(reviews)
    return Section(
        "Data quality", blocks + files.blocks, headlines + files.headlines, {"quality": results}
    )


def _summary(review: Review) -> dict[str, object]:
    return {"verdict": verdict_of(review.problems), **review.quality.summary}


def _results_by_participant(reviews: Sequence[Review]) -> dict[str, dict[str, object]]:
    results: dict[str, dict[str, object]] = {}
    for review in reviews:
        info, quality = review.info, review.quality
        their_sessions = results.setdefault(info.participant, {})
        their_sessions[session_name(info.task, info.visit)] = _summary(review) | {
            "problems": [problem.finding for problem in review.problems],
            "abort_reasons": quality.abort_reasons,
            "loss_by_phase": _by_phase(quality.loss),
            "phase_durations": _by_phase(quality.durations),
            "tracker_files": [asdict(check) for check in review.file_checks],
        }
    return results


def _by_phase(table: pd.DataFrame) -> dict[str, dict[str, float]]:
    return {row.pop("phase"): row for row in table.to_dict("records")}


def _headline(verdicts: Mapping[str, int]) -> str:
    given = {verdict: count for verdict, count in verdicts.items() if count}
    total = sum(given.values())
    if total == 1:
        return f"The session is {next(iter(given))}."
    counts = ", ".join(f"{count} {verdict}" for verdict, count in given.items())
    advice = "" if list(given) == [USABLE] else " Nobody is excluded for this automatically."
    return f"Of {total} sessions: {counts}.{advice}"


def _overview_blocks(reviews: Sequence[Review], sessions: pd.DataFrame) -> list[Block]:
    columns = [*SESSION_KEY, *OVERVIEW_COLUMNS]
    for task in ANALYSED_TASKS.values():
        columns += task.report().overview_columns
    doubtful_first = sessions.sort_values(
        "verdict", key=lambda words: words.map([DOUBTFUL, CAUTION, USABLE].index), kind="stable"
    )
    overview = doubtful_first[columns].dropna(axis=1, how="all")
    blocks: list[Block] = []
    if any(review.info.tracker == "mouse" for review in reviews):
        blocks.append(Paragraph(MOUSE_NOTE, is_caution=True))
    if untracked := sum(not review.info.has_gaze for review in reviews):
        note = f"{counted(untracked, 'session')} ran without a tracker, so gaze is missing there."
        blocks.append(Paragraph(note))
    blocks += [
        Table("quality_sessions", "Each session, the doubtful ones first", overview.round(4)),
        Table("quality_measures", "Every measure of each session", sessions, shown=False),
    ]
    problems = rows_by_session(reviews, lambda review: pd.DataFrame(review.problems))
    if len(problems):
        serious_first = problems.sort_values("is_serious", ascending=False, kind="stable")
        findings = serious_first.drop(columns="remedy")
        blocks.append(Table("quality_problems", "What is amiss", findings))
    return blocks


def _gaze_blocks(reviews: Sequence[Review], sessions: pd.DataFrame) -> list[Block]:
    infos = [review.info for review in reviews]
    limits_deg = {info.task: info.study.of_task(info.task).gaze_error_limit_deg for info in infos}
    checks = rows_by_session(reviews, lambda review: pd.DataFrame(review.quality.checks))
    drifts = rows_by_session(reviews, lambda review: review.quality.drifts)
    loss = rows_by_session(reviews, lambda review: review.quality.loss)
    blocks: list[Block] = []
    if len(checks):
        blocks += [
            Heading("Accuracy, precision and drift", folded=True),
            Paragraph(ACCURACY_FORMULAS),
            figures.accuracy_figure(sessions, limits_deg),
            Table("quality_checks", "Every validation and check", checks, shown=len(reviews) == 1),
        ]
    if len(drifts):
        blocks.append(figures.drift_figure(drifts, limits_deg))
    if len(loss):
        rates_hz = sessions["real_rate_hz"]
        text = (
            f"{FORMULAS['loss']} {FORMULAS['rate']} It was {rates_hz.median():.1f} Hz in the "
            f"median session and {rates_hz.min():.1f} Hz at the lowest. These figures describe "
            "the samples that the task received, before any gap is filled from the tracker's file."
        )
        blocks += [Heading("Loss", folded=True), Paragraph(text), figures.loss_figure(loss)]
    return blocks


def _timing_blocks(reviews: Sequence[Review], sessions: pd.DataFrame) -> list[Block]:
    late, flips, dropped = sessions[["late_flips", "flips", "dropped_frames"]].sum()
    finding = f"Of {flips} flips, {late} missed their refresh. Frames dropped in all: {dropped}."
    blocks: list[Block] = [
        Heading("Timing", folded=True),
        Paragraph(f"{TIMING_FORMULAS} {finding}"),
    ]
    durations = rows_by_session(reviews, lambda review: review.quality.durations)
    if len(durations):
        # Each session's mean is weighted by how often it showed the phase.
        totals = durations.assign(mean_ms=durations["mean_ms"] * durations["count"])
        pooled = totals.groupby(["task", "phase", "intended_ms"], as_index=False).agg(
            {"count": "sum", "mean_ms": "sum", "shortest_ms": "min", "longest_ms": "max"}
        )
        pooled["mean_ms"] /= pooled["count"]
        blocks += [
            Table("quality_durations", "Real against intended phase durations", pooled),
            Table("quality_session_durations", "The same by session", durations, shown=False),
        ]
    return blocks


def _course_blocks(reviews: Sequence[Review], sessions: pd.DataFrame) -> list[Block]:
    columns = [*SESSION_KEY, *COURSE_COLUMNS]
    for task in ANALYSED_TASKS.values():
        columns += task.report().course_columns
    course = sessions[columns].dropna(axis=1, how="all")
    blocks: list[Block] = [
        Heading("How the visits went", folded=True),
        Table("quality_course", "Lost trials, comprehension, pauses and resumes", course),
    ]
    aborts = [
        review.session_key | review.quality.abort_reasons
        for review in reviews
        if review.quality.abort_reasons
    ]
    if aborts:
        counts = pd.DataFrame(aborts).set_index(SESSION_KEY).fillna(0).astype(int)
        by_reason = counts.add_prefix("reason_").reset_index()
        blocks.append(Table("quality_aborts", "Aborted main trials, by reason", by_reason))
    stops = rows_by_session(reviews, lambda review: review.quality.interruptions)
    if len(stops):
        title = "Every pause, and every gap before a resume"
        blocks.append(Table("quality_interruptions", title, stops, shown=len(reviews) == 1))
    return blocks


def _tracker_files_part(reviews: Sequence[Review]) -> Section:
    """Say how the tracker's own files compare with the samples that the task received."""
    title = "The tracker's files"
    checks = rows_by_session(reviews, lambda review: pd.DataFrame(review.file_checks))
    if checks.empty:
        return Section(title)
    matching = int((checks["result"] == MATCHES).sum())
    finding = f"Tracker files that match the link's data: {matching} of {len(checks)}."
    if added := checks["samples_added"].sum():
        finding += f" They filled gaps with {added} samples."
    if remeasured := checks["trials_remeasured"].sum():
        finding += (
            f" Trials whose measures of gaze changed as a result: {remeasured}, of which "
            f"{checks['trials_recovered'].sum()} lacked some before."
        )
    cautions = [
        f"{check.file} ({review.label}): {check.finding}"
        + ("" if check.samples_added else " The link's data stand.")
        for review in reviews
        for check in review.file_checks
        if not check.is_whole
    ]
    further = len(cautions[MAX_FILE_CAUTIONS:])
    if further:
        cautions[MAX_FILE_CAUTIONS:] = [f"Further files with a fault, in the table: {further}."]
    files = checks.drop(columns="is_whole")
    blocks: list[Block] = [
        Heading(title, folded=not cautions),
        Paragraph(f"{finding} The stored sessions are unchanged."),
        *(Paragraph(caution, is_caution=True) for caution in cautions),
        Table("quality_tracker_files", "Each file", files, shown=further > 0),
    ]
    return Section(title, blocks, [finding])
