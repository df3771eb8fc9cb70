"""Calls in ONNX's order, and what checks make of kernels for its operators."""

import shutil

import numpy as np
import pytest

from opconform import Backend, OperatorError, call
from opconform.errors import InputError
from opconform.runs.selection import Selection
from opconform.spec import loading
from opconform.spec.catalog import load_catalog
from opconform.spec.sources import SHIPPED

X = np.float32([[1, 5, 3], [4, 2, 6]])


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "expected"),
    [
        ("Clip", (X, None, np.float32(3)), {}, [[1, 3, 3], [3, 2, 3]]),
        ("Clip", (X, np.float32(4)), {}, [[4, 5, 4], [4, 4, 6]]),
        ("ReduceSum", (X, np.int64([1])), {"keepdims": 0}, [9, 12]),
        ("ReduceSum", (X,), {"axes": [0, 1], "keepdims": False}, 21),
        ("Slice", (X, [-9], [-9], None, [-1]), {}, [[1, 5, 3]]),
        ("NonZero", (X > 4,), {}, [[0, 1], [1, 2]]),
        ("Cast", (np.float64([1 + 2**-4 + 2**-40, 465, -np.inf]),), {"to": 17}, [1.125, 448, -448]),
        ("Cast", (np.float64([464, 465]),), {"to": "float8_e4m3fn", "saturate": 0}, [448, np.nan]),
        ("Cast", (np.uint64([2**63 + 2**39 + 1]),), {"to": np.float32}, [2**63 + 2**40]),
        (
            "ScatterND",
            (np.int8([127, -3]), np.int32([[0], [1]]), np.int8([127, 0])),
            {"reduction": "mean"},
            [127, -2],
        ),
    ],
)
def test_a_call(op, inputs, attrs, expected):
    result = call(f"onnx:{op}", *inputs, **attrs)
    assert result.shape == np.shape(expected)
    np.testing.assert_array_equal(result.astype(float), np.array(expected, float))


def test_a_call_returns_the_outputs_that_exist():
    assert call("onnx:Unique", np.int32([7, 2, 7])).tolist() == [2, 7]
    assert [one.tolist() for one in call("onnx:Unique", np.int32([7, 2, 7]), outputs=["counts"])] == [
        [2, 7],
        [1, 2],
    ]
    assert [one.tolist() for one in call("onnx:Split", np.arange(7), [1, 0, 2, 4])] == [
        [0],
        [],
        [1, 2],
        [3, 4, 5, 6],
    ]


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("onnx:Clip", (None, X), {}, "the input input is missing"),
        ("onnx:Reshape", (X, [6], [6]), {}, r"at most 2 inputs \(data, shape\)"),
        ("onnx:Reshape", (X, [6]), {"shape": [6]}, "both by position and by keyword"),
        ("onnx:Reshape", (X, [4, -1]), {}, r"shape \[2, 3\] cannot take the shape \[4, -1\]"),
        ("onnx:Reshape", (X,), {}, "'shape' is required"),
        ("onnx:Add", (X, X.T), {}, r"\[2, 3\] and \[3, 2\] do not broadcast"),
        ("onnx:Gather", (X, np.int64([-3])), {}, "from -2 to 1"),
        ("onnx:Split", (X,), {}, "must give from 1 to"),
        ("onnx:Unique", (X,), {"outputs": ["count"]}, "Did you mean 'counts'"),
        ("onnx:Cast", (X,), {"to": 8}, "to cannot be '8'"),
        ("Reshape", (X, [6]), {}, "Did you mean 'onnx:Reshape'"),
    ],
)
def test_a_refused_call_names_its_cause(op, inputs, attrs, message):
    with pytest.raises(OperatorError, match=message):
        call(op, *inputs, **attrs)


def test_a_kernel_gets_none_for_a_skipped_input_and_settings_by_keyword():
    backend, seen = Backend("mine"), []

    def kernel(*inputs, **attrs):
        seen.append(([None if one is None else one.shape for one in inputs], attrs))
        return inputs[0].copy()

    backend.kernel("onnx:Clip", "dense...", dtypes={"min": ["float64"]})(kernel)
    backend.kernel("onnx:Reshape", "dense")(kernel)
    call("onnx:Clip", X, None, np.float32(9), backend=backend)
    call("onnx:Reshape", X, np.int64([2, 3]), backend=backend)
    assert seen == [([(2, 3), None, ()], {}), ([(2, 3)], {"shape": (2, 3), "allowzero": False})]


def test_only_the_specs_that_are_asked_for_are_read(monkeypatch):
    read, read_yaml = [], loading.read_yaml
    monkeypatch.setattr(loading, "read_yaml", lambda path: read.append(path.stem) or read_yaml(path))
    assert [op.name for op in load_catalog([SHIPPED]).select(["onnx:Arg*"])] == ["onnx:ArgMax", "onnx:ArgMin"]
    assert [name for name in read if name[0] != "_"] == ["ArgMax", "ArgMin"]


def test_a_namespace_is_selected_by_name_by_tag_or_by_a_kernel():
    def chosen(**options):
        return {path.operator.name for path, _ in Selection(**options).paths() if ":" in path.operator.name}

    assert not chosen(directions=("forward",), tags=("reduce",))
    assert chosen(served=frozenset(["onnx:Add"])) == {"onnx:Add"}
    assert (
        chosen(tags=("onnx/indexing",), served=frozenset()) >= chosen(ops=("onnx:Gather*",)) > {"onnx:Gather"}
    )
    with pytest.raises(InputError, match="matches no operator"):
        chosen(ops=("onnx:Nothing*",))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("min(2, n)", "min(2, m)", r"attributes.K.among: unknown name 'm'"),
        ("min(2, n)", "K", r"attributes.K.among: unknown name 'K'"),
        ("opset:", "backward: {}\nopset:", "has no gradient"),
        ("inputs: {X: {}}", "inputs: {X: {optional: true}}", "of the type T must not be optional"),
        ("opset:", "lengths: {m: [1, 2]}\nopset:", "unknown length 'm'"),
    ],
)
def test_a_mistake_in_a_namespace_is_told_with_its_place(tmp_path, old, new, message):
    (tmp_path / "lab").mkdir()
    shutil.copy(SHIPPED / "onnx" / "_namespace.yaml", tmp_path / "lab")
    text = (SHIPPED / "onnx" / "reduce" / "TopK.yaml").read_text()
    (tmp_path / "lab" / "Top.yaml").write_text(text.replace(old, new, 1))
    with pytest.raises(InputError, match=rf"Top.yaml:\d+: .*{message}"):
        load_catalog([tmp_path]).operator("lab:Top")


KERNELS = """
import opconform

@backend.kernel("onnx:Clip", "dense...", dtypes=["int32"])
def clip(x, low, high):
    return x.copy() if low is None else opconform.call("onnx:Clip", x, low, high)

@backend.kernel("onnx:Reshape", "dense", dtypes=["int32"])
def reshape(data, *, shape, allowzero):
    return opconform.call("onnx:Reshape", data.T.copy().reshape(data.shape), shape, allowzero=allowzero)

@backend.kernel("onnx:Gather", "dense", "dense", dtypes=["int32"])
def gather(data, indices, *, axis):
    return np.asarray(np.take(data, indices, axis, mode="clip"))

@backend.kernel("onnx:Add", "dense", "dense", dtypes=["int8"])
def saturating_add(a, b):
    return np.asarray(np.clip(a.astype(int) + b, -128, 127), a.dtype)
"""


def test_a_check_covers_what_the_backend_serves_and_shrinks_its_failures(project):
    outcome = project.check(KERNELS, "--profile=quick", "--dtype=int32", "--dtype=int8", "--storage=dense")
    results = outcome.results()
    assert outcome.status == 1 and "has kernels for 4 of the" in outcome.out
    rows = {
        (row["op"], row.get("variant", "")): row["status"]
        for row in results["checks"]
        if row["served"] == "native"
    }
    assert rows == {
        ("onnx:Add", ""): "pass",  # The standard leaves overflow open.
        ("onnx:Clip", ""): "pass",
        ("onnx:Clip", "without min"): "fail",
        ("onnx:Clip", "without max"): "pass",
        ("onnx:Clip", "without min, max"): "pass",
        ("onnx:Gather", ""): "fail",
        ("onnx:Reshape", ""): "fail",
    }
    assert {row["op"] for row in results["checks"]} == {op for op, _ in rows}
    shapes = {one["op"]: [x and x["shape"] for x in one["case"]["inputs"]] for one in results["failures"]}
    assert shapes == {"onnx:Clip": [[], None, []], "onnx:Gather": [[2], []], "onnx:Reshape": [[2, 2]]}
    saved = project.directory / "reports" / "failures" / "mine-onnx_Clip-1.jsonl"
    assert "opconform.call('onnx:Clip', input, None, max," in saved.with_suffix(".py").read_text()
    assert project.run("replay", saved, "--backend", "mine.py").status == 1


def test_a_pattern_that_the_backend_has_no_kernel_for_is_not_green(project):
    outcome = project.check(KERNELS, "onnx:Add", "onnx:Arg*", "--profile=quick")
    assert outcome.status == 3 and "Nothing of onnx:Arg* ran" in outcome.out
