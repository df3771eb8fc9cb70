import pytest

from opconform.check.examiner import Examiner
from opconform.testing import one_call
from opconform.testing.shipping import LocalWorker


@pytest.fixture
def check(monkeypatch):
    """A quick `assert_conforms` in this process, since a worker would take seconds to import torch."""

    def examiner(backend, limits, caller):
        return Examiner(backend, limits, worker=LocalWorker(backend.source, limits))

    monkeypatch.setattr(one_call, "examiner_for", examiner)
    return lambda *functions, **options: one_call.assert_conforms(*functions, profile="quick", **options)
