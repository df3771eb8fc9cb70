"""Limits on a GPU's memory, against mocks of CuPy and torch. No GPU is involved."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest

from cupy_backend.mock_card import MockCard
from opconform.cases.case import Case
from opconform.check import gpu_room
from opconform.check.backends import load_backends
from opconform.check.examiner import Examiner
from opconform.devices.torch_arrays import TorchCuda
from opconform.errors import GpuFull
from opconform.spec.catalog import catalog
from opconform.worker.process import Limits
from opconform.worker.staging import StagedArray


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    """The file that holds the free MiB, and the backend."""
    free = tmp_path_factory.mktemp("card") / "free"
    free.write_text("20000")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOCK_CARD", str(free))
        yield free, *load_backends([str(Path(__file__).with_name("mock_card.py"))], Limits())


def verdict_on(backend, op):
    case = Case(catalog().operator(op), (np.float32([1, -2]),), {})
    with Examiner(backend, Limits()) as examiner:
        return examiner.examine(case, examiner.route(case))


@pytest.mark.slow
def test_a_kernel_that_takes_more_than_the_limit_fails(card):
    free, backend = card
    free.write_text("20000")
    verdict = verdict_on(backend, "abs")
    assert verdict.status == "fail" and "Out of memory" in verdict.message


@pytest.mark.slow
def test_a_full_card_is_waited_for_and_never_blamed_on_the_kernel(card, monkeypatch):
    free, backend = card
    free.write_text("100")
    monkeypatch.setattr(gpu_room, "_WAITS_S", [0])
    with pytest.raises(GpuFull, match="100 MiB are free"):
        verdict_on(backend, "negative")
    monkeypatch.setattr(gpu_room, "time", SimpleNamespace(sleep=lambda _: free.write_text("20000")))
    assert verdict_on(backend, "negative").status == "pass"


@pytest.mark.slow
def test_the_default_jobs_fit_on_the_card(card):
    about = card[1].description
    cards = [replace(about, free_gpu_mib=mib) for mib in (None, 80_000, 2000)]
    assert [gpu_room.default_jobs(64, [one], 3072) for one in (about, *cards)] == [4, 64, 8, 1]
    assert "bfloat16" in about.lacking_dtypes and "float16" not in about.lacking_dtypes


def test_cupys_pool_is_limited_for_a_call_and_released_when_it_is_large():
    device = MockCard()
    device.pool.held = 100 << 20
    for own, inside in [(0, 150 << 20), (120 << 20, 120 << 20)]:
        device.pool.limit = own
        with device.limited_to(50 << 20):
            assert device.pool.limit == inside
        assert device.pool.limit == own
    device.tidy()
    assert device.pool.held == 100 << 20
    device.pool.held = 1 << 30
    device.tidy()
    assert device.pool.held == 0


def test_torchs_pool_is_limited_by_a_share_of_the_card():
    device = TorchCuda()
    device._module = MagicMock()
    cuda = device._module.cuda
    cuda.memory_reserved.return_value, cuda.get_device_properties().total_memory = 1 << 30, 8 << 30
    cuda.get_per_process_memory_fraction.return_value = 1.0
    for more in (1 << 30, 64 << 30):
        with device.limited_to(more):
            device.tidy()
    assert [call.args[0] for call in cuda.set_per_process_memory_fraction.mock_calls] == [0.25, 1, 1, 1]
    assert cuda.empty_cache.called


@pytest.mark.parametrize(
    ("layout", "before"), [("contiguous", 0), ("transposed", 0), ("reversed", 0), ("offset", 1)]
)
def test_without_guard_bands_an_array_ends_where_its_allocation_does(layout, before):
    device, values = MockCard(), np.arange(6, dtype=np.float16).reshape(2, 3)
    device.guard_bands = False
    staged = StagedArray(device, values, layout)
    assert staged._buffer.size == before + values.size
    assert device.download(staged.view).tolist() == values.tolist()
    assert staged.damage() == (False, False)
