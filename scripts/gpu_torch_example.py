"""The backend of examples/torch_backend.py, on a GPU."""

import runpy
from pathlib import Path

from opconform.devices.torch_arrays import TorchCuda

backend = runpy.run_path(str(Path(__file__).resolve().parents[1] / "examples/torch_backend.py"))["backend"]
backend.device = TorchCuda()
