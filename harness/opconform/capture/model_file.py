"""Reading a model, and giving its inputs their shapes."""

from collections.abc import Mapping
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from opconform.capture.tensors import Known, lengths_of, of_type
from opconform.errors import InputError, suggestion
from opconform.tensors.containers import Shape


def read_model(path: Path) -> onnx.ModelProto:
    """External data stays where it is."""
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    except DecodeError:
        raise InputError(f"{path}: it is not an ONNX model, or it is damaged or ends early") from None
    if not model.graph.node:
        raise InputError(f"{path}: it is not an ONNX model, or its graph has no nodes")
    if not model.opset_import:
        raise InputError(f"{path}: it states no opset; the file may end early")
    return model


def model_inputs(
    graph: onnx.GraphProto, dims: Mapping[str, int], shapes: Mapping[str, Shape]
) -> tuple[dict[str, Known | None], dict[str, int]]:
    """The inputs, and the lengths of the named dimensions. An input that is no tensor is None."""
    constants = {tensor.name for tensor in graph.initializer}
    inputs = {one.name: one.type for one in graph.input if one.name not in constants}
    names = [axis.dim_param for kind in inputs.values() for axis in kind.tensor_type.shape.dim]
    names = list(dict.fromkeys(filter(None, names)))
    for option, given, known, what in (
        ("--dim", dims, names, "dimension"),
        ("--shape", shapes, inputs, "input"),
    ):
        for name in given:
            if name not in known:
                raise InputError(f"{option}: the model has no {what} '{name}'.{suggestion(name, known)}")
    bound = dict(dims)
    for name, shape in shapes.items():
        _bind(name, inputs[name], shape, bound)
    tensors = {
        name: Known(kind.tensor_type.elem_type, shapes[name]) if name in shapes else of_type(kind, bound)
        for name, kind in inputs.items()
    }
    options = []
    for name, kind in inputs.items():
        if tensors[name] is None and kind.HasField("tensor_type"):
            lengths = lengths_of(kind, bound)
            if lengths is None or None in lengths:
                pattern = ",".join(str(n) if isinstance(n, int) else "N" for n in lengths or ()) or "N,N,…"
                options.append(f"--shape {name}={pattern}")
            else:
                options += [f"--dim {length}=N" for length in lengths if isinstance(length, str)]
    if options:
        raise InputError(
            f"the model leaves lengths of its inputs open; give {' '.join(dict.fromkeys(options))}"
        )
    return tensors, bound


def _bind(name: str, declared: onnx.TypeProto, shape: Shape, dims: dict[str, int]) -> None:
    if not declared.HasField("tensor_type"):
        raise InputError(f"--shape: the input '{name}' is no tensor")
    lengths = lengths_of(declared, dims)
    if lengths is not None and (
        len(lengths) != len(shape)
        or any(
            (dims.setdefault(length, given) if isinstance(length, str) else length) not in (None, given)
            for length, given in zip(lengths, shape, strict=True)
        )
    ):
        stated = ", ".join("?" if length is None else str(length) for length in lengths)
        raise InputError(f"--shape: the input '{name}' is [{stated}], which {list(shape)} does not fit")
