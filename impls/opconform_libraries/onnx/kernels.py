"""One kernel for each ONNX operator of the catalog, for any runtime."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any
from unittest import SkipTest

import numpy as np
import onnx

from opconform import Backend, OperatorError, Unsupported
from opconform.spec.arguments import variant_for
from opconform.spec.catalog import catalog
from opconform.spec.plan import Plan, infer, info_of
from opconform_libraries.onnx import NAMESPACE, Array, Model, Prepare, Run
from opconform_libraries.onnx.models import identity, models_of

_KEPT_MODELS = 8
# The interface has no exception for what a runtime lacks, so most say it in words.
_ADMISSION = re.compile(
    r"not.?implemented|unimplemented|unsupported|(not|n't|only)( yet| currently| be)? support|supports? only"
    r"|Type 'tensor\(\w+\)' of input parameter .* is invalid",  # onnxruntime, on a function's body.
    re.IGNORECASE,
)


def register(backend: Backend, prepare: Prepare) -> None:
    runtime = _Runtime(prepare)
    for name in catalog().namespaced:
        if name.startswith(NAMESPACE):
            kernel = partial(runtime.kernel, name)
            vars(kernel)["__name__"] = name.removeprefix(NAMESPACE)
            backend.kernel(name, "dense...", contiguous=True, prepares=True)(kernel)


@dataclass(frozen=True)
class _Prepared:
    plan: Plan
    model: Model
    run: Run


class _Runtime:
    def __init__(self, prepare: Prepare) -> None:
        self._prepare = prepare
        self._prepared: dict[Hashable, _Prepared] = {}
        self._handles = cache(self._runs_identity)

    def kernel(self, op: str, /, *tensors: Array | None, **attributes: Any) -> Callable[[], Any]:
        inputs = [one for one in tensors if one is not None]
        # The text of a float tells -0.0 from 0.0, and makes NaN equal to itself.
        signature = (
            op,
            repr(attributes),
            *(None if one is None else (one.dtype, one.shape) for one in tensors),
        )
        prepared = self._prepared.pop(signature, None) or self._newly_prepared(op, tensors, attributes)
        self._prepared[signature] = prepared
        if len(self._prepared) > _KEPT_MODELS:
            del self._prepared[next(iter(self._prepared))]

        def work() -> Any:
            try:
                results = prepared.run(inputs)
            except Exception as error:
                raise self._translated(error, prepared.model) from None
            return _outputs(prepared.plan, results, inputs)

        return work

    def _newly_prepared(
        self, op: str, tensors: Sequence[Array | None], attributes: dict[str, Any]
    ) -> _Prepared:
        operator = variant_for(catalog().operator(op).with_inputs(len(tensors)), tensors, attributes)
        plan = infer(operator, [info_of(one) for one in tensors if one is not None], attributes)
        if plan.operator.spec.opset > onnx.defs.onnx_opset_version():
            raise Unsupported(f"the installed onnx lacks opset {plan.operator.spec.opset}")
        refusal = None
        for model in models_of(plan, tensors):
            try:
                return _Prepared(plan, model, self._prepare(model))
            except Exception as error:
                if not isinstance(translated := self._translated(error, model), Unsupported):
                    raise translated from None
                refusal = refusal or translated
        raise refusal or Unsupported("the standard does not have this combination of types")

    def _translated(self, error: Exception, model: Model) -> Exception:
        """What the runtime lacks is unsupported. Any other error is its refusal of the call."""
        if isinstance(error, MemoryError | Unsupported):
            return error
        causes = filter(None, [error, error.__cause__])
        message = " From ".join(f"{type(one).__name__}: {str(one).strip()}" for one in causes)
        if isinstance(error, NotImplementedError | SkipTest) or _ADMISSION.search(message):
            return Unsupported(message)
        opset, plain = model.opset_import[0].version, onnx.TensorProto.FLOAT
        # A runtime that cannot even copy a float32 shows nothing by these probes, and its errors stand.
        if any(self._handles(plain, one) for one in range(opset, 0, -1)):
            if not self._handles(plain, opset):
                return Unsupported(f"it lacks opset {opset}")
            for value in (*model.graph.input, *model.graph.output):
                if not self._handles(code := value.type.tensor_type.elem_type, opset):
                    return Unsupported(f"it lacks {onnx.helper.tensor_dtype_to_np_dtype(code)}")
        return OperatorError(message)

    def _runs_identity(self, code: int, opset: int) -> bool:
        try:
            self._prepare(identity(code, opset))([np.ones(1, onnx.helper.tensor_dtype_to_np_dtype(code))])
        except Exception:
            return False
        return True


def _outputs(plan: Plan, results: Sequence[Array], inputs: Sequence[Array]) -> Any:
    wanted = sum(info is not None for info in plan.outputs)
    if len(results) != wanted:
        raise TypeError(f"the runtime returned {len(results)} outputs for the model's {wanted}")
    owned: list[Array] = []
    for result in results:
        # ONNX does not forbid a result to be a view, or a NumPy scalar to stand for a tensor of rank 0.
        is_borrowed = isinstance(result, np.generic) or (
            isinstance(result, np.ndarray)
            and any(np.may_share_memory(result, one) for one in (*inputs, *owned))
        )
        owned.append(np.array(result) if is_borrowed else result)
    if not plan.operator.returns_tuple:
        return owned[0]
    return tuple(None if info is None else owned.pop(0) for info in plan.outputs)
