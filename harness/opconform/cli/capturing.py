"""The command `capture`."""

import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import click

from opconform.cli import options
from opconform.errors import InputError

_LENGTH = r"\d{1,12}"


def _assignments(values: tuple[str, ...], pattern: str, example: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, _, text in (value.rpartition("=") for value in values):
        if not (name and re.fullmatch(pattern, text.strip())):
            raise click.BadParameter(f"write it as in {example}")
        if name in found:
            raise click.BadParameter(f"{name} is given twice")
        found[name] = text.strip()
    return found


def _dims(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, int]:
    return {name: int(text) for name, text in _assignments(values, _LENGTH, "batch_size=8").items()}


def _shapes(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, tuple[int, ...]]:
    texts = _assignments(values, f"({_LENGTH}(, *{_LENGTH})*)?", "pixels=1,3,224,224")
    return {name: tuple(map(int, re.findall(_LENGTH, text))) for name, text in texts.items()}


@click.command()
@click.argument("model", type=options.FILE)
@click.option(
    "--dim",
    "dims",
    multiple=True,
    callback=_dims,
    metavar="NAME=N",
    help="The length of a symbolic dimension. May be repeated.",
)
@click.option(
    "--shape",
    "shapes",
    multiple=True,
    callback=_shapes,
    metavar="INPUT=N,N,…",
    help="The shape of an input, for dimensions that have no name. May be repeated.",
)
@click.option("--out", type=options.FILE, help="The workloads file.  [default: reports/MODEL.workloads.yaml]")
@options.specs
def capture(model: Path, dims: dict[str, int], shapes: dict[str, tuple[int, ...]], out: Path | None) -> None:
    """Write the distinct calls of an ONNX model as workloads, for `check` and `bench`."""
    if find_spec("onnx") is None:
        raise InputError("capture needs onnx: pip install onnx")
    from opconform.capture.workloads import captured
    from opconform.files import require_output, write_atomically
    from opconform.report.text import printable

    out = out or options.REPORTS / f"{model.stem}.workloads.yaml"
    if out.suffix.lower() == ".onnx" or out.resolve() == model.resolve():
        raise InputError(f"{out}: a model is not written to; use .yaml")
    require_output(out, ".yml" if out.suffix.lower() == ".yml" else ".yaml")
    found = captured(model, dims, shapes)
    for line in found.summary():
        click.echo(printable(line))
    if not found.calls:
        raise InputError(f"{model}: none of its nodes gives a workload")
    write_atomically(out, found.text())
    command = shlex.join(["opconform", "check", "--workloads", str(out), "--backend", "onnxruntime"])
    click.echo(f"Wrote {out}. To check a runtime on it, run:\n  {command}")
