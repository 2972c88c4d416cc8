import pytest

from gazebias.sessions.tables import read_trials


@pytest.fixture
def read(tmp_path):
    """Save text as a file, exactly as given, and read it back."""

    def read_text(text, name="trials.csv", **options):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_trials(path, **options)

    return read_text
