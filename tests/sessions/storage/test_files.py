import pandas as pd

from gazebias.sessions.storage.files import write_csv


def test_a_gap_leaves_whole_numbers_whole_and_no_text_becomes_a_formula(tmp_path):
    table = pd.DataFrame({"choice": [-1, None], "=note": ["=1+1", None]}, dtype=object)
    write_csv(tmp_path / "t.csv", table.assign(kind=pd.Categorical([None, "@x"])))
    assert (tmp_path / "t.csv").read_bytes() == b"choice,'=note,kind\n-1,'=1+1,\n,,'@x\n"
