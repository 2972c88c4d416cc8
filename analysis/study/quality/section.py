"""The report's section on data quality, for one session or a cohort."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from gazebias.analysis.gaze.quality import FORMULAS
from gazebias.analysis.report.blocks import Block, Heading, Paragraph, Section, Table
from gazebias.analysis.saccade.measures import LANDED_SPEED_DEG_S
from gazebias.analysis.study.quality import figures
from gazebias.analysis.study.quality.advice import CAUTION, DOUBTFUL, USABLE, verdict_of
from gazebias.analysis.study.quality.figures import SESSION_KEY
from gazebias.analysis.study.quality.measures import MOUSE_NOTE
from gazebias.analysis.study.quality.timing import STAMP_TOLERANCE_MS
from gazebias.analysis.study.review import Review, stacked
from gazebias.analysis.study.survey import PRECISION_EPISODES
from gazebias.analysis.study.tracker_files import MATCHES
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
SPARE_FORMULA = (
    f"A saccade lands when its speed toward its target falls below {LANDED_SPEED_DEG_S}°/s, which "
    "is before the wobble that follows it. "
    "Time to spare is the landing, minus the flip, half a frame (for the picture to reach "
    "mid-screen) and the screen's lag. A change is in flight when that is not negative. Every "
    "saccade that landed on its target counts here, in training and in aborted trials too."
)
LAG_NOTE = (
    "The screen's lag was not measured (screen.lag_ms in rig.yaml) and is taken as 0, so the "
    "share in flight is an upper bound."
)
MAX_FILE_CAUTIONS = 5
OVERVIEW_COLUMNS = [
    *("verdict", "trials", "accuracy_before_deg", "accuracy_after_deg", "precision_rms_deg"),
    *("invalid_share", "missing_share", "dropped_frames", "in_flight_share"),
]
COURSE_COLUMNS = [
    *("finished", "aborted_trials", "gaze_lost_trials", "comprehension_rounds"),
    *("pauses", "paused_s", "resumes", "gap_s"),
    *("fovea_test_rounds", "fovea_test_accuracy"),
]


def quality_section(reviews: Sequence[Review]) -> Section:
    sessions = pd.DataFrame([_names(review) | _summary(review) for review in reviews])
    saccades = _table(reviews, lambda review: review.quality.saccades)
    landed = saccades.dropna(subset="in_flight")
    verdicts = Counter(sessions["verdict"])
    results: dict[str, Any] = {
        "sessions": len(reviews),
        "verdicts": {verdict: verdicts[verdict] for verdict in (USABLE, CAUTION, DOUBTFUL)},
        "in_flight_share": landed["in_flight"].astype(float).mean(),
        "spare_ms": {f"p{p}": landed["spare_ms"].quantile(p / 100) for p in (1, 5, 50, 95)},
        "participants": {},
    }
    for review in reviews:
        own = results["participants"].setdefault(review.info.participant, {})
        own[session_name(review.info.task, review.info.visit)] = _session_results(review)
    section = Section("Data quality", results={"quality": results})
    section.headlines = [_headline(results["verdicts"])]
    section.blocks = [
        *_overview_blocks(reviews, sessions),
        *_gaze_blocks(reviews, sessions),
        *_timing_blocks(reviews, sessions),
        *_flight_blocks(reviews, saccades, landed),
        *_course_blocks(reviews, sessions),
    ]
    if len(landed):
        proviso = "" if _is_lag_known(reviews) else ", if the screen has no lag"
        section.headlines.append(
            f"The display changed before the eye landed in {landed['in_flight'].sum():,} of "
            f"{len(landed):,} "
            f"saccades ({results['in_flight_share']:.1%}), with a median of "
            f"{results['spare_ms']['p50']:.1f} ms to spare{proviso}."
        )
    _add_file_checks(section, reviews)
    return section


def _table(reviews: Sequence[Review], rows_of: Callable[[Review], Any]) -> pd.DataFrame:
    """Every session's rows, led by the columns that name the session."""
    tables = [pd.DataFrame(rows_of(review)) for review in reviews]
    names = pd.DataFrame(map(_names, reviews))
    leads = names.loc[names.index.repeat([len(table) for table in tables])]
    return leads.reset_index(drop=True).join(stacked(tables))


def _names(review: Review) -> dict[str, Any]:
    return {name: getattr(review.info, name) for name in SESSION_KEY}


def _summary(review: Review) -> dict[str, Any]:
    return {"verdict": verdict_of(review.problems), **review.quality.summary}


def _session_results(review: Review) -> dict[str, Any]:
    quality = review.quality
    return _summary(review) | {
        "problems": [problem.finding for problem in review.problems],
        "abort_reasons": quality.abort_reasons,
        "loss_by_phase": _by_phase(quality.loss),
        "phase_durations": _by_phase(quality.durations),
        "tracker_files": [asdict(check) for check in review.file_checks],
    }


def _by_phase(table: pd.DataFrame) -> dict[str, Any]:
    return {row.pop("phase"): row for row in table.to_dict("records")}


def _headline(verdicts: dict[str, int]) -> str:
    found = {verdict: count for verdict, count in verdicts.items() if count}
    total = sum(found.values())
    if total == 1:
        return f"The session is {next(iter(found))}."
    counts = ", ".join(f"{count} {verdict}" for verdict, count in found.items())
    advice = "" if list(found) == [USABLE] else " Nobody is excluded for this automatically."
    return f"Of {total} sessions: {counts}.{advice}"


def _is_lag_known(reviews: Sequence[Review]) -> bool:
    return all(r.info.rig.screen.lag_ms is not None for r in reviews if r.info.task == "saccade")


def _overview_blocks(reviews: Sequence[Review], sessions: pd.DataFrame) -> list[Block]:
    order = sessions["verdict"].map([DOUBTFUL, CAUTION, USABLE].index).argsort(kind="stable")
    overview = sessions.iloc[order][[*SESSION_KEY, *OVERVIEW_COLUMNS]].dropna(axis=1, how="all")
    blocks: list[Block] = [
        Table("quality_sessions", "Each session, the doubtful ones first", overview.round(4)),
        Table("quality_measures", "Every measure of each session", sessions, shown=False),
    ]
    problems = _table(reviews, lambda review: review.problems)
    if len(problems):
        worst_first = problems.sort_values("is_serious", ascending=False, kind="stable")
        blocks.append(
            Table("quality_problems", "What is amiss", worst_first.drop(columns="remedy"))
        )
    if any(review.info.tracker == "mouse" for review in reviews):
        blocks.insert(0, Paragraph(MOUSE_NOTE, is_caution=True))
    return blocks


def _gaze_blocks(reviews: Sequence[Review], sessions: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = []
    limits_deg: dict[str, float] = {
        r.info.task: getattr(r.info.study, r.info.task).gaze_error_limit_deg for r in reviews
    }
    if len(checks := _table(reviews, lambda review: review.quality.checks)):
        blocks += [
            Heading("Accuracy, precision and drift", folded=True),
            Paragraph(ACCURACY_FORMULAS),
            figures.accuracy_figure(sessions, limits_deg),
            Table("quality_checks", "Every validation and check", checks, len(reviews) == 1),
        ]
    if len(drifts := _table(reviews, lambda review: review.quality.drifts)):
        blocks.append(figures.drift_figure(drifts, limits_deg))
    if len(loss := _table(reviews, lambda review: review.quality.loss)):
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
    durations = _table(reviews, lambda review: review.quality.durations)
    if len(durations):
        weighted = durations.assign(mean_ms=durations["mean_ms"] * durations["count"])
        pooled = weighted.groupby(["task", "phase", "intended_ms"], as_index=False).agg(
            {"count": "sum", "mean_ms": "sum", "shortest_ms": "min", "longest_ms": "max"}
        )
        pooled["mean_ms"] /= pooled["count"]
        blocks += [
            Table("quality_durations", "Real against intended phase durations", pooled),
            Table("quality_session_durations", "The same by session", durations, shown=False),
        ]
    return blocks


def _flight_blocks(
    reviews: Sequence[Review], saccades: pd.DataFrame, landed: pd.DataFrame
) -> list[Block]:
    if saccades.empty:
        return []
    blocks: list[Block] = [Heading("Display changes during saccades", folded=True)]
    if len(landed):
        blocks += [Paragraph(SPARE_FORMULA), figures.spare_time_figure(landed)]
        if not _is_lag_known(reviews):
            blocks.append(Paragraph(LAG_NOTE, is_caution=True))
    title = "Every saccade's cue, onset, trigger, flip and landing, on the task's clock"
    return [*blocks, Table("quality_saccades", title, saccades, shown=False)]


def _course_blocks(reviews: Sequence[Review], sessions: pd.DataFrame) -> list[Block]:
    course = sessions[[*SESSION_KEY, *COURSE_COLUMNS]].dropna(axis=1, how="all")
    blocks: list[Block] = [
        Heading("How the visits went", folded=True),
        Table("quality_course", "Lost trials, comprehension, pauses and resumes", course),
    ]
    aborts = _table(reviews, lambda r: [r.quality.abort_reasons] if r.quality.abort_reasons else [])
    if len(aborts):
        counts = (
            aborts.set_index(SESSION_KEY).fillna(0).astype(int).add_prefix("reason_").reset_index()
        )
        blocks.append(Table("quality_aborts", "Aborted main trials, by reason", counts))
    if len(stops := _table(reviews, lambda review: review.quality.interruptions)):
        title = "Every pause, and every gap before a resume"
        blocks.append(Table("quality_interruptions", title, stops, len(reviews) == 1))
    return blocks


def _add_file_checks(section: Section, reviews: Sequence[Review]) -> None:
    checks = _table(reviews, lambda review: review.file_checks)
    if checks.empty:
        return
    added, again, recovered = checks[
        ["samples_added", "trials_remeasured", "trials_recovered"]
    ].sum()
    matching = int((checks["result"] == MATCHES).sum())
    finding = f"Tracker files that match the link's data: {matching} of {len(checks)}."
    if added:
        finding += f" They filled gaps with {added} samples."
    if again:
        finding += (
            f" Bandit trials whose dwell and looks were computed again: {again}, of which "
            f"{recovered} had none before."
        )
    section.headlines.append(finding)
    cautions = [
        f"{check.file} ({review.label}): {check.finding}"
        + ("" if check.samples_added else " The link's data stand.")
        for review in reviews
        for check in review.file_checks
        if not check.is_whole
    ]
    if more := len(cautions[MAX_FILE_CAUTIONS:]):
        cautions[MAX_FILE_CAUTIONS:] = [f"Further files with a fault, in the table: {more}."]
    section.blocks += [
        Heading("The tracker's files", folded=not cautions),
        Paragraph(f"{finding} The stored sessions are unchanged."),
        *(Paragraph(caution, is_caution=True) for caution in cautions),
        Table("quality_tracker_files", "Each file", checks.drop(columns="is_whole"), more > 0),
    ]
