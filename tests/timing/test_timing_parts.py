"""The parts that keep a timing honest, each alone."""

import hashlib
import math
import os
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from opconform import Csr, Device
from opconform.backend.observation import Observation
from opconform.bench.outer_clock import OuterClock, Reading
from opconform.bench.output_judge import OutputJudge, judge_calls
from opconform.bench.speed_limit import most_bytes_per_s, needed_bytes, unreachable
from opconform.bench.tasks import Variation, select_tasks
from opconform.bench.variants import Variant
from opconform.check.backends import load_backends
from opconform.devices.device import LibraryDevice
from opconform.runs.selection import Selection
from opconform.spec.catalog import catalog
from opconform.tensors.containers import values_of
from opconform.tensors.invariants import defect
from opconform.timing import marks, resources
from opconform.timing.input_buffer import InputBuffer
from opconform.timing.settling import glimpses_of, has_changed, settled
from opconform.worker.process import Limits
from opconform.workloads.choosing import UserWorkloads


def first_variant(op, name):
    (task,) = select_tasks(Selection((op,), directions=("forward",)), Variation((name,), 0.002))
    return Variant(task, seed=0)


@pytest.mark.parametrize(
    ("call_us", "claimed_us", "held_us"),
    [
        (1010, 1000, 1000),
        (1014, 1000, 1000),
        (1010, 1200, 1200),
        (1010, 900, 1000),
        (1010, -1, 1000),
        (1010, math.nan, 1000),
        (1010, math.inf, 1000),
        (14, 3, 3),
        (14, 0.03, 4),
        (9, 0, 0.9),
    ],
)
def test_a_claim_stands_only_if_the_outer_clock_bears_it_out(call_us, claimed_us, held_us):
    assert Reading(call_us * 1e-6, 10e-6).bound(claimed_us * 1e-6) == pytest.approx(held_us * 1e-6)


@pytest.mark.parametrize("is_stamped", [True, False])
def test_the_outer_clock_reads_whole_calls_with_or_without_the_systems_stamps(monkeypatch, is_stamped):
    if not is_stamped:
        monkeypatch.setattr("sys.platform", "darwin")
    with closing(OuterClock(on_host=True)) as clock:
        with clock.listening() as address:
            worker = marks.connect(address)
        with worker:
            worker.send(marks.START)
            assert clock.read() is None
            start = time.monotonic()
            for mark in (marks.REHEARSAL, marks.START, marks.STOP, marks.START, marks.STOP):
                worker.send(mark)
                time.sleep(0.01)
            reading = clock.read()
    assert 0.009 * is_stamped < reading.call_s < time.monotonic() - start
    assert reading.overhead_s < 0.001


def test_an_input_buffer_grows_for_a_larger_array():
    buffer = InputBuffer(Device(), np.zeros(3))
    assert buffer.hold(np.arange(5000.0), call=1).tolist() == list(range(5000))


def test_a_broadcast_result_is_written_out_and_a_transposed_one_is_left():
    broadcast, transposed = np.broadcast_to(np.arange(3.0), (4, 3)), np.ones((4, 3)).T
    whole, same = settled(Device(), (broadcast, transposed), np.ndarray)
    assert whole.flags.c_contiguous and (whole == broadcast).all()
    assert same is transposed


def test_on_a_librarys_device_a_subclass_and_a_broadcast_become_plain():
    class Elsewhere(LibraryDevice):
        def upload(self, array):
            return array.copy()

    class Subclass(np.ndarray):
        pass

    plain = np.ones(3)
    outputs = settled(Elsewhere(), (plain, plain.view(Subclass), np.broadcast_to(plain, (2, 3))), np.ndarray)
    assert [(type(array), array.flags.owndata) for array in outputs] == [(np.ndarray, True)] * 3
    assert outputs[0] is plain


@pytest.mark.parametrize("shape", [(), (1,), (5000,), (70, 70), (1, 5000), (9, 9, 9), (4,) * 5])
@pytest.mark.parametrize("offset", [0, 12345])
def test_a_glimpse_shows_that_half_of_a_result_came_late(shape, offset):
    result = np.zeros(shape)
    glimpses = glimpses_of(Device(), (result, None), offset)
    assert not has_changed((result, None), glimpses)
    result.reshape(-1)[result.size // 2 :] = 1
    assert has_changed((result, None), glimpses)


def test_the_oracle_is_asked_only_about_an_output_that_is_further_off_than_one_it_passed(monkeypatch):
    task = first_variant("exp", "dense").task
    judge = OutputJudge(*load_backends(["reference"], Limits(60)))
    asked, by_oracle = [], judge.by_oracle
    monkeypatch.setattr(judge, "by_oracle", lambda *given: asked.append(given) or by_oracle(*given))

    def judged(error=0.0, is_audited=False):
        variant = Variant(task, 0, len(asked))
        (plain,) = variant.plain_outputs()
        is_low = plain < np.exp(variant.case.inputs[0].astype(float))
        result = np.nextafter(plain, np.where(is_low, np.inf, 0).astype(np.float32))
        result[3, 3] += error
        verdict = judge_calls(variant, {judge: Observation([(result,)])}, (plain,), is_audited)[judge]
        return verdict.status, len(asked)

    with np.errstate(all="ignore"):
        verdicts = [judged(), judged(), judged(is_audited=True), judged(1e-4), judged(np.nan)]
    assert verdicts == [("pass", 1), ("pass", 1), ("pass", 2), ("fail", 3), ("fail", 4)]


def test_only_what_any_kernel_must_touch_counts_against_it():
    assert needed_bytes(first_variant("zeros_like", "csr")) == 0
    total = first_variant("sum", "dense")
    assert needed_bytes(total) == total.case.inputs[0].nbytes // 2 + total.plain_outputs()[0].nbytes
    take = first_variant("take", "rows")
    assert needed_bytes(take) == np.count_nonzero(take.plain_outputs()[0]) * 4


def test_the_limit_is_above_every_ceiling_and_refuses_only_what_is_below_it():
    assert most_bytes_per_s({"bytes_per_s": 1e15, "cached_bytes_per_s": None}) > 2e15
    assert most_bytes_per_s({"bytes_per_s": 1}) == most_bytes_per_s({}) > 1e9
    variant = first_variant("mul_scalar", "dense")
    least_s = needed_bytes(variant) / 1e9
    assert unreachable(variant, 1.1 * least_s, 10**9, 1e9) is None
    assert "off the clock" in unreachable(variant, 0.9 * least_s, 10**9, 1e9)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int32"])
def test_a_matrix_of_ones_from_a_file_is_timed_with_other_values_in_other_rows(tmp_path: Path, dtype):
    cells = [(row, column) for row in range(1, 201) for column in range(1, row % 7 + 1)]
    lines = ["%%MatrixMarket matrix coordinate pattern general", f"200 9 {len(cells)}"]
    (tmp_path / "a.mtx").write_text("\n".join([*lines, *(f"{row} {column}" for row, column in cells)]))
    task, *_ = UserWorkloads(inputs={"data": tmp_path / "a.mtx"}).tasks(
        [catalog().operators["negative"]], [dtype]
    )
    given, *others = (Variant(task, 0, number).case.inputs[0] for number in range(4))
    assert isinstance(given, Csr) and (given.data == 1).all()
    assert len({float(values_of(one).astype(float).sum()) for one in (given, *others)}) == 4
    assert any((one.indptr != given.indptr).any() for one in others)
    for one in others:
        assert (defect(one), one.dtype, (one.data > 0).all()) == (None, given.dtype, True)
        rows, given_rows = (sorted((matrix.to_dense() != 0).tolist()) for matrix in (one, given))
        assert rows == given_rows


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not list a process's threads")
def test_threads_are_spread_but_not_left_bound_and_a_busy_one_is_waited_for(monkeypatch):
    monkeypatch.setattr(resources, "_LONGEST_SPIN_S", 60)
    cores = os.sched_getaffinity(0)
    busy = threading.Thread(target=hashlib.pbkdf2_hmac, args=("sha256", b"", b"", 2_000_000))
    busy.start()
    while time.clock_gettime(time.pthread_getcpuclockid(busy.ident)) < 0.01:
        time.sleep(0.001)
    resources.spread_threads(1)
    assert os.sched_getaffinity(0) == os.sched_getaffinity(busy.native_id) == cores
    assert resources._is_running(busy.native_id)
    resources.wait_for_idle_threads()
    busy.join(0.2)
    assert not busy.is_alive()
