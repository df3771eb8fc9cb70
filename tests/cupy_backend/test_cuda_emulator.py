"""The emulator gives CUDA's results where CUDA defines them, and exposes the kernel where it does not."""

import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pytest

from opconform_cupy import CudaKernel, Gpu
from opconform_cupy.runtime.emulated import KernelFault

Sample: TypeAlias = Callable[..., CudaKernel]
POISON = 0x7F7F7F7F


def test_every_thread_of_a_3d_grid_runs_once(gpu: Gpu, sample: Sample) -> None:
    out = gpu.zeros((12, 70), np.int32)
    gpu.launch(sample("coordinates"), (2, 3, 2), (5, 7, 2), out)
    np.testing.assert_array_equal(gpu.download(out), 1000 * np.arange(12)[:, None] + np.arange(70))


def test_a_barrier_orders_shared_memory_and_its_absence_shows(gpu: Gpu, sample: Sample) -> None:
    out = gpu.empty((2, 96), np.int32)
    gpu.launch(sample("reverse"), 2, 96, out, True)
    np.testing.assert_array_equal(gpu.download(out), np.arange(192).reshape(2, 96)[:, ::-1])
    gpu.launch(sample("reverse"), 2, 96, out, False)
    # Blocks take their threads in opposite orders, so each half reads too early in one of them.
    assert (gpu.download(out)[0, :48] == POISON).all()
    assert (gpu.download(out)[1, 48:] == POISON).all()


def test_each_block_finds_shared_memory_poisoned(gpu: Gpu, sample: Sample) -> None:
    out = gpu.zeros(3, np.int32)
    gpu.launch(sample("leftover"), 3, 1, out)
    assert gpu.download(out).tolist() == [POISON] * 3


def test_shuffles_and_ballots(gpu: Gpu, sample: Sample) -> None:
    out, thread = gpu.empty((64, 6), np.int64), np.arange(64)
    gpu.launch(sample("exchanges"), 2, 64, out)
    results = gpu.download(out)
    sources = [
        thread // 8 * 8 + 3,
        np.where(thread % 32 < 27, thread + 5, thread),
        np.where(thread % 16 >= 2, thread - 2, thread),
        thread ^ 9,
        thread // 16 * 16 + 1,
    ]
    np.testing.assert_array_equal(results[:, [0, 1, 2, 3, 5]].T - 2**40, sources)
    ballots = (thread % 3 == 0).reshape(2, 32) @ (1 << np.arange(32))
    np.testing.assert_array_equal(results[:, 4], ballots.repeat(32))


@pytest.mark.parametrize(
    ("name", "message"), [("divergent_barrier", "different barriers"), ("divergent_shuffle", "never arrive")]
)
def test_divergence_is_a_fault_that_the_next_launch_survives(
    gpu: Gpu, sample: Sample, name: str, message: str
) -> None:
    with pytest.raises(KernelFault, match=message):
        gpu.launch(sample(name), 1, 64)
    count = gpu.zeros(1, np.int32)
    gpu.launch(sample("early_return"), 3, 1024, count)
    assert gpu.last(count) == 3 * 40


@pytest.mark.parametrize(("at", "place"), [(5, "past the end"), (-1, "before the start")])
def test_a_write_outside_an_allocation_is_a_fault(gpu: Gpu, sample: Sample, at: int, place: str) -> None:
    with pytest.raises(KernelFault, match=place):
        gpu.launch(sample("write_at"), 1, 1, gpu.empty(5, np.int32), at)


@pytest.mark.usefixtures("gpu")
def test_a_misaligned_vector_access_crashes(sample: Sample) -> None:
    program = f"""
from opconform.worker.limits import forbid_core_files
from opconform_cupy import CudaKernel, emulated_backend
forbid_core_files()
gpu, kernel = emulated_backend.device, CudaKernel({str(sample("write_four").path)!r}, "write_four")
for offset in (4, 1):
    gpu.launch(kernel, 1, 1, gpu.empty(8, "float32")[offset:])
    print(offset, flush=True)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.stdout == "4\n"
    assert -done.returncode in (signal.SIGILL, signal.SIGTRAP)


def test_float_atomics_flush_subnormals_as_the_hardware_does(gpu: Gpu, sample: Sample) -> None:
    total = gpu.zeros(1, np.float32)
    gpu.launch(sample("add_atomically"), 1, 4, total, 1e-40)
    assert gpu.download(total)[0] == 0


def test_half_conversions_agree_with_numpy(gpu: Gpu, sample: Sample) -> None:
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    finite = np.unique(halves[np.isfinite(halves)]).astype(np.float32)
    ties = np.append((finite[1:] + finite[:-1]) / 2, np.float32([65520, -65520, 1e9, 1e-30, np.inf, np.nan]))
    singles = np.concatenate([finite, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    kernel = sample("convert", ["float16", "float32"], ["float16", "float32"])
    for values, dtype in ((halves, np.dtype("float32")), (singles, np.dtype("float16"))):
        out = gpu.empty(values.size, dtype)
        gpu.launch(kernel[dtype, values.dtype], 1, 32, out, gpu.upload(values), values.size)
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(gpu.download(out), values.astype(dtype))


@pytest.mark.parametrize(
    "misuse",
    [
        np.asarray,
        np.sum,
        bool,
        list,
        lambda a: a + 1,
        lambda a: a == 0,
        lambda a: a[[0]],
        lambda a: int(a[0]),
    ],
)
def test_the_host_cannot_compute_with_a_device_array(gpu: Gpu, misuse: Callable[[Any], object]) -> None:
    with pytest.raises(TypeError):
        misuse(gpu.zeros(3, np.float32))


def test_views_share_memory_and_only_device_arrays_download(gpu: Gpu) -> None:
    array = gpu.zeros(6, np.int32)
    array.reshape(2, 3).swapaxes(0, 1)[::-1, 1] = gpu.upload(np.array([1, 2, 3], np.int32))
    assert gpu.download(array[::-1]).tolist() == [1, 2, 3, 0, 0, 0]
    with pytest.raises(TypeError, match="not an array on the device"):
        gpu.download(np.zeros(1))
