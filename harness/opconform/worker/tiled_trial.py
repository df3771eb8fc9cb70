"""Running a case that is repeated along its first axis, so that the oracle need only judge single tiles."""

import numpy as np

from opconform.backend.invocation import MalformedResult, Trial, invoke
from opconform.backend.observation import Observation
from opconform.backend.plugin import Backend
from opconform.devices.device import is_host, shared_with
from opconform.tensors.containers import Array

_COMPARED = 1 << 22


def run_tiled(backend: Backend, trial: Trial, observation: Observation) -> None:
    """The results are the first tile, and the first, last and most different of those that differ from it."""
    assert trial.tiling is not None
    device, times = backend.device, trial.tiling.times
    inputs = []
    for name, array in zip(trial.input_names, trial.call.inputs, strict=True):
        repeats = times if name in trial.tiling.names else 1
        whole = np.tile(array, (repeats, *[1] * (array.ndim - 1))) if array.ndim else array.copy()
        inputs.append(shared_with(device, whole) if is_host(device) else device.upload(whole))
    del whole
    returned = invoke(backend, trial.call, inputs, (None,) * len(trial.outs))
    device.synchronize()
    del inputs
    outputs = [device.download(tensor) for tensor in returned]
    if any(not array.ndim or len(array) % times for array in outputs):
        raise MalformedResult(f"returned shapes {[array.shape for array in outputs]} for {times:,} tiles")
    tiles = [array.reshape(times, -1, *array.shape[1:]) for array in outputs]
    distances = np.max([_distances(one) for one in tiles], axis=0)
    differing = np.flatnonzero(distances).tolist()
    observation.disagreement = "Tiles with the same values gave different results"
    for at in dict.fromkeys([0, *differing[:1], *differing[-1:], int(distances.argmax())]):
        observation.results.append(tuple(one[at].copy() for one in tiles))


def _distances(tiles: Array) -> Array:
    """How far each tile is from the first. One that differs in a NaN is infinitely far."""
    bits, distances = f"u{tiles.itemsize}", np.zeros(len(tiles))
    step = max(_COMPARED // max(tiles[0].size, 1), 1)
    for start in range(0, len(tiles), step):
        part = tiles[start : start + step]
        differs = (part.view(bits) != tiles[0].view(bits)).reshape(len(part), -1)
        for at in np.flatnonzero(differs.any(1)):
            gaps = np.abs(part[at].astype(np.float64) - tiles[0].astype(np.float64)).reshape(-1)[differs[at]]
            distances[start + at] = np.nan_to_num(gaps, nan=np.inf).max()
    return distances
