"""Files from `torch.save`. torch reads them in a process of its own, as it is not safe in one that forks."""

import os
import pickle
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from opconform.errors import InputError
from opconform.tensors.containers import Tensor


def read_torch(path: Path, member: str | None) -> Tensor:
    if find_spec("torch") is None:
        raise InputError("torch saved it, and is needed to read it. Install it with pip install torch")
    with tempfile.NamedTemporaryFile() as answer:
        loader = subprocess.run(
            [sys.executable, "-P", "-m", "opconform.workloads.torch_loader", answer.name, path, member or ""],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
        if loader.returncode:
            last_line = loader.stderr.strip().rpartition("\n")[2]
            raise InputError(f"torch could not read it: {last_line or f'status {loader.returncode}'}")
        # The loader made this pickle, from an array or a message. It holds no object of the user's file.
        found = pickle.load(answer)
    if isinstance(found, InputError):
        raise found
    return found
