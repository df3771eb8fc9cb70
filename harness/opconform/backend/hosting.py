"""Running a kernel on host tensors, without any of a check's instruments."""

import numpy as np

from opconform.backend.invocation import Invocation, KernelCall, Outputs
from opconform.backend.plugin import Backend
from opconform.devices.device import is_host
from opconform.tensors.containers import Tensor, map_arrays


class UploadedCall:
    """A call whose host tensors have been put on the backend's device."""

    def __init__(self, backend: Backend, call: Invocation, outs: Outputs) -> None:
        self._backend, self._call = backend, call
        placed = {id(tensor): self._place(tensor) for tensor in (*call.inputs, *outs) if tensor is not None}
        self._inputs = [placed[id(tensor)] for tensor in call.inputs]
        self._outs = tuple(placed.get(id(out)) for out in outs)

    def _place(self, tensor: Tensor) -> Tensor:
        device = self._backend.device
        if self._call.claim.contiguous or not is_host(device):
            tensor = map_arrays(lambda array: np.asarray(array, order="C"), tensor)
        return map_arrays(device.upload, tensor)

    def prepare(self) -> KernelCall:
        return KernelCall(self._backend, self._call, self._inputs, self._outs)

    def download(self, results: Outputs) -> Outputs:
        """What each output holds afterwards, or None for the request `null`."""
        device = self._backend.device
        device.synchronize()
        written = [result if out is None else out for result, out in zip(results, self._outs, strict=True)]
        return tuple(
            None if request == "null" else map_arrays(device.download, tensor)
            for tensor, request in zip(written, self._call.requests, strict=True)
        )


def run_on_host(backend: Backend, call: Invocation, outs: Outputs) -> Outputs:
    uploaded = UploadedCall(backend, call, outs)
    prepared = uploaded.prepare()
    return uploaded.download(prepared.outputs(prepared.run()))
