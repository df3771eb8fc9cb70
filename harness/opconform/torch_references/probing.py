"""What a traced reference returns for given shapes, and which calls it takes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from opconform.aten.graph import Result
from opconform.errors import InputError, OperatorError
from opconform.spec.expression import TensorInfo
from opconform.spec.functions import describe
from opconform.spec.schema import Spec
from opconform.tensors.containers import Array, Shape
from opconform.tensors.dtypes import DTYPES
from opconform.tensors.text import shape_text
from opconform.testing.probing import Outputs, Probe
from opconform.torch_references.reference import TracedReference
from opconform.tracing import NoRule


class ReferenceFailed(InputError):
    """The reference raised an error of its own, so it may not be written in torch at all."""

    def __init__(self, error: Exception, shapes: Sequence[Shape]) -> None:
        found = ", ".join(map(shape_text, shapes))
        super().__init__(f"the reference failed on torch tensors of shapes {found}: {describe(error)}")


@contextmanager
def explaining(shapes: Sequence[Shape]) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except NoRule as error:
        raise InputError(str(error)) from None
    except Exception as error:
        raise ReferenceFailed(error, shapes) from error


class TracedProbe(Probe):
    def __init__(self, reference: TracedReference, attributes: Sequence[str], names: Sequence[str]) -> None:
        """`names` are those of the outputs."""
        super().__init__(reference, attributes)
        self._traced, self._names = reference, names
        self._own_shapes = [x.shape for x in reference.example]

    def outputs(self, spec: Spec, storage: Sequence[str], when: str | None) -> Outputs:
        attrs = {name: kind.draw[0] for name, kind in spec.attributes.items()}
        shapes, dtypes = self._own_shapes, spec.dtypes["T"]
        with explaining(shapes):
            by_dtype = [self.output_dtypes(dtype, attrs) for dtype in dtypes]
        found = {}
        for name, own in zip(self._names, zip(*by_dtype, strict=True), strict=True):
            if own != dtypes and (len(set(own)) > 1 or own[0] not in DTYPES):
                raise InputError(
                    f"the reference gives {', '.join(own)} for {', '.join(dtypes)}. "
                    f"A result has the values' type, or one of {', '.join(DTYPES)} for them all"
                )
            found[name] = "dense", "T" if own == dtypes else own[0]
        return found

    def output_dtypes(self, dtype: str, attrs: Mapping[str, Any]) -> list[str]:
        return [result.dtype for result in self._results(self._own_shapes, dtype, attrs)]

    def takes(self, shapes: Sequence[Shape], attrs: Mapping[str, Any]) -> bool:
        try:
            return bool(
                self._shapes_for([TensorInfo("dense", "", shape) for shape in shapes], list(attrs.values()))
            )
        except OperatorError:
            return False

    def accepts(self, arrays: Sequence[Array], attrs: Mapping[str, Any]) -> bool:
        """Whether the reference takes these values."""
        try:
            return bool(self._traced(*arrays, **attrs))
        except OperatorError:
            return False

    def _shapes_for(self, infos: Sequence[TensorInfo], values: Sequence[Any]) -> list[Shape]:
        """Shapes that torch refuses make no case."""
        attrs = dict(zip(self._attributes, values, strict=True))
        try:
            results = self._results([info.shape for info in infos], self._traced.usual_dtype, attrs)
        except (InputError, NoRule) as error:
            raise InputError(str(error)) from None
        except Exception as error:
            raise OperatorError(f"the reference refuses these shapes: {describe(error)}") from None
        if len(results) != len(self._names):
            raise OperatorError("the reference returns another number of tensors for these shapes")
        return [result.shape for result in results]

    def _results(self, shapes: Sequence[Shape], dtype: str, attrs: Mapping[str, Any]) -> list[Result]:
        graph = self._traced.planned(shapes, dtype, attrs).forward(self._traced.written)
        return [value.result for value in graph.outputs]
