"""onnxruntime's sessions on the CPU."""

import ctypes
import os
from collections.abc import Sequence

import numpy as np
import onnxruntime
from onnx import helper

from opconform_libraries.onnx import Array, Model, Run

_FATAL_ONLY = 4


def prepare(model: Model) -> Run:
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), _options(), providers=["CPUExecutionProvider"], enable_fallback=False
    )
    names, outputs = ([one.name for one in values] for values in (model.graph.input, model.graph.output))
    codes = [one.type.tensor_type.elem_type for one in (*model.graph.input, *model.graph.output)]

    def run(inputs: Sequence[Array]) -> Sequence[Array]:
        results: Sequence[Array] = session.run(outputs, dict(zip(names, inputs, strict=True)))
        return results

    def run_on_bytes(inputs: Sequence[Array]) -> Sequence[Array]:
        wrapped = map(onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type, inputs, codes)
        return list(map(_view, session.run_with_ort_values(outputs, dict(zip(names, wrapped, strict=True)))))

    # `run` knows only the types that are built into NumPy.
    return (
        run if all(helper.tensor_dtype_to_np_dtype(code).isbuiltin == 1 for code in codes) else run_on_bytes
    )


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    # An arena would hide memory that was never written. A benchmark keeps freed memory for every backend.
    options.enable_cpu_mem_arena = False
    threads = os.environ.get("OMP_NUM_THREADS", "")
    if threads.isdecimal():  # A benchmark sets it, and onnxruntime does not read it.
        options.intra_op_num_threads = int(threads)
    else:  # A check opens a session for each case, whose threads would spin for longer than the case takes.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


def _view(value: onnxruntime.OrtValue) -> Array:
    dtype, size = helper.tensor_dtype_to_np_dtype(value.element_type()), value.tensor_size_in_bytes()
    if not size:
        return np.empty(value.shape(), dtype)
    memory = (ctypes.c_byte * size).from_address(value.data_ptr())
    vars(memory)["owner"] = value
    return np.frombuffer(memory, dtype).reshape(value.shape())
