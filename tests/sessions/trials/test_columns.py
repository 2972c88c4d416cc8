from pathlib import Path

import pytest

from gazebias.sessions.trials.columns import BANDIT, SACCADE, SHARED


@pytest.mark.parametrize("columns", [SHARED, BANDIT, SACCADE])
def test_the_manual_lists_every_column_as_the_schema_has_it(columns):
    manual = (Path(__file__).parents[3] / "docs/trial-tables.md").read_text(encoding="utf-8")
    rows = [
        f"| {'**' * c.required}`{name}`{'**' * c.required} | {c.units} | {c.description} |"
        for name, c in columns.items()
    ]
    assert "\n".join(["|---|---|---|", *rows, "\n"]) in manual, "\n".join(rows)
