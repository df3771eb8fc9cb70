"""A problem: the model that is the reference, and the inputs that it is called with."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from opconform.errors import InputError
from opconform.problems.source_file import Changes, run_file
from opconform.testing.arguments import Function, mapped


@dataclass(frozen=True)
class Problem:
    """It is plain data, so that a worker can build the same model."""

    path: Path
    changes: Changes
    seed: int
    device: str
    dtype: str | None = None
    """What the model and the inputs of floats are converted to."""

    def module(self) -> ModuleType:
        with self._seeded():
            module = run_file(self.path, self.changes)
        for name in ("Model", "get_inputs"):
            if not callable(getattr(module, name, None)):
                raise InputError(
                    f"{self.path}: it does not define `{name}`. A problem has `Model` and `get_inputs`, "
                    "and `get_init_inputs` if the model takes arguments"
                )
        return module

    def init_inputs(self, module: ModuleType) -> list[Any]:
        with self._seeded():
            return list(getattr(module, "get_init_inputs", list)())

    def built(self, model: Function, module: ModuleType) -> Function:
        """Two classes that make the same layers get the same values, since both start from the seed."""
        if not inspect.isclass(model):
            return model
        arguments = self.init_inputs(module)
        with self._seeded():
            made: Function = self.moved(model(*arguments))
        return made

    def inputs(self, module: ModuleType) -> list[Any]:
        with self._seeded():
            given = module.get_inputs()
        listed = list(given) if isinstance(given, tuple | list) else [given]
        return list(mapped(lambda _, x: self.moved(x), listed))

    def moved(self, x: Any) -> Any:
        if not isinstance(x, torch.Tensor | torch.nn.Module):
            return x
        converts = self.dtype and (isinstance(x, torch.nn.Module) or x.is_floating_point())
        return x.to(self.device, getattr(torch, str(self.dtype)) if converts else None)

    @contextmanager
    def _seeded(self) -> Iterator[None]:
        with torch.random.fork_rng(devices=[0] * (self.device == "cuda")):
            torch.manual_seed(self.seed)
            yield
