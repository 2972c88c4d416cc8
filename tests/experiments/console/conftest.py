import pytest


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    """The console's private folder is kept apart from the user's own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
