"""`assert_conforms` on the generated Triton kernels that KernelBenchX accepts. The argument is its checkout.

    python benchmarks/kernelbenchx.py KernelBenchX

Each task's last accepted kernel is checked against the task's torch function, on two of the calls that the
task's own test makes. The program that a failure prints is then run by Triton's own interpreter, in a process
without opconform, and with the configuration that failed.
To save time, workers are forks of this process.
"""

import argparse
import ast
import contextlib
import copy
import io
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import textwrap
import warnings
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import torch

from opconform import assert_conforms
from opconform.devices.triton_emulation.installing import install
from opconform.devices.triton_emulation.pretending import pretended_gpu
from opconform.problems.source_file import run_file
from opconform.testing import shipping
from opconform.testing.arguments import returned_items
from opconform.testing.forking import ForkedWorker

TASKS = "data/kernelbenchx"
MOST_ELEMENTS, CALLS, MOST_SECONDS = 20_000, 2, 120
WITHOUT_A_GPU = """
import sys, torch, triton
autotune = triton.autotune
def named(config):
    return set(" ".join(f"{{key}}={{x}}" for key, x in config.kwargs.items()).split()) <= set({words})
triton.autotune = lambda configs, *rest, **options: autotune([max(configs, key=named)], *rest, **options)
sys.modules["opconform"] = None
torch.Tensor.is_cuda = property(lambda self: True)
torch.Tensor.cuda = lambda self: self
from candidate import {name} as kernel
from task import {name} as reference
"""


class Overdue(BaseException):
    """No handler of a kernel's or the reference's errors may catch it."""


def accepted(checkout):
    """It leaves out kernels whose line ends the corpus has lost, and those whose task is gone."""
    found = {}
    for record in map(json.loads, (checkout / "data/kbx_corpus/all_records.jsonl").open()):
        with contextlib.suppress(SyntaxError):
            if record["after"]["exe_ok"] and ast.parse(record["after_code"]):
                found[record["task_id"]] = record["after_code"]
    return {task: source for task, source in found.items() if (checkout / TASKS / task).exists()}


def without_test(source):
    return re.split(r"^#{40,}", source, flags=re.MULTILINE)[0]


def calls_of(task, name):
    """The largest of the test's calls that differ in more than their shapes."""
    calls, (definition, test) = [], re.split(r"^#{40,}", task.read_text(), maxsplit=1, flags=re.MULTILINE)
    names = {"__file__": str(task)}
    exec(definition, names)
    function = names[name]

    def recording(*arguments, **keywords):
        calls.append(copy.deepcopy((arguments, keywords)))
        return function(*arguments, **keywords)

    torch.manual_seed(0)
    with pretended_gpu(), contextlib.redirect_stdout(io.StringIO()):
        exec(test, names | {name: recording})

    def size(call):
        return sum(x.numel() for _, x in returned_items(call) if torch.is_tensor(x))

    distinct = {}
    for call in sorted((one for one in calls if 0 < size(one) <= MOST_ELEMENTS), key=size, reverse=True):
        kind = repr([(path, getattr(x, "dtype", x)) for path, x in returned_items(call)])
        distinct.setdefault(kind, call)
    return list(distinct.values())[:CALLS]


def is_confirmed(message, name, directory):
    """Whether the program's comparison fails, and the end of what it printed."""
    program = textwrap.dedent(message.partition("With torch alone:\n\n")[2])
    program = WITHOUT_A_GPU.format(name=name, words=re.findall(r"\w+=\w+", message)) + re.sub(
        r"^from .* import .*", "", program, flags=re.MULTILINE
    )
    for file in directory.glob("*.py"):
        file.write_text(re.sub(r"""(['"])cuda(:0)?\1""", "'cpu'", file.read_text()))
    environment = os.environ | {"TRITON_INTERPRET": "1"}
    ran = subprocess.run(
        [sys.executable, "-c", program], cwd=directory, env=environment, capture_output=True, text=True
    )
    raised = re.search(r"^  raised (\w+: .{,40})", message, re.MULTILINE)
    signs = (
        [raised[1]] if raised else ["AssertionError: Scalars", "AssertionError: Tensor-likes", "is scaled"]
    )
    return any(sign in ran.stderr for sign in signs), ran.stderr[-300:]


def outcome(task, source, directory):
    name = task.stem
    for file, text in (("candidate.py", source), ("task.py", task.read_text())):
        (directory / file).write_text(without_test(text))
    try:
        signal.alarm(MOST_SECONDS)
        with pretended_gpu():
            kernel, reference = (
                getattr(run_file(directory / file, {}), name) for file in ("candidate.py", "task.py")
            )
        calls, is_emulated = calls_of(task, name), False
        for arguments, keywords in calls:
            example = dict(zip(reference.__code__.co_varnames, arguments, strict=False)) | keywords
            is_emulated |= assert_conforms(kernel, reference, example=example, backward=False).emulated
    except AssertionError as error:
        signal.alarm(0)
        # The kernels were written for an older Triton.
        if not str(error).startswith("FAIL") or "have been removed" in str(error):
            return "not judged", str(error)
        confirmed, printed = is_confirmed(str(error), name, directory)
        return "refused" if confirmed else "refused, not confirmed", f"{error}\n{printed}"
    except (Exception, Overdue) as error:
        return "not judged", f"{type(error).__name__}: {error}"
    return (
        ("passed" if is_emulated else "passed without launching Triton", "")
        if calls
        else ("not judged", "no call is small enough")
    )


def give_up(*_):
    raise Overdue(f"the interpreter took over {MOST_SECONDS} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("tasks", nargs="*")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    sys.path.append(str(options.checkout / "utils"))
    install()
    signal.signal(signal.SIGALRM, give_up)
    counts = Counter()
    for task, source in accepted(options.checkout).items():
        if options.tasks and Path(task).stem not in options.tasks:
            continue
        with (
            tempfile.TemporaryDirectory() as directory,
            patch.object(
                shipping,
                "shipped",
                lambda source, limits, conditions, _: ForkedWorker(source, limits, conditions),
            ),
        ):
            verdict, reason = outcome(options.checkout / TASKS / task, source, Path(directory))
        signal.alarm(0)
        counts[verdict] += 1
        print(f"## {task}: {verdict}\n{textwrap.indent(reason, '    ')}", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
