import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import gazebias as gb
from gazebias.analysis.study.export import export_bids
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.bandit.settings import BanditSettings
from gazebias.sessions.bandit.symbols import image_names
from support.visits import trials_csv, visit

MAIN = ["cat", "red apple", "007", "Äpfel"]
PRACTICE = ["sun", "moon"]


def names_of(*paths):
    return list(image_names(BanditSettings.model_construct(symbol_images=paths)).values())


@pytest.mark.slow
def test_a_labs_images_go_by_their_names_in_tables_and_in_an_export(tmp_path):
    study = tmp_path / "study"
    files = [f"{name}.png" for name in MAIN + PRACTICE]
    (tmp_path / "images").mkdir()
    for index, name in enumerate(files):
        Image.new("L", (30, 20), 40 * index).save(tmp_path / "images" / name)
    paths = [f"../images/{name}" for name in files]
    session = visit(study, "bandit", f"bandit.symbol_images={paths}")
    by_letter = dict(zip("ABCDEF", MAIN + PRACTICE, strict=True))
    lefts = [by_letter[plan.symbols[0]] for plan in session.info.schedule]

    assert trials_csv(session)["left"].tolist() == lefts
    # The journal holds letters, as that of an earlier release does.
    assert gb.read_trials(study)["left"].tolist() == lefts[2:]
    assert replay_session(session).differences == []

    out = tmp_path / "bids"
    export_bids(study, out)

    def table(pattern):
        return pd.read_csv(next(out.rglob(pattern)), sep="\t", dtype=str)

    assert table("*_beh.tsv")["left"].tolist() == lefts
    offers = table("*_events.tsv").query("trial_type == 'choice'")["drawn"]
    assert all(f" {name};" in f"{drawn};" for drawn, name in zip(offers, lefts, strict=True))
    allocated = [by_letter[letter] for letter in session.info.cell.symbols]
    assert table("participants.tsv")["symbols"][0].split("; ") == allocated
    protocol = next(out.rglob("*_protocol.json")).read_text(encoding="utf-8")
    assert json.loads(protocol)["symbol_names"] == by_letter
    assert "images/" not in protocol


def test_a_name_has_no_folder_of_any_system():
    assert names_of("C:\\lab\\cat.PNG", "/home/jo/dog.v2.jpg") == ["cat", "dog.v2"]


def test_names_that_would_be_alike_keep_their_letters():
    assert names_of("faces/1.png", "houses/01.png") == ["1 (A)", "01 (B)"]


@given(st.lists(st.text("aA1 ;.\t/", min_size=1, max_size=3), min_size=6, max_size=6))
def test_every_image_has_a_name_of_its_own(paths):
    names = names_of(*paths)
    assert len({name.casefold() for name in names}) == 6
    assert all(name and name == name.strip() and not {";", "\t"} & set(name) for name in names)
