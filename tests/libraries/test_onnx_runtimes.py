"""The backends that run a call as an ONNX model."""

from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

import opconform
from opconform import OperatorError, Unsupported
from opconform_libraries.onnx.standard import adapt

onnx = pytest.importorskip("onnx")

X = np.array([[3, -1, 2], [0, 5, 4]], np.float32)


def runtime(refuse=lambda model: None):
    """A runtime with the standard interface, and the models of operators that it has prepared."""
    from onnx.reference import ReferenceEvaluator

    prepared = []

    def prepare(model, device):
        onnx.checker.check_model(model, full_check=True)
        if error := refuse(model):
            raise error
        prepared.extend([model] * (model.graph.node[0].op_type != "Identity"))
        evaluator, names = ReferenceEvaluator(model), [one.name for one in model.graph.input]
        return SimpleNamespace(run=lambda inputs: evaluator.run(None, dict(zip(names, inputs, strict=True))))

    return adapt(SimpleNamespace(prepare=prepare), "mine"), prepared


def test_a_model_is_prepared_once_for_each_signature():
    backend, prepared = runtime()
    for values, axis in ((X, 0), (X + 1, 0), (X, 1), (X[:1], 1)):
        np.testing.assert_array_equal(
            opconform.call("onnx:CumSum", values, axis, backend=backend), values.cumsum(axis)
        )
    assert len(prepared) == 3


def test_an_older_opset_serves_only_the_calls_that_mean_the_same_there():
    backend, prepared = runtime(lambda model: model.opset_import[0].version > 20 and RuntimeError("no"))
    assert opconform.call("onnx:Mod", X, np.array(2, np.float32), fmod=1, backend=backend)[0].tolist() == [
        1,
        -1,
        0,
    ]
    assert prepared[0].opset_import[0].version == 13
    with pytest.raises(Unsupported, match="lacks opset 28"):
        opconform.call("onnx:Mod", X, X, fmod=0, backend=backend)


def test_a_type_that_the_runtime_lacks_is_unsupported_and_any_other_error_is_a_refusal():
    def refuse(model):
        is_double = model.graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.DOUBLE
        return (is_double or model.graph.node[0].op_type == "Neg") and KeyError(11)

    backend, _ = runtime(refuse)
    with pytest.raises(Unsupported, match="lacks float64"):
        opconform.call("onnx:Abs", X.astype(np.float64), backend=backend)
    with pytest.raises(OperatorError, match="KeyError"):
        opconform.call("onnx:Neg", X, backend=backend)


@pytest.mark.parametrize("backend", ["onnxruntime", "onnx-reference"])
def test_every_form_of_call_reaches_a_runtime(backend, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    pytest.importorskip(backend.partition("-")[0])
    for op, inputs, attributes in [
        ("Clip", [X, None, np.array(2, np.float32)], {}),
        ("Slice", [X, [1], [0], None, [-1]], {}),
        ("Split", [X], {"axis": 1, "num_outputs": 3}),
        ("Concat", [X] * 5, {"axis": 0}),
        ("Unique", [X], {"outputs": ["indices"]}),
        ("Cast", [X.astype(ml_dtypes.bfloat16)], {"to": "float8_e4m3fn"}),
        ("Reshape", [X, [-1]], {}),
    ]:
        got, wanted = (
            opconform.call(f"onnx:{op}", *inputs, **attributes, backend=b) for b in (backend, "reference")
        )
        np.testing.assert_equal(got, wanted, strict=True)
        assert not any(np.shares_memory(got, one) for one in inputs if op == "Reshape")


def test_a_module_with_the_standard_interface_is_a_backend(project):
    package = project.directory / "acme"
    package.mkdir()
    (package / "runtime.py").write_text(
        "from types import SimpleNamespace\n"
        "def prepare(model, device):\n"
        "    return SimpleNamespace(run=lambda inputs: [abs(inputs[0])])\n"
    )
    options = (
        "--backend",
        "acme.runtime",
        "--dtype",
        "float32",
        "--profile",
        "quick",
        "--jobs",
        1,
        "--seed",
        0,
    )
    outcome = project.run("check", "onnx:Abs", "onnx:Neg", *options)
    assert [(one["op"], one["status"]) for one in outcome.results()["checks"]] == [
        ("onnx:Abs", "pass"),
        ("onnx:Neg", "fail"),
    ]
