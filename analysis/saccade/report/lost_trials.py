"""The report's account of saccade trials that were aborted, or whose display changed too late.

The task swaps the patches while the eye is in flight, when the change cannot be seen. A *late
change* is one that reached the screen after the eye had landed. The tests of whether aborts depend
on the stimuli are in behaviour/aborts.py.
"""

import pandas as pd

from gazebias.analysis.report.blocks import Heading, Paragraph, Section, Table
from gazebias.analysis.saccade.behaviour.aborts import abort_counts, abort_tests
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings
from gazebias.sessions.saccade.columns import saccades_in


def lost_trials_part(
    attempts: pd.DataFrame, late_changes: pd.Series, settings: SaccadeAnalysisSettings
) -> Section:
    """Make this part of the section. Its results belong under the task's name.

    `attempts` are all main trials, completed or not. `late_changes` has the number of those in each
    completed trial for which it was recorded.
    """
    tests = abort_tests(attempts)
    causes = list(tests.loc[tests["p_value"] < settings.alpha, "stimulus"])
    finding = _abort_finding(attempts, tests, causes)
    part = Section("Lost trials")
    part.blocks += [
        Heading("Lost trials", folded=True),
        Paragraph(finding, is_caution=bool(causes)),
    ]
    if causes:
        part.headlines.append(finding)
    if attempts["aborted"].any():
        part.blocks.append(Table("saccade_aborts", "Aborted trials", abort_counts(attempts)))
    if len(tests):
        title = "Aborts by stimulus, within people (p-values corrected for the number of tests)"
        part.blocks.append(Table("saccade_abort_tests", title, tests))
    part.results["aborts"] = {
        "attempts": len(attempts),
        "aborted": int(attempts["aborted"].sum()),
        "depend_on_stimuli": bool(causes) if len(tests) else None,
        "tests": tests.to_dict("records"),
    }

    share_in_flight = 1 - late_changes.mean() / saccades_in(attempts)
    part.results["changed_in_flight"] = share_in_flight
    if len(late_changes):
        late_trials = int((late_changes > 0).sum())
        text = _late_change_finding(share_in_flight, late_trials, settings.exclude_late_changes)
        part.blocks.append(Paragraph(text))
    return part


def _abort_finding(attempts: pd.DataFrame, tests: pd.DataFrame, causes: list[str]) -> str:
    """Say how many trials were aborted, and on which features of the stimuli that depended."""
    aborted = int(attempts["aborted"].sum())
    if aborted == 0:
        return "The table holds no aborted trials."
    text = f"{aborted} of {len(attempts)} trials were aborted ({aborted / len(attempts):.1%})."
    if tests.empty:
        return f"{text} Too few have their stimuli on record to test whether these mattered."
    if not causes:
        return f"{text} There is no sign that this depended on the stimuli."
    return (
        f"{text} It depended on whether {', and on whether '.join(causes)}, so the completed "
        "trials are not a fair sample and the bias may be distorted."
    )


def _late_change_finding(share_in_flight: float, late_trials: int, were_excluded: bool) -> str:
    text = (
        f"{share_in_flight:.1%} of display changes in completed trials came before the eye landed."
    )
    if late_trials == 0:
        return text
    fate = "were left out" if were_excluded else "were kept (see exclude_late_changes)"
    return f"{text} Trials with a late change ({late_trials}) {fate}."
