"""Everything that the report says about the learning models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from gazebias.analysis.bandit.fitting.verdict import Verdict
from gazebias.analysis.report.blocks import Block
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings


@dataclass(frozen=True)
class ModelFindings:
    """`results` belongs under "bandit" in results.json.

    `trialwise` has a row for each answered trial and side: participant, visit, trial, side, symbol,
    chosen, rewarded, value, prediction_error, learning_rate. `cell_rates` has a row for each
    person: participant and the four CELLS. Both are None without a sound fit of the paper's model.
    """

    verdict: Verdict
    headlines: list[str]
    blocks: list[Block]
    results: dict[str, Any]
    trialwise: pd.DataFrame | None
    cell_rates: pd.DataFrame | None


def model_findings(
    trials: pd.DataFrame,
    settings: BanditAnalysisSettings,
    seed: int,
    models: Sequence[str] | None = None,
    progress: Progress = silent,
) -> ModelFindings:
    raise NotImplementedError
