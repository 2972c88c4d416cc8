import threading

from gazebias.cli import console
from gazebias.sessions.progress import tracked


def test_a_log_gets_a_line_at_each_quarter(monkeypatch, capsys):
    monkeypatch.setattr(console, "MAX_SILENCE_S", 3600)
    with console.progress_bars() as progress:
        assert list(tracked(range(8), "Counting", progress)) == list(range(8))
        assert not list(tracked([], "Nothing", progress))
    assert capsys.readouterr().err.splitlines() == [f"Counting: {n} of 8" for n in (0, 2, 4, 6, 8)]


def test_a_log_gets_the_latest_count_during_a_long_step(monkeypatch):
    heard = threading.Event()
    monkeypatch.setattr(console, "MAX_SILENCE_S", 0.01)
    monkeypatch.setattr(console, "say", lambda line: line == "Slow: 1 of 100" and heard.set())
    with console.progress_bars() as progress:
        progress("Slow", 0, 100)
        progress("Slow", 1, 100)
        assert heard.wait(60)
