"""Running a kernel on host tensors, without any of a check's instruments."""

import numpy as np

from opconform.backend.device import is_host
from opconform.backend.invocation import Outputs, invoke
from opconform.backend.messages import Invocation
from opconform.backend.plugin import Backend
from opconform.tensors.containers import Tensor, map_arrays


def run_on_host(backend: Backend, call: Invocation, outs: Outputs) -> Outputs:
    """What each output holds afterwards, or None for the request `null`."""
    device = backend.device

    def place(tensor: Tensor) -> Tensor:
        if call.claim.contiguous or not is_host(device):
            tensor = map_arrays(lambda array: np.asarray(array, order="C"), tensor)
        return map_arrays(device.upload, tensor)

    placed = {id(tensor): place(tensor) for tensor in (*call.inputs, *outs) if tensor is not None}
    device_outs = tuple(placed.get(id(out)) for out in outs)
    results = invoke(backend, call, [placed[id(tensor)] for tensor in call.inputs], device_outs)
    device.synchronize()
    written = [result if out is None else out for result, out in zip(results, device_outs, strict=True)]
    return tuple(
        None if request == "null" else map_arrays(device.download, tensor)
        for tensor, request in zip(written, call.requests, strict=True)
    )
