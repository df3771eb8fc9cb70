"""The order of the timer's calls into CuPy, which is mocked. No GPU is involved."""

import sys
from unittest.mock import MagicMock

import pytest

from opconform_cupy import CupyDevice


@pytest.fixture
def cupy(monkeypatch: pytest.MonkeyPatch) -> MagicMock:
    module = MagicMock()
    module.cuda.get_elapsed_time.return_value = 2.0
    monkeypatch.setitem(sys.modules, "cupy", module)
    return module


def test_the_flush_is_outside_the_events_and_the_device_is_idle_around_them(cupy: MagicMock) -> None:
    assert CupyDevice().time(cupy.run) == 0.002
    steps = ("deviceSynchronize", "memset_async", "record", "run")
    order = [step for name, _, _ in cupy.mock_calls if (step := name.rpartition(".")[2]) in steps]
    assert " ".join(order).endswith(
        "deviceSynchronize memset_async record run record deviceSynchronize record"
    )


@pytest.mark.parametrize(("idle_ms", "seconds"), [(2.01, 0.002), (7.0, 0.007)])
def test_work_left_on_another_stream_counts(cupy: MagicMock, idle_ms: float, seconds: float) -> None:
    cupy.cuda.get_elapsed_time.side_effect = [2.0, idle_ms]
    assert CupyDevice().time(cupy.run) == seconds
