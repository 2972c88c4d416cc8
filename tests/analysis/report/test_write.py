import json
import re

import pandas as pd

from gazebias.analysis.report.blocks import Draft, Figure, Heading, Paragraph, Section, Table
from gazebias.analysis.report.style import literal, panels
from gazebias.analysis.report.write import MAX_SHOWN_ROWS, write_report

HOSTILE = "=<script>alert(1)</script> $\\frac$ {{ 7 * 7 }}"


def figure():
    drawing, (panel,) = panels()
    panel.set_xlabel(literal(HOSTILE))
    return Figure("drawn", HOSTILE, HOSTILE, drawing, pd.DataFrame({"x": [1]}))


def test_only_a_figure_of_several_panels_has_letters():
    for columns, letters in ((1, [""]), (2, ["C", "D"])):
        _, axes = panels(1, columns, letters="CD")
        assert [panel.get_title("left") for panel in axes] == letters


def test_a_users_text_stays_text_in_every_block(tmp_path):
    table = Table("people", HOSTILE, pd.DataFrame({HOSTILE: [HOSTILE]}))
    draft = Draft(f"{HOSTILE} [____ age]")
    blocks = [Heading(HOSTILE), Paragraph(HOSTILE), table, figure(), draft]
    report = write_report(tmp_path, HOSTILE, [Section(HOSTILE, blocks, [HOSTILE])], banner=HOSTILE)
    page = report.read_text(encoding="utf-8")
    assert "<script>alert" not in page
    assert "{{ 7 * 7 }} <mark>[____ age]</mark>" in page
    assert (tmp_path / "tables/people.csv").read_text(encoding="utf-8") == f"'{HOSTILE}\n" * 2


def test_a_long_table_is_cut_in_the_page_but_whole_in_its_file(tmp_path):
    rows = pd.DataFrame({"x": range(MAX_SHOWN_ROWS + 5)})
    section = Section("Long", [Table("long", "Long", rows)], results={"a": {"b": float("nan")}})
    page = write_report(tmp_path, "Study", [section]).read_text(encoding="utf-8")
    assert page.count("<td data") == MAX_SHOWN_ROWS
    assert pd.read_csv(tmp_path / "tables/long.csv").equals(rows)
    assert json.loads((tmp_path / "results.json").read_bytes())["a"] == {"b": None}


def test_the_same_analysis_gives_the_same_bytes(tmp_path):
    one, other = (write_report(tmp_path / n, "Study", [Section("A", [figure()])]) for n in "ab")
    for name in ("report.html", "figures/drawn.pdf"):
        assert (one.parent / name).read_bytes() == (other.parent / name).read_bytes()


def test_a_pdf_has_a_journals_width_embedded_fonts_and_no_date(tmp_path):
    write_report(tmp_path, "Study", [Section("A", [figure()])])
    pdf = (tmp_path / "figures/drawn.pdf").read_bytes()
    width_pt = float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1])
    assert round(width_pt / 72 * 25.4) == 120
    assert b"/FontFile2" in pdf
    assert b"Date" not in pdf


def test_a_columns_digits_line_up_and_nothing_small_is_shown_as_zero(tmp_path):
    rows = pd.DataFrame(
        {
            "max_rhat": [1.0, 1.0094],
            "elpd_se": [18.0, 0.0002],
            "p_value": [0.0496, 1e-12],
            "count": [3.0, None],
        }
    )
    page = write_report(tmp_path, "", [Section("", [Table("t", "", rows)])]).read_text("utf-8")
    assert re.findall("<th>(.*?)<", page) == ["max R-hat", "ELPD SE", "p value", "count"]
    cells = " ".join(re.findall("<td data[^>]*>(.*?)<", page))
    assert cells == "1.000 18.00 0.0496 3 1.009 0.0002 1e-12 \N{EN DASH}"


def test_a_share_among_large_numbers_keeps_its_digits(tmp_path):
    rows = pd.DataFrame({"real_rate_hz": [377.71, 0.6532, 0.6468]})
    page = write_report(tmp_path, "", [Section("", [Table("t", "", rows)])]).read_text("utf-8")
    cells = re.findall("<t(?:h|d data[^>]*)>(.*?)<", page)
    assert cells == [
        "real rate (Hz)",
        "377.7",
        "0.653",
        "0.647",
    ]


def test_a_pdf_embeds_truetype_fonts_and_no_type_3(tmp_path):
    drawing, (first, _) = panels(1, 2)
    first.set_xlabel("Gaze (°) of $\\sigma_p$")
    drawn = Figure("drawn", "A figure", "", drawing, pd.DataFrame({"x": [1]}))
    write_report(tmp_path, "Title", [Section("Section", [drawn])])
    pdf = (tmp_path / "figures" / "drawn.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
