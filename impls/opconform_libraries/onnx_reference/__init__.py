"""The backend `onnx-reference`: the evaluator in the `onnx` package."""

from opconform_libraries.onnx import Model, Prepare, Run, runtime_backend


def _load() -> Prepare:
    from onnx.reference import ReferenceEvaluator

    def prepare(model: Model) -> Run:
        evaluator, names = ReferenceEvaluator(model), [one.name for one in model.graph.input]
        return lambda inputs: list(evaluator.run(None, dict(zip(names, inputs, strict=True))))

    return prepare


backend = runtime_backend("onnx-reference", _load)
