"""What is particular to the saccade task in the quality of a session.

That is aborted trials, the test at the fovea (whether the person can see a patch that they look
straight at), and the timing of the display changes. A change is *in flight* if it lit up before the
eye landed, and its *time to spare* is by how much. `analysis/study/quality/` does the rest.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import count, pairwise

import pandas as pd

from gazebias.analysis.measures import timed_episodes
from gazebias.analysis.saccade.measures import flip_to_light_ms
from gazebias.analysis.study.quality.records import (
    TIMING_REMEDY,
    Limits,
    PageLines,
    Quality,
    QualityProblem,
    TaskFindings,
    TaskQuality,
    TimedPhase,
    main_results,
)
from gazebias.sessions.commands import suggest
from gazebias.sessions.saccade.records import FoveaTest
from gazebias.sessions.session import Session
from gazebias.sessions.settings.intervals import length_ms
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import Episode

# The moments of one saccade, in their order. A trial stores each with the saccade's number added.
MOMENTS = ("cue_ms", "onset_ms", "trigger_ms", "flip_ms", "landing_ms")
ABORTED_SHARE = Limits(0.3, 0.6)
LATE_CHANGES_SHARE = Limits(0.1, 0.5)
ABORT_REMEDIES = {
    "blink": "Ask the participant to blink between trials.",
    "early_saccade": "Remind the participant to wait until the fixated patch vanishes.",
    "late_saccade": "Remind the participant to move as soon as the fixated patch vanishes.",
    "no_answer": "Remind the participant of the keys and of the time allowed.",
}


def _timed_phases(episode: Episode, study: Study) -> Iterator[TimedPhase]:
    settings, result = study.saccade, episode.result or {}
    set_ms = partial(length_ms, settings, of_trial=episode.plan.get("intervals_ms", {}))
    saccades_made = 0
    for flip, following in pairwise(episode.flips):
        real_ms = following.flip_ms - flip.flip_ms
        if flip.phase == "blank" and following.phase in ("prior", "fixation"):
            yield TimedPhase("blank", set_ms("between_trials_ms"), real_ms)
        elif flip.phase == "prior":
            yield TimedPhase("prior", set_ms("prior_ms"), real_ms)
        elif flip.phase == "hint":
            yield TimedPhase("hint", settings.hint_ms, real_ms)
        elif flip.phase == "patches" and following.phase in ("cue", "answer"):
            # After a saccade, the viewing time counts from when the eye came to rest.
            rest_ms = result.get(f"rest_ms_{saccades_made}")
            if not saccades_made:
                yield TimedPhase("first patch", set_ms("viewing_ms"), real_ms)
            elif rest_ms is not None:
                viewed_ms = following.flip_ms - rest_ms
                yield TimedPhase("patch after a landing", set_ms("viewing_ms"), viewed_ms)
            saccades_made += 1


def _measure(session: Session) -> TaskFindings:
    saccades = _saccade_table(session)
    landed = saccades.dropna(subset="in_flight")
    summary = {
        "landed_saccades": len(landed),
        "in_flight_share": landed["in_flight"].astype(float).mean(),
        "median_spare_ms": landed["spare_ms"].median(),
        "fovea_test_rounds": math.nan,
        "fovea_test_accuracy": math.nan,
        "fovea_test_passed": math.nan,
    }
    # Only a first visit has this test. Its last round is the one that counts.
    if rounds := session.all(FoveaTest):
        last = rounds[-1]
        summary["fovea_test_rounds"] = len(rounds)
        summary["fovea_test_accuracy"] = last.correct / last.answered if last.answered else math.nan
        summary["fovea_test_passed"] = last.passed
    return TaskFindings(summary, {"saccades": saccades})


def _saccade_table(session: Session) -> pd.DataFrame:
    """Return a row for each saccade that changed the display, with its moments on the task's clock.

    One that never landed has no time to spare.
    """
    rows = []
    for episode, frame_ms in timed_episodes(session):
        values = (episode.result or {}) | episode.measures
        to_light_ms = flip_to_light_ms(session.info.rig.screen, frame_ms)
        for number in count(1):
            if f"flip_ms_{number}" not in values:
                break
            row = {name: values.get(f"{name}_{number}") for name in (*MOMENTS, "in_flight")}
            if (landing_ms := row["landing_ms"]) is not None:
                row["spare_ms"] = round(landing_ms - row["flip_ms"] - to_light_ms, 3)
            row |= {"trial": episode.plan["trial"], "saccade": number}
            row |= {"practice": int(episode.plan["practice"]), "aborted": values["aborted"]}
            rows.append(row)
    columns = ["trial", "saccade", "practice", "aborted", *MOMENTS, "spare_ms", "in_flight"]
    types = dict.fromkeys([*MOMENTS, "spare_ms"], "float64") | {"in_flight": "Int64"}
    return pd.DataFrame(rows, columns=columns).astype(types)


def _problems(session: Session, quality: Quality) -> Iterator[QualityProblem]:
    summary = quality.summary
    if unfocused := summary["unfocused_trials"]:
        finding = f"The window lost the focus in {unfocused} of the trials, which can delay frames."
        remedy = "Type in the terminal during breaks, not during trials."
        yield QualityProblem(False, finding, remedy)

    late_share = 1 - summary["in_flight_share"]
    yield from LATE_CHANGES_SHARE.problems(
        late_share,
        f"{late_share:.0%} of the display changes came after the eye had landed.",
        f"{TIMING_REMEDY} The setting analysis.saccade.exclude_late_changes leaves those trials "
        "out.",
    )

    if quality.abort_reasons:
        share = summary["aborted_trials"] / (summary["aborted_trials"] + summary["trials"])
        commonest = next(iter(quality.abort_reasons))
        reason = commonest.replace("_", " ")
        yield from ABORTED_SHARE.problems(
            share,
            f"{share:.0%} of the main trials were aborted, most often for: {reason}.",
            ABORT_REMEDIES.get(commonest, "Recalibrate, and check the head's position."),
        )

    rounds = session.all(FoveaTest)
    if rounds and not rounds[-1].passed:
        finding = "The test at the fovea was not passed: this person may not see the patches."
        exclude = suggest("exclude", "--participant", session.info.participant, "--reason", "WHY")
        remedy = f"Unless you know another cause, run {exclude} in the study's folder."
        yield QualityProblem(True, finding, remedy)


def _trial_lines(session: Session, quality: Quality) -> PageLines:
    reasons = ", ".join(f"{reason} {number}" for reason, number in quality.abort_reasons.items())
    lines = {"Aborted": reasons.replace("_", " ") or "0"}
    if rounds := session.all(FoveaTest):
        scores = (f"{test.correct} of {test.answered}" for test in rounds)
        lines["Right in the test at the fovea"] = ", then ".join(scores)
    return lines


def _screen_lines(session: Session, quality: Quality) -> PageLines:
    summary = quality.summary
    if not summary["landed_saccades"]:
        return {}
    in_flight = f"{summary['in_flight_share']:.1%} of {summary['landed_saccades']}"
    if session.info.rig.screen.lag_ms is None:
        in_flight += " (lag not measured)"
    return {
        "Changed in flight": in_flight,
        "Median time to spare": f"{summary['median_spare_ms']:.1f} ms",
    }


SACCADE_QUALITY = TaskQuality(
    answers=lambda session: main_results(session, "choice"),
    timed_phases=_timed_phases,
    measure=_measure,
    problems=_problems,
    trial_lines=_trial_lines,
    screen_lines=_screen_lines,
)
