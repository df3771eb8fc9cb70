"""The backend `onnx-reference`: the evaluator in the `onnx` package."""

from opconform import Convention
from opconform_libraries.onnx import Model, Prepare, Run, runtime_backend
from opconform_libraries.onnx.conventions import SHORT_REFLECTIONS

_CONVENTIONS = [
    SHORT_REFLECTIONS,
    Convention(
        "It is NumPy in the tensors' own type, so 16-bit steps and sums are rounded.",
        ops="onnx:*",
        allows="narrow-sums",
    ),
]


def _load() -> Prepare:
    from onnx.reference import ReferenceEvaluator

    def prepare(model: Model) -> Run:
        evaluator, names = ReferenceEvaluator(model), [one.name for one in model.graph.input]
        return lambda inputs: list(evaluator.run(None, dict(zip(names, inputs, strict=True))))

    return prepare


backend = runtime_backend("onnx-reference", _load, conventions=_CONVENTIONS, known_failures="known.yaml")
