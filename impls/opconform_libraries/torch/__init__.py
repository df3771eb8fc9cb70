"""The backends `torch` and `torch-cuda`: the same calls into torch, on the CPU and on a GPU."""

import importlib
from collections.abc import Sequence

from opconform import Backend, Convention
from opconform_libraries.torch.conventions import CONVENTIONS, ON_CUDA

__all__ = ["backend", "cuda_backend"]

_FAMILIES = ("unary", "scalar", "binary", "indexing", "linalg", "reduce", "layers", "optimizer", "coo_bsr")
_ONNX_FAMILIES = ("elementwise", "reductions", "moving", "layers", "attention")


def _backend(name: str, device: str, conventions: Sequence[Convention], known: str | None) -> Backend:
    def setup() -> None:
        for family in (*_FAMILIES, *(f"onnx.{one}" for one in _ONNX_FAMILIES)):
            importlib.import_module(f"{__name__}.{family}")
        importlib.import_module(f"{__name__}.registry").register(made)

    made = Backend(
        name,
        arrays="torch",
        device=device,
        setup=setup,
        wrap=lambda tensor: importlib.import_module(f"{__name__}.tensors").wrap(tensor),
        unwrap=lambda tensor: importlib.import_module(f"{__name__}.tensors").unwrap(tensor),
        conventions=conventions,
        known_failures=known,
    )
    return made


backend = _backend("torch", "cpu", CONVENTIONS, "known.yaml")
# The listed failures were confirmed on the CPU only.
cuda_backend = _backend("torch-cuda", "cuda", [*CONVENTIONS, *ON_CUDA], None)
