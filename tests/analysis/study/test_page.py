"""A whole report as its reader meets it: in a browser, on a phone, on paper, and in R."""

import base64
import json
import re
import shutil
from urllib.parse import unquote

import pandas as pd
import pytest

from gazebias.analysis.report.blocks import Section, Table
from gazebias.analysis.report.write import write_report
from gazebias.analysis.study.about import data_in_words
from gazebias.analysis.study.analyze import analyze
from gazebias.analysis.study.dataset import Selection, gather
from gazebias.analysis.study.descriptions import USERS_OWN
from gazebias.sessions.cohort.people import exclude
from gazebias.sessions.tables import read_trials
from support.trial_tables import BANDIT
from support.visits import visit

pytestmark = pytest.mark.slow

# Inside margins of 13 mm.
A4_PX, PHONE_PX = 695, 390
REASON = "fell asleep on Tuesday"
UNFOLD = "document.querySelectorAll('details').forEach(each => { each.open = true })"
CLIPPED_CELLS = """[...document.querySelectorAll('td, th')].filter(cell => {
    const box = cell.getBoundingClientRect(), table = cell.closest('table').parentElement;
    const room = table.getBoundingClientRect();
    return box.right > Math.min(innerWidth, room.right) + 1 || box.bottom > room.bottom + 1
        || cell.scrollWidth > cell.clientWidth + 1;
}).map(cell => cell.textContent)"""


@pytest.fixture(scope="module")
def report(study, tmp_path_factory):
    folder = shutil.copytree(study, tmp_path_factory.mktemp("page") / "study")
    visit(folder, "bandit", "synthetic.gaze_loss_probability=0", participant="009")
    exclude(folder, "synthetic", "009", REASON)
    people = pd.DataFrame({"participant": ["007", "008"], "diary": ["met on 2024-05-01", "none"]})
    return analyze([folder], folder.parent / "out", models=["m1", "m6"], participants=people)


def test_the_summary_names_the_papers_and_who_was_left_out_in_plain_words(page, report):
    page.open(report)
    summary = page.value("document.querySelector('header').innerText")
    for words in ("Tarantola", "Chattoraj", "2 participants, from 4 sessions", "009 (excluded by"):
        assert words in summary
    assert not re.search(r"\bm\dp?\b|exact observer|log_tau", summary)
    page.value("scrollTo(0, 3000)")
    assert page.value("document.querySelector('nav').getBoundingClientRect().top") == 0


def test_every_file_is_linked_and_every_link_leads_somewhere(page, report):
    page.open(report)
    links = set(page.value("[...document.links].map(link => link.getAttribute('href'))"))
    files = {p.relative_to(report.parent).as_posix() for p in report.parent.glob("*/*")}
    assert {unquote(link) for link in links if link[0] != "#"} == files | {"results.json"}
    for place in (link for link in links if re.fullmatch(r"#[\w-]+", link)):
        assert page.value(f"Boolean(document.querySelector('{place}'))")


@pytest.mark.parametrize(
    ("name", "words"), [("figures/bandit_dwell.svg", "Dwell"), ("results.json", "verdict")]
)
def test_a_click_opens_the_file(page, report, name, words):
    page.open(report)
    page.click(f"a[href='{name}']")
    page.await_load(report.parent / name)
    assert words in page.value("document.documentElement.textContent")


@pytest.mark.parametrize("name", ["tables/bandit_trials.csv", "figures/bandit_dwell.pdf"])
def test_a_click_fetches_a_table_or_a_pdf(page, report, name, tmp_path):
    page.open(report)
    page.send("Page.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
    page.click(f"a[href='{name}']")
    assert page.await_event("Network.responseReceived", name)["response"]["status"] == 200


@pytest.mark.parametrize(
    ("width_px", "media"), [(A4_PX, "print"), (PHONE_PX, "screen"), (1200, "screen")]
)
def test_nothing_is_clipped(page, report, saccade, tmp_path, width_px, media):
    wide = pd.DataFrame({f"a_long_name_{n}": ["W" * 70, -123456.789] * 10 for n in range(12)})
    odd = write_report(tmp_path, "W" * 90, [Section("", [Table("wide", "", wide)])])
    for path in (report, saccade.folder / "quality.html", odd):
        page.open(path, width_px, media)
        page.value(UNFOLD)
        assert page.value("document.querySelectorAll('td').length") > 10
        assert page.value(CLIPPED_CELLS) == []
        assert page.value("document.documentElement.scrollWidth <= innerWidth")


def test_labels_are_legible_on_a_phone(page, report):
    page.open(report, PHONE_PX)
    page.value(UNFOLD)
    images = page.value("[...document.images].map(image => [image.src, image.width])")
    for source, width_px in images:
        svg = base64.b64decode(source.split(",")[1]).decode()
        width_pt = float(re.search(r'width="([\d.]+)pt"', svg)[1])
        smallest_pt = min(map(float, re.findall(r"font[^;]*? ([\d.]+)px", svg)))
        assert smallest_pt * width_px / width_pt >= 8


def test_a_persons_results_and_quality_stand_together(page, report):
    page.open(report)
    page.value(UNFOLD)
    first, _, last = page.value("[...document.querySelectorAll('.card')].map(c => c.innerText)")
    for words in ("007", "free choices", "Quality of bandit visit 1", "007, saccade visit 1"):
        assert words in first
    assert "Left out: excluded by the experimenter." in last


def test_the_analysed_trials_can_be_read_again(report):
    results = json.loads((report.parent / "results.json").read_bytes())
    bandit = read_trials(report.parent / "tables/bandit_trials.csv")
    assert len(bandit) == results["bandit"]["performance"]["choices"]
    saccade = read_trials(report.parent / "tables/saccade_trials.csv")["participant"]
    people = results["saccade"]["participants"]
    assert saccade.value_counts().to_dict() == {who: own["trials"] for who, own in people.items()}


def test_every_column_is_described_and_no_table_mixes_people_with_groups(report):
    dictionary = pd.read_csv(report.parent / "tables/columns.csv")
    assert dictionary.loc[dictionary["description"] == USERS_OWN, "column"].tolist() == []
    for path in set(report.parent.glob("tables/*.csv")) - {report.parent / "tables/columns.csv"}:
        rows = pd.read_csv(path)
        assert list(rows) == dictionary.loc[dictionary["table"] == path.stem, "column"].tolist()
        assert rows.filter(["participant"]).notna().all(axis=None)


def test_nothing_private_is_written(report):
    for path in report.parent.rglob("*.*"):
        content = path.read_bytes()
        for private in (REASON, "2024-05-01", str(report.parent.parent)):
            assert private.encode() not in content


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("chambon2020_exp2.csv", "chambon2020_exp2.csv"),
        ("01_task_2024-05-01_10h30.csv", "1 trial table"),
        ("01_2024_May_01.csv", "1 trial table"),
        ("run 1.5.24.csv", "1 trial table"),
    ],
)
def test_a_table_is_named_unless_its_name_holds_a_date(tmp_path, name, words):
    paths = [tmp_path / name]
    paths[0].write_text(BANDIT, encoding="utf-8")
    assert data_in_words(gather(paths, Selection()), paths).endswith(f"from {words}.")
