import pytest

from opconform.check.examiner import Examiner
from opconform.testing.shipping import LocalWorker


@pytest.fixture
def without_a_worker(monkeypatch):
    """`assert_conforms` runs its kernel in this process."""

    def examiner(backend, limits, *_):
        return Examiner(backend, limits, worker=LocalWorker(backend.source, limits))

    monkeypatch.setattr("opconform.testing.one_call.examiner_for", examiner)
    monkeypatch.setattr("opconform.check.job.INLINE_SHRINK_S", 60)  # A busy machine must not cut it short.
