"""The command that runs one failed workload again, on one backend."""

import shlex
from collections.abc import Mapping
from typing import Any

from opconform.results.model import FAILING, Benchmark, Results
from opconform.spec.sources import as_options
from opconform.worker.process import Limits


def add_replay_commands(results: Results, given: Mapping[str, Any]) -> None:
    """`given` holds the options of the command that made these results."""
    sources = {entry.name: entry.source for entry in results.backends}
    for row in results.benchmarks:
        if row.status in FAILING:
            words = ["opconform", "bench", row.op, *_selecting(row, given), "--backend", sources[row.backend]]
            row.replay = shlex.join([*words, *_conditions(given), *as_options()])


def _selecting(row: Benchmark, given: Mapping[str, Any]) -> list[str]:
    name = row.sweep.name if row.sweep else row.workload
    words = [] if row.op.endswith(".backward") else ["--direction", "forward"]
    # A pattern other than uniform is added to the workload's name.
    if pattern := next((one for one in given["patterns"] if name.endswith(f"/{one}")), None):
        name, words = name.removesuffix(f"/{pattern}"), [*words, "--pattern", pattern]
    elif "uniform" in given["patterns"]:
        words += ["--pattern", "uniform"]
    words += ["--sweep", row.sweep.over] if row.sweep else []
    words += [word for path in given["workload_files"] for word in ("--workloads", str(path))]
    words += [word for key, path in given["inputs"].items() for word in ("--input", f"{key}={path}")]
    words += [word for dtype in given["dtypes"] for word in ("--dtype", dtype)]
    return ["--workload", name, *words]


def _conditions(given: Mapping[str, Any]) -> list[str]:
    """The options that were changed from their defaults."""
    defaults: dict[str, object] = {"seed": None, "scale": 1, "precision": "strict", "threads": None}
    defaults |= {"timeout": Limits.timeout_s, "memory_limit": None}
    changed = (name for name, default in defaults.items() if given[name] != default)
    return [word for name in changed for word in (f"--{name.replace('_', '-')}", str(given[name]))]
