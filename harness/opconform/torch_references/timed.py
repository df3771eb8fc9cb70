"""A torch kernel as a benchmark calls it. Only the user's own code, or autograd, runs on the clock."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from opconform.torch_references.kernel import TorchKernel
from opconform.torch_references.state import tensors_of
from opconform.torch_references.symbolic import Tensor


@dataclass(frozen=True)
class TimedKernel:
    """Both methods prepare a call and return it. They change the module for good, so they need a worker."""

    kernel: TorchKernel

    def forward(self, *tensors: Tensor) -> Callable[[], Any]:
        kernel, (_, arrays) = self.kernel, self._loaded(tensors)
        function, (positional, keywords) = kernel.function, kernel.arguments.filled(arrays)
        is_plain = not (kernel.written or kernel.shared)

        def run() -> Any:
            result = function(*positional, **keywords)
            if is_plain and type(result) is torch.Tensor:
                return result
            outputs = kernel.outputs_of(result, arrays, tensors)
            own = [x.clone() if at in kernel.shared else x for at, x in enumerate(outputs)]
            return own[0] if len(own) == 1 else tuple(own)

        return run

    def backward(self, *tensors: Tensor, wrt: Sequence[int]) -> Callable[[], Any]:
        kernel = self.kernel
        seeds, given = tensors[: -kernel.inputs], tensors[-kernel.inputs :]
        leaves, arrays = self._loaded(given)
        positional, keywords = kernel.arguments.filled(arrays)
        outputs = kernel.outputs_of(kernel.function(*positional, **keywords), arrays, given)
        (ends, used), wanted = kernel.flowing(outputs, seeds), [leaves[at] for at in wrt]
        taken = {x.untyped_storage().data_ptr() for x in tensors}

        def run() -> tuple[Tensor | None, ...]:
            found = torch.autograd.grad(ends, wanted, used, allow_unused=True)
            # Autograd may hand on the gradient that came in, and a result needs memory of its own.
            own = [
                x if x is None or x.untyped_storage().data_ptr() not in taken else x.clone() for x in found
            ]
            return tuple(kernel.gradients(own, wrt, given))

        return run

    def _loaded(self, tensors: Sequence[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        """The tensors that gradients are taken for, and the call's arrays."""
        kernel, own = self.kernel, tensors_of(self.kernel.function)
        with torch.no_grad():
            for name, values in kernel.held(own, tensors).items():
                # A module may keep what it has derived from a parameter until that is written to.
                if not torch.equal(own[name], values.to(own[name].device)):
                    own[name].copy_(values)
        torch.set_grad_enabled(bool(kernel.wrt))
        leaves = [x.detach().requires_grad_(at in kernel.wrt) for at, x in enumerate(tensors[: kernel.count])]
        arrays = [x.clone() if at in kernel.written else x for at, x in enumerate(leaves)]
        return [*leaves, *kernel.state_now(tensors)], arrays
