"""The backend `onnxruntime`."""

import os

from opconform_libraries.onnx import Prepare, runtime_backend
from opconform_libraries.onnxruntime.conventions import CONVENTIONS


def _load() -> Prepare:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # As in a worker, for `opconform.call`.
    from opconform_libraries.onnxruntime.sessions import prepare

    return prepare


backend = runtime_backend(
    "onnxruntime",
    _load,
    needs=("onnxruntime", "onnx"),
    flush_to_zero=True,
    conventions=CONVENTIONS,
    known_failures="known.yaml",
)
