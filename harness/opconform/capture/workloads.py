"""A model's calls as the text of a workloads file, with an account of the nodes that gave none."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import onnx
import yaml
from onnx import inliner

from opconform.capture.calls import Call
from opconform.capture.model_file import model_inputs, read_model
from opconform.capture.walking import Walk, opsets_of
from opconform.errors import InputError
from opconform.files import safe_name
from opconform.report.text import counted, printable
from opconform.tensors.containers import Shape
from opconform.workloads.workload_file import FORMAT

_NAMES_SHOWN = 2


@dataclass(frozen=True)
class Capture:
    name: str
    calls: Counter[Call]
    left_out: Mapping[tuple[str, str], list[str]]
    """The names of the nodes, by reason and operator."""

    def summary(self) -> Iterator[str]:
        missing = sum(map(len, self.left_out.values()))
        yield (
            f"Captured {counted(self.calls.total(), 'node')} as {counted(len(self.calls), 'distinct call')}, "
            f"and left out {missing:,}."
        )
        for reason in dict.fromkeys(reason for reason, _ in self.left_out):
            yield f"Left out, since {reason}:"
            for op, names in ((op, names) for (why, op), names in self.left_out.items() if why == reason):
                shown = [*names[:_NAMES_SHOWN], *["…"] * (len(names) > _NAMES_SHOWN)]
                yield f"  {len(names):,} {op} ({', '.join(shown)})"

    def text(self) -> str:
        parts = [f"# {printable(line)}\n" for line in self.summary()]
        parts.append(f"format: {FORMAT}\nworkloads:\n")
        numbers: Counter[str] = Counter()
        for call, count in self.calls.items():
            numbers[call.op] += 1
            entry = {"op": call.op, "name": f"{self.name}-{call.op.partition(':')[2]}-{numbers[call.op]}"}
            line = yaml.safe_dump(
                entry | call.fields, sort_keys=False, default_flow_style=True, width=math.inf
            )
            parts.append(f"  - {line.strip()}  # {counted(count, 'node')}\n")
        return "".join(parts)


def captured(path: Path, dims: Mapping[str, int], shapes: Mapping[str, Shape]) -> Capture:
    model = read_model(path)
    inputs, lengths = model_inputs(model.graph, dims, shapes)
    if model.functions:
        try:
            model = inliner.inline_local_functions(model, convert_version=True)
        except (RuntimeError, onnx.checker.ValidationError, onnx.version_converter.ConvertError) as error:
            raise InputError(f"{path}: its functions cannot be inlined: {error}") from None
    walk = Walk(path.parent, lengths)
    walk.graph(model.graph, opsets_of(model), inputs)
    return Capture(safe_name(path.stem), walk.calls, walk.left_out)
