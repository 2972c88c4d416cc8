"""What every benchmark reports: rows whose keys are some of COLUMNS."""

Row = dict[str, object]
COLUMNS = ("case", "measure", "ours", "peak_mb", "peer", "theirs", "ratio", "target", "met")


def judged(case: str, measure: str, ours: float, target: str, met: bool) -> Row:
    return {"case": case, "measure": measure, "ours": ours, "target": target, "met": met}


def beside(peer: str, theirs: float, ratio: float) -> Row:
    """The cells that a comparison adds to a row."""
    return {"peer": peer, "theirs": theirs, "ratio": ratio}
