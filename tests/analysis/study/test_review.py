import pickle

import pytest

from gazebias.analysis.study import review
from gazebias.analysis.study.quality.section import quality_section
from gazebias.sessions.storage.files import plain
from gazebias.sessions.storage.layout import session_folders


@pytest.mark.slow
def test_results_do_not_depend_on_the_number_of_workers(study, monkeypatch):
    def outcome():
        reviews = review.review_sessions(session_folders(study))
        return plain(quality_section(reviews).results), [each.viewed for each in reviews]

    alone = outcome()
    monkeypatch.setattr(review, "SESSIONS_PER_WORKER", 2)
    assert outcome() == alone


def test_a_review_keeps_no_samples(bandit):
    sample_bytes = sum(bandit.samples(episode).nbytes for episode in bandit.episodes("bandit"))
    assert len(pickle.dumps(review.review_session(bandit.folder))) < sample_bytes / 20
