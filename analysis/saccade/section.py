"""The saccade task's section of the report."""

from collections.abc import Sequence

import pandas as pd

from gazebias.analysis.contrasts.blocks import summary_figure
from gazebias.analysis.report.blocks import Block, Heading, Paragraph, Section, Table
from gazebias.analysis.report.trials import analysed_trials
from gazebias.analysis.report.wording import listed
from gazebias.analysis.saccade.behaviour.aborts import abort_counts, abort_tests
from gazebias.analysis.saccade.columns import PAPERS_MATCH_PROBABILITY, SACCADES
from gazebias.analysis.saccade.findings import Findings, analyse_trials
from gazebias.analysis.saccade.fitting.likelihood import Likelihoods
from gazebias.analysis.saccade.fitting.summary import FitSummary, summarise_fits
from gazebias.analysis.saccade.fitting.surface import surface
from gazebias.analysis.saccade.report import behaviour_figures, model_figures, tables, wording
from gazebias.analysis.saccade.report.comparison_results import MEASURE, comparisons_part
from gazebias.analysis.saccade.report.results import bias_results
from gazebias.analysis.saccade.report.weight_results import weights_part
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.saccade_analysis import SaccadeAnalysisSettings
from gazebias.sessions.tables import analysed_rows

PAPER = "Chattoraj et al. (2021)"
DRAWING = "Drawing the saccade figures"


def saccade_section(
    trials: pd.DataFrame,
    settings: SaccadeAnalysisSettings,
    *,
    by: Sequence[str] = (),
    match_probability: float = PAPERS_MATCH_PROBABILITY,
    progress: Progress = silent,
) -> Section:
    """From a checked table that still has its practice and aborted rows.

    `by` names the columns to compare by. `match_probability` is for trials without their own.
    """
    own = trials.reindex(columns=["match_probability"])["match_probability"]
    completed = analysed_rows(trials.assign(match_probability=own.fillna(match_probability)))
    late = completed.reindex(columns=["late_changes"])["late_changes"]
    kept = completed[~(late > 0)] if settings.exclude_late_changes else completed
    found = analyse_trials(kept, settings, by, progress)
    fits = summarise_fits(found.people, found.likelihoods)

    progress(DRAWING, 0, 2)
    comparisons, weights = comparisons_part(found.comparisons), weights_part(found.members)
    blocks = [*_bias_blocks(found, fits, settings.alpha), *comparisons.blocks]
    blocks += [*_weight_blocks(found), *weights.blocks]
    progress(DRAWING, 1, 2)
    blocks += _model_blocks(fits, found.likelihoods, settings.n_sensory)
    progress(DRAWING, 2, 2)
    section = Section(
        "Saccade task",
        blocks=[*blocks, Heading("Lost trials", folded=True)],
        headlines=[*wording.bias_headlines(found, fits), *comparisons.headlines],
        paper=PAPER,
        results={"saccade": bias_results(found, fits) | weights.results | comparisons.results},
    )
    if fits:
        section.headlines += [
            *wording.varying_headlines(found),
            *wording.stronger_habit_headlines(found.group),
        ]
        people = pd.DataFrame(
            {"participant": each.name, "bias": each.confirmatory.share} for each in found.members
        )
        contrasts = [each.share for each in found.comparisons.by_column]
        section.picture = summary_figure(MEASURE, found.overall.share, people, contrasts)
    _add_aborts(section, trials[trials["practice"] == 0], settings.alpha)
    _add_late_changes(section, late.dropna(), settings.exclude_late_changes)
    if absent := sorted(set(trials["participant"]) - set(kept["participant"])):
        section.blocks.insert(0, Paragraph(wording.no_trials_note(absent), is_caution=True))
    if len(kept):
        section.blocks.append(analysed_trials("saccade", kept))
    return section


def _bias_blocks(found: Findings, fits: list[FitSummary], alpha: float) -> list[Block]:
    people, group = found.people, found.group
    if not people:
        return []
    rows = tables.people_table(people, fits)
    blocks: list[Block] = [Heading("Accuracy and bias"), Paragraph(wording.BIAS_METHOD)]
    if unknown := [person.name for person in people if not person.has_belief]:
        blocks.append(Paragraph(wording.unknown_belief_note(unknown), is_caution=True))
    if pooled := [each.share.factor.name for each in found.comparisons.by_column]:
        text = f"All but the comparisons below pool the levels of {listed(pooled)}."
        blocks.append(Paragraph(text, is_caution=True))
    blocks += [
        behaviour_figures.accuracy_figure(people),
        behaviour_figures.bias_figure(rows, group),
    ]
    if fits:
        blocks.append(Paragraph(wording.papers_test_finding(found, fits, alpha)))
    title = "Each person, with the share's 95% interval"
    blocks.append(Table("saccade_participants", title, rows, shown=False))
    if members := found.members:
        beliefs = tables.beliefs_table(members)
        blocks += [
            behaviour_figures.coefficients_figure(members, group),
            behaviour_figures.breakdown_figure(members),
            Table("saccade_beliefs", "The belief at each fixation", beliefs, shown=False),
        ]
    return blocks


def _weight_blocks(found: Findings) -> list[Block]:
    if not found.people:
        return []
    return [Heading("Choice weights"), behaviour_figures.weights_figure(found.people)]


def _model_blocks(fits: list[FitSummary], likelihoods: Likelihoods, n_sensory: int) -> list[Block]:
    if not fits:
        return []
    shared = surface(fits, likelihoods, n_sensory)
    shown = fits[: model_figures.MAX_PERSON_PANELS]
    own = {each.person.name: surface([each], likelihoods, n_sensory) for each in shown}
    examples = model_figures.example_observers(shared, fits)
    title = (
        "Bayes factors for the sampling observer (log10: above 1 favours it, below -1 the rival)"
    )
    blocks: list[Block] = [
        Heading("The active-sensing observer"),
        Paragraph(f"{wording.FIT_METHOD} {wording.fit_finding(fits)}"),
        model_figures.examples_figure(examples, fits),
        model_figures.maps_figure(shared, examples, fits),
        Heading("Each person's observer", folded=True),
        model_figures.contours_figure(own, fits),
        model_figures.parameters_figure(fits),
        Table("saccade_model_comparison", title, tables.comparison_table(fits)),
    ]
    if misfits := [each.person.name for each in fits if each.misfits]:
        blocks.append(Paragraph(wording.misfit_note(misfits), is_caution=True))
    return blocks


def _add_aborts(section: Section, attempts: pd.DataFrame, alpha: float) -> None:
    tests = abort_tests(attempts)
    dependent = list(tests.loc[tests["p_value"] < alpha, "stimulus"])
    finding = wording.abort_finding(attempts, tests, dependent)
    section.blocks.append(Paragraph(finding, is_caution=bool(dependent)))
    if dependent:
        section.headlines.append(finding)
    if attempts["aborted"].any():
        section.blocks.append(Table("saccade_aborts", "Aborted trials", abort_counts(attempts)))
    if len(tests):
        title = "Aborts by stimulus, within people (p-values corrected for the number of tests)"
        section.blocks.append(Table("saccade_abort_tests", title, tests))
    section.results["saccade"]["aborts"] = {
        "attempts": len(attempts),
        "aborted": int(attempts["aborted"].sum()),
        "depend_on_stimuli": bool(dependent) if len(tests) else None,
        "tests": tests.to_dict("records"),
    }


def _add_late_changes(section: Section, late: pd.Series, excluded: bool) -> None:
    in_flight = 1 - late.mean() / SACCADES
    section.results["saccade"]["changed_in_flight"] = in_flight
    if len(late):
        finding = wording.late_change_finding(in_flight, int((late > 0).sum()), excluded)
        section.blocks.append(Paragraph(finding))
