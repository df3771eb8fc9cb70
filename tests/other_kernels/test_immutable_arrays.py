"""JAX's arrays, and those of other libraries through DLPack."""

from types import ModuleType

import numpy as np
import pytest

from opconform import Backend, Unsupported, assert_conforms, call
from opconform.devices.device import CallDtypes
from opconform.devices.jax_arrays import JaxCpu
from opconform.devices.libraries import backend_options_for, to_host
from opconform.errors import InputError
from opconform.timing.settling import glimpses_of, has_changed, settled

pytestmark = pytest.mark.slow


class Frozen:
    """The array of a library that has only DLPack, and only 32-bit floats."""

    def __init__(self, values):
        self._values = values.astype(np.float32)
        self.shape = values.shape

    def __dlpack__(self, **options):
        return self._values.__dlpack__(**options)

    def __array_namespace__(self):
        return FROZEN

    def __add__(self, other):
        return Frozen(self._values + other._values)


FROZEN = ModuleType("frozen")
FROZEN.from_dlpack = lambda array: Frozen(np.from_dlpack(array))


def test_a_library_is_reached_through_dlpack_and_a_narrowed_type_is_declined(in_this_process):
    options = {"inputs": {"x": "n w"}, "arrays": FROZEN, "profile": "quick"}
    evidence = assert_conforms(lambda x: x + x, lambda x: 2 * x, **options)
    assert "Only contiguous inputs were checked" in repr(evidence)
    with pytest.raises(AssertionError, match=r"out\[0, 0\] is"):
        assert_conforms(lambda x: x, lambda x: 2 * x, **options)
    with pytest.raises(AssertionError, match=r"nothing was checked in float64.*into float32"):
        assert_conforms(lambda x: x + x, lambda x: 2 * x, dtypes=["float64"], **options)


def test_a_type_that_dlpack_cannot_carry_is_declined():
    with pytest.raises(Unsupported, match="does not reach frozen"):
        Backend("mine", arrays=FROZEN).device.upload(np.ones(2, ">f4"))


def test_no_kernel_writes_to_an_immutable_array():
    backend = Backend("mine", arrays=FROZEN)
    backend.kernel("negative", "dense")(lambda data, out, req: out)
    with pytest.raises(InputError, match="immutable"):
        call("negative", np.ones(2, np.float32), backend=backend)


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


def test_an_array_tells_its_library(jax):
    for array, options in [
        (np.ones(2), {"arrays": "numpy"}),
        (jax.numpy.ones(2, "bfloat16"), {"arrays": "jax"}),
        (Frozen(np.ones(2)), {"arrays": FROZEN}),
    ]:
        assert backend_options_for(array) == options
        assert to_host(array).tolist() == [1, 1]
    assert backend_options_for(1.0) is None


def test_the_right_example_passes_in_a_worker(jax, example):
    script = example("jax_layer_norm")
    assert script.check(script.in_pallas, profile="quick").smallest_error < 1e-4


def test_the_wrong_example_fails(jax, example, in_this_process):
    script = example("jax_layer_norm")
    with pytest.raises(AssertionError, match=r"out\[\d+, \d+\] is"):
        script.check(script.wrong, profile="quick")


def test_each_call_has_the_widths_that_it_needs(jax, in_this_process):
    @jax.jit
    def rows(table, ids):
        assert ids.dtype == np.int64
        return table[ids] + jax.numpy.zeros(3)

    inputs = {"table": "4 3", "ids": {"shape": "5", "index_into": "4"}}
    options = {"dtypes": ["float32", "float64"], "profile": "quick"}
    assert_conforms(rows, lambda table, ids: table[ids], inputs=inputs, **options)
    assert_conforms(jax.jit(lambda x: x.argmax()), lambda x: x.argmax(), inputs={"x": "5"}, **options)
    assert not jax.config.jax_enable_x64


def test_a_flushed_reciprocal_is_no_fault(jax, in_this_process):
    def silu(x):
        return x / (1 + np.exp(-x))

    assert_conforms(jax.nn.silu, silu, example=(np.float32([-88, -1, 2]),), arrays="jax", profile="quick")


def test_a_result_may_be_its_input_but_an_input_may_not_be_donated(jax, in_this_process):
    options = {"inputs": {"x": "5"}, "arrays": "jax", "profile": "quick"}
    assert_conforms(lambda x: x, lambda x: x.copy(), **options)
    with pytest.raises(AssertionError, match="the input x was donated"):
        assert_conforms(jax.jit(lambda x: x + x, donate_argnums=0), lambda x: 2 * x, **options)


def test_a_call_returns_only_when_its_work_is_done(jax):
    device = JaxCpu()
    x = device.upload(np.eye(600, dtype=np.float32))
    power = jax.jit(lambda x: (x, x @ x @ x @ x @ x))
    assert device.running(lambda: power(x), CallDtypes(frozenset(), frozenset()))()[1].is_ready()


def test_a_result_on_a_card_is_not_sliced_while_the_clock_runs(jax, monkeypatch):
    device = JaxCpu()
    result = device.upload(np.ones((9, 9), np.float32))
    monkeypatch.setattr(device, "on_host", False)
    monkeypatch.setattr(type(result), "__getitem__", None)
    assert not has_changed(
        (np.ones((9, 9), np.float32),), glimpses_of(device, settled(device, (result,), type(result)), 1)
    )


def test_a_backend_file_is_timed(jax, project):
    source = """
        import jax

        @backend.kernel("negative", "dense", dtypes=["float32"])
        @jax.jit
        def negative(data):
            return -data
    """
    workloads = project.directory / "shapes.yaml"
    workloads.write_text("workloads: [{op: negative, name: small, inputs: {data: {shape: [64, 64]}}}]")
    arguments = ("--workloads", workloads, "--seed", 1, "--rounds", 6)
    results = project.run("bench", "--backend", project.backend(source), *arguments).results("bench.json")
    (row,) = (row for row in results["benchmarks"] if (row["backend"], row["workload"]) == ("mine", "small"))
    assert (row["status"], len(row["samples_s"])) == ("pass", 6)
