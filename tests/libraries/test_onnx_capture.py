"""`opconform capture`, on small models."""

import numpy as np
import pytest
from click.testing import CliRunner

from opconform.cli.main import main
from opconform.errors import InputError
from opconform.workloads.tensors import variant
from opconform.workloads.workload_file import read_workloads

onnx = pytest.importorskip("onnx")


def parsed(text, opset=21):
    imports = f'"": {opset}, "mine": 1'
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]> {text}")


@pytest.fixture
def capture(tmp_path):
    """It gives the command's outcome, and the calls that `check` would read."""

    def run(model, *options):
        path, out = tmp_path / "model.onnx", tmp_path / "calls.yaml"
        if model is not None:
            path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        outcome = CliRunner().invoke(main, ["capture", str(path), "--out", str(out), *options])
        assert outcome.exit_code in (0, 2), outcome.exception
        return outcome, read_workloads(out, {}) if outcome.exit_code == 0 else []

    return run


def shapes(tasks):
    return [(task.operator.name[5:], *(info.shape for info in task.plan.inputs)) for task in tasks]


HEADS = """g (float[batch, n, 6] x) => (float[batch, n, 2, 3] y) <int64[2] heads = {2, 3}, float two = {2}> {
    s = Shape<end = 2>(x)
    split = Concat<axis = 0>(s, heads)
    a = Reshape(x, split)
    b = Pow(a, two)
    y = Pow(b, two)
}"""


def test_shapes_are_followed_and_equal_calls_are_written_once(capture):
    outcome, (reshape, power) = capture(parsed(HEADS), "--dim", "batch=4", "--shape", "x=4,5,6")
    assert "Captured 3 nodes as 2 distinct calls, and left out 2." in outcome.output
    assert "1 Shape (s)" in outcome.output
    assert reshape.plan.attrs["shape"] == (4, 5, 2, 3)
    first, second = (variant(power, 0, number).inputs for number in (0, 1))
    assert (first[1], second[1], np.array_equal(first[0], second[0])) == (2, 2, False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give --dim batch=N --dim n=N"),
        (["--dim", "bach=1"], "no dimension 'bach'. Did you mean 'batch'?"),
        (["--dim", "batch=-1"], "write it as in"),
        (["--dim", "batch=2", "--shape", "x=4,5,6"], "is [2, n, 6], which [4, 5, 6] does not fit"),
    ],
)
def test_open_lengths_must_be_given(capture, options, message):
    outcome, _ = capture(parsed(HEADS), *options)
    assert (outcome.exit_code, message in outcome.output) == (2, True), outcome.output


@pytest.mark.parametrize("content", [None, b"", b"version 1\noid 0a", parsed(HEADS).SerializeToString()[:90]])
def test_a_broken_file_is_named(capture, content):
    outcome, _ = capture(content)
    assert (outcome.exit_code, "model.onnx: " in outcome.output) == (2, True)


def test_an_older_opset_is_converted(capture):
    text = """g (float[2, 6] x) => (float[2, 3] a) {
        m = ReduceMean<axes = [1], keepdims = 0>(x)
        a, b = Split<axis = 1>(x)
    }"""
    _, (mean, split) = capture(parsed(text, opset=11))
    assert (mean.plan.attrs["axes"], mean.plan.outputs[0].shape) == ((1,), (2,))
    assert [info.shape for info in split.plan.outputs] == [(2, 3), (2, 3)]


def test_external_weights_are_not_read_and_small_constants_are(capture, tmp_path):
    model = parsed("g (float[300, 300] x) => (float[90000] y) { a = Add(x, w) y = Reshape(a, flat) }")
    constants = {"w": np.ones((300, 300), np.float32), "flat": np.array([-1])}
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, constants.values(), constants))
    onnx.save(
        model,
        tmp_path / "model.onnx",
        save_as_external_data=True,
        all_tensors_to_one_file=False,
        size_threshold=0,
    )
    (tmp_path / "w").unlink()
    assert shapes(capture(None)[1]) == [("Add", (300, 300), (300, 300)), ("Reshape", (300, 300))]
    (tmp_path / "flat").unlink()
    assert "the value of its input 'shape' is not in the file" in capture(None)[0].output


def test_subgraphs_and_functions_are_followed(capture):
    text = """g (float[3, 2] x, bool c, int64 n) => (float[3, 2] y) {
        a = If(c) <then_branch = t () => (float[3, 2] p) { p = Abs(x) },
                   else_branch = e () => (float[3, 2] q) { q = mine.Twice(x) }>
        b = Loop(n, c, a) <body = l (i, go, v) => (go, w) { w = Exp(v) }>
        y = Sin(b)
        z = Scan(x) <num_scan_inputs = 1, body = s (row) => (r) { r = Cos(row) }>
    }
    <domain: "mine", opset_import: ["": 21]> Twice (u) => (v) { v = Add(u, u) }"""
    outcome, tasks = capture(parsed(text))
    matrix = (3, 2)
    assert shapes(tasks) == [
        ("Abs", matrix),
        ("Add", matrix, matrix),
        ("Exp", matrix),
        ("Sin", matrix),
        ("Cos", (2,)),
    ]
    assert "left out 3." in outcome.output


def test_what_is_left_out_is_counted_and_named(capture):
    text = """g (float[4] x, string[2] s) => (float[4] y) <float[4] known> {
        known = mine.Fused(x)
        y = Neg(known)
        places = NonZero(x)
        more = Abs(places)
        same = Identity(s)
        lost = Abs(nowhere)
    }"""
    outcome, tasks = capture(parsed(text))
    assert shapes(tasks) == [("Neg", (4,)), ("NonZero", (4,))]
    for part in (
        "left out 4.",
        "1 mine.Fused (known)",
        "runs:\n  1 Abs (more)",
        "type string",
        "input 'nowhere'",
    ):
        assert part in outcome.output


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ("A: {shape: [2]}, B: {shape: [2], values: [1]}", "needs a `shape` of 1 elements"),
        ("A: {shape: [], values: [1]}, B: {shape: [], values: [1]}", "leave one input without"),
        ("A: {shape: [2]}, B: {shape: [], values: [300]}", "int8 cannot hold"),
    ],
)
def test_listed_values_must_fit(tmp_path, inputs, message):
    path = tmp_path / "calls.yaml"
    path.write_text(f"workloads: [{{op: 'onnx:Add', dtype: int8, inputs: {{{inputs}}}}}]")
    with pytest.raises(InputError, match=message):
        variant(read_workloads(path, {})[0], 0, 0)
