import runpy

import pytest

from support.manual import DOCS


@pytest.mark.slow
def test_the_worked_numbers_are_those_that_the_analysis_gives():
    script = runpy.run_path(str(DOCS / "make_saccade_figure.py"))
    studies = script["simulate_studies"]()
    page = (DOCS / "saccade-analysis.md").read_text(encoding="utf-8")
    lines = script["table_rows"](studies) + script["worked_person"](studies["One cognitive sample"])
    assert [line for line in lines if line not in page] == []
    assert [study.overall.side_of_half for study in studies.values()] == [1, 1, 1]
