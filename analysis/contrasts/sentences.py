"""Put contrasts and interactions into words, for the top of either task's report.

A headline starts with its finding and a colon. It goes on to the bias at each level with the number
of people there, and to each change with its interval.
"""

from collections.abc import Mapping, Sequence
from itertools import permutations

from gazebias.analysis.contrasts.contrast import (
    SLOPE,
    Contrast,
    Tested,
    difference_name,
    level_values,
)
from gazebias.analysis.contrasts.factors import Factor
from gazebias.analysis.contrasts.interaction import Cell, Interaction
from gazebias.analysis.contrasts.overlap import overlap_warnings
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report.blocks import Results
from gazebias.analysis.report.wording import columns_in_words, counted, listed
from gazebias.sessions.settings.base import CROSSED

FORCED_LEVELS = {"0": "free choices", "1": "forced choices"}
# The chance that one 95% interval excludes 0 although nothing differs.
FALSE_FINDING_RATE = 0.05


def headlines_of(
    contrasts: Sequence[Contrast], interactions: Sequence[Interaction], noun: str
) -> list[str]:
    """Write all headlines. Interactions come first, as they change what a contrast means.

    `noun` is what the task calls its bias.
    """
    headlines = [interaction_in_words(interaction, noun) for interaction in interactions]
    headlines += [contrast_in_words(contrast, noun) for contrast in contrasts]
    overlaps = {contrast.name: contrast.overlap for contrast in contrasts if contrast.overlap}
    headlines += overlap_warnings(overlaps)
    return [*headlines, _tests_in_words(count_tests([*contrasts, *interactions]))]


def comparisons_in_methods(results: Results, noun: str) -> list[str]:
    """Say, for the methods, which interactions were tested and how many tests there were in all.

    `results` are the task's, as in results.json.
    """
    if not results.get("by"):
        return []
    sentences = []
    if pairs := [name.replace(CROSSED, " with ") for name in results["interactions"]]:
        sentences.append(
            f"An interaction ({listed(pairs)}) was tested as a difference of differences between "
            f"the cells' values of the {noun}."
        )
    if len(results["by"]) > 1:
        sentences.append("Each column's effect was adjusted for the others.")
    if (count := results["comparison_tests"]) > 1:
        sentences.append(f"The {count} tests' 95% intervals were not corrected for their number.")
    return sentences


def count_tests(comparisons: Sequence[Tested]) -> int:
    """Count the changes that could be estimated, each of which might have been claimed."""
    return sum(change.is_known for tested in comparisons for change in tested.changes.values())


def level_in_words(factor: Factor, level: str) -> str:
    """Name a level, as in "group patients", "forced choices" or "age at +1 SD"."""
    if factor.name == "forced" and level in FORCED_LEVELS:
        return FORCED_LEVELS[level]
    return f"{factor.name} {level}" if factor.levels else f"{factor.name} at {level}"


def short_level(factor: Factor, level: str) -> str:
    """Name a level where there is little room. Only a number needs its column's name with it."""
    return level if factor.levels and level[:1].isalpha() else level_in_words(factor, level)


def change_in_words(contrast: Contrast, change: str) -> str:
    """Name a change, as in "visit 2 minus visit 1" or "each SD of age (4.2)"."""
    factor = contrast.factor
    if change == SLOPE:
        return f"each SD of {factor.name} ({factor.sd:.3g})"
    # A level's own name may hold a dash, so the change's name is looked up and not split.
    pairs = {difference_name(*pair): pair for pair in permutations(contrast.levels, 2)}
    earlier, later = pairs[change]
    return f"{level_in_words(factor, later)} minus {level_in_words(factor, earlier)}"


def contrast_in_words(contrast: Contrast, noun: str = "bias") -> str:
    """Write a contrast's headline: the finding first, then each level and each change."""
    factor = contrast.factor
    finding = "differs" if contrast.has_finding else "does not clearly differ"
    describe = _with_interval if contrast.has_finding else _without_interval
    levels = []
    for name, bias in contrast.levels.items():
        size = f" ({counted(contrast.size_at(name), 'person')})" if factor.levels else ""
        levels.append(f"{describe(bias)} for {level_in_words(factor, name)}{size}")
    among = "" if factor.levels else f"among {counted(contrast.size_at('mean'), 'person')} "
    sentences = [
        f"The {noun} {finding} by {columns_in_words([factor.name])}{_adjustment(contrast)}: "
        f"{among}it is {listed(levels)}."
    ]
    for name, change in contrast.changes.items():
        if change.is_known:
            words = change_in_words(contrast, name)
            subject = f"The slope for {words}" if name == SLOPE else f"The difference, {words},"
            sentences.append(_change_sentence(contrast, name, subject))
    if contrast.overlap is not None and factor.levels and not factor.is_within:
        sentences.append(_unadjusted_sentence(contrast))
    if contrast.measures:
        names = {name: level_in_words(factor, name) for name in contrast.levels}
        sentences.append(_measures_sentence(contrast.measures, names))
    if contrast.reliability is not None:
        sentences.append(f"Test-retest reliability is {contrast.reliability.in_words(2)}.")
    return " ".join(sentences)


def interaction_in_words(interaction: Interaction, noun: str = "bias") -> str:
    """Write an interaction's headline: the finding, the cells row by row, and each test."""
    along, rows = cells_in_rows(interaction)
    (across,) = (factor for factor in interaction.crossing if factor != along)
    finding = "differs" if interaction.has_finding else "does not clearly differ"
    claim = (
        f"The effect of {columns_in_words([along.name])} on the {noun} {finding} by "
        f"{columns_in_words([across.name])}{_adjustment(interaction)}"
    )
    row_phrases = []
    for level, cells in rows.items():
        sizes = [interaction.sizes[cell] for cell in cells]
        # Where `along` is a category between people, each cell has people of its own.
        are_same_people = len(set(sizes)) == 1 and (along.is_within or not along.levels)
        row_name, biases = level_in_words(across, level), []
        if are_same_people:
            row_name += f" ({counted(sizes[0], 'person')})"
        for place, cell, size in zip(level_values(along), cells, sizes, strict=True):
            bias = f"{_without_interval(interaction.cells[cell])} for {short_level(along, place)}"
            biases.append(bias if are_same_people else f"{bias} ({counted(size, 'person')})")
        row_phrases.append(f"in {row_name} the {noun} is {listed(biases)}")
    sentences = [f"{claim}: {'; '.join(row_phrases)}."]
    sentences += [
        _change_sentence(interaction, name, f"The interaction, {name},")
        for name, change in interaction.changes.items()
        if change.is_known
    ]
    if interaction.measures:
        names = {cell.name: cell_in_words(interaction, cell) for cell in interaction.cells}
        sentences.append(_measures_sentence(interaction.measures, names))
    return " ".join(sentences)


def cells_in_rows(interaction: Interaction) -> tuple[Factor, dict[str, list[Cell]]]:
    """Choose the factor that runs along a row, and give the cells by the other factor's level.

    A row is best read as a change in the same people, or as a slope. So a score runs along it if
    there is one, and else a factor that varies within people.
    """
    crossing = interaction.crossing
    along = min(crossing, key=lambda factor: (bool(factor.levels), not factor.is_within))
    rows: dict[str, list[Cell]] = {}
    for cell in interaction.cells:
        rows.setdefault(cell.second if along == crossing.first else cell.first, []).append(cell)
    return along, rows


def cell_in_words(interaction: Interaction, cell: Cell) -> str:
    """Name a cell, as in "loss/patient"."""
    return "/".join(map(short_level, interaction.crossing, cell))


def _adjustment(tested: Tested) -> str:
    return f", adjusted for {columns_in_words(tested.adjusted_for)}" if tested.adjusted_for else ""


def _change_sentence(tested: Tested, change: str, subject: str) -> str:
    """State one change. Among several, those that are findings are pointed out."""
    statement = f"{subject} is {_with_interval(tested.changes[change])}"
    if change in tested.doubts:
        return f"{statement}: {tested.doubts[change]}."
    if len(tested.changes) > 1 and tested.is_found(change):
        return f"{statement}: a clear one."
    return f"{statement}."


def _unadjusted_sentence(contrast: Contrast) -> str:
    """Give the groups as they are, so that a reader sees if adjusting has changed their order."""
    means = contrast.people.groupby("level")["bias"].mean()
    plain = listed(
        f"{means[level]:z.3f} for {level_in_words(contrast.factor, level)}"
        for level in contrast.levels
        if level in means
    )
    return f"Without the adjustment, people's own estimates average {plain}."


def _measures_sentence(measures: Mapping[str, str], names: Mapping[str, str]) -> str:
    """Say which kind of bias each number is. Both mappings are by level or cell."""
    places: dict[str, list[str]] = {}
    for place, measure in measures.items():
        places.setdefault(measure, []).append(names[place])
    if len(places) == 1:
        return f"This is the {next(iter(places))} bias, from the trials that can show it."
    kinds = ", and ".join(f"a {kind} bias for {listed(where)}" for kind, where in places.items())
    return f"These are different measures: {kinds}."


def _tests_in_words(count: int) -> str:
    if count < 2:
        return f"That is {counted(count, 'test')} beside the verdict."
    any_false = 1 - (1 - FALSE_FINDING_RATE) ** count
    return (
        f"Those are {count} tests beside the verdict, not corrected for their number. If nothing "
        f"differed, up to {any_false:.0%} of studies would still find something in one of them."
    )


def _without_interval(estimate: Estimate) -> str:
    return f"{estimate.mean:z.3f}" if estimate.is_known else "not measurable"


def _with_interval(estimate: Estimate) -> str:
    """Use a fourth decimal where an interval that excludes 0 would otherwise seem to reach it."""
    if not estimate.is_known:
        return _without_interval(estimate)
    an_end_rounds_to_zero = 0 in (round(estimate.low, 3), round(estimate.high, 3))
    return estimate.in_words(4 if estimate.sign and an_end_rounds_to_zero else 3)
