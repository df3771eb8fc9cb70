"""Write reports/published/findings.md: run the snippet of each known failure in its library's interpreter.

    python scripts/findings.py [BACKEND...]

With --check it writes nothing, and exits 1 if a snippet no longer shows its bug, or the page lacks one.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import yaml

from opconform.check.backends import LoadedBackend, load_backends
from opconform.known.entries import Listed, read_known
from opconform.spec.catalog import catalog
from opconform.worker.process import Limits

PAGE = Path(__file__).parent.parent / "reports" / "published" / "findings.md"
MODEL_FINDINGS = Path(__file__).with_name("model_findings.yaml")
RUNNER = Path(__file__).with_name("snippet_runner.py")
INTRODUCTION = """\
# Bugs found in libraries

These are the faults that the check finds in the [libraries](../../docs/libraries.md), each with a program
that shows it without opconform, and what that program prints. None is claimed to be new to the library's
maintainers. Telling a bug from a convention takes judgement, and these are model-labelled.

`python scripts/findings.py` [writes this page](../../docs/findings.md), and runs every program.
"""


@dataclass(frozen=True)
class Library:
    title: str
    modules: tuple[str, ...]
    """What its snippets import. The first is in the package whose version is stated."""


LIBRARIES = {
    "scipy": Library("SciPy", ("scipy.sparse",)),
    "torch": Library("PyTorch", ("torch",)),
    "sparse": Library("pydata sparse", ("sparse",)),
    "mxnet": Library("MXNet", ("mxnet",)),
    "onnxruntime": Library("ONNX Runtime", ("onnxruntime", "onnx", "ml_dtypes")),
    "onnx-reference": Library("The reference evaluator of ONNX", ("onnx.reference",)),
}


@dataclass(frozen=True)
class Finding:
    listed: Listed
    place: str
    got: str
    expected: str

    @property
    def shows(self) -> bool:
        return bool(self.got and self.expected) and self.got != self.expected


def findings_of(backend: LoadedBackend) -> list[Finding]:
    path = backend.description.known_failures
    entries = [(one.listed, one.place) for one in (read_known(Path(path), catalog()) if path else [])]
    outside = yaml.safe_load(MODEL_FINDINGS.read_text()).get(backend.name, [])
    entries += [(Listed(**one, counterexample={}), MODEL_FINDINGS.name) for one in outside]
    entries = [(listed, place) for listed, place in entries if listed.snippet]
    done = subprocess.run(
        [backend.source.python or sys.executable, "-W", "ignore", RUNNER],
        input=json.dumps([LIBRARIES[backend.name].modules, [listed.snippet for listed, _ in entries]]),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"} | dict(backend.source.environment),
    )
    outcomes = json.loads(done.stdout.splitlines()[-1])
    return [Finding(*entry, *printed(*outcome)) for entry, outcome in zip(entries, outcomes, strict=True)]


def printed(code: int, out: str, err: str) -> tuple[str, str]:
    """A snippet prints `got:` and `expected:`. One that dies or raises has printed only the second."""
    lines = dict(line.partition(": ")[::2] for line in out.splitlines())
    got = lines.get("got", "")
    if code == -signal.SIGALRM:
        got = "it does not return"
    elif code < 0:
        got = f"the process dies of {signal.Signals(-code).name}"
    elif code > 1:
        got = f"the process exits with status {code}"
    elif code:
        raised = re.findall(r"^[\w.]+(?:Error|Exception|Fail|Invalid\w+)\b", err, re.MULTILINE)
        got = f"raises {(raised or err.splitlines())[-1].partition(':')[0]}"
    return got.strip(), lines.get("expected", "").strip()


def section(backend: LoadedBackend, findings: list[Finding]) -> str:
    library, versions = LIBRARIES[backend.name], backend.description.versions
    parts = [
        f"## {library.title} {versions[library.modules[0].partition('.')[0]]}\n",
        f"With NumPy {versions['numpy']} on Python {versions['python']}.\n",
    ]
    for number, finding in enumerate(findings, 1):
        listed = finding.listed
        others = f" It also affects {', '.join(f'`{op}`' for op in listed.also)}." if listed.also else ""
        parts.append(
            f"### {number}. `{listed.op}`\n\n{listed.reason.strip()}{others}\n\n"
            f"```py\n{str(listed.snippet).strip()}\n"
            f"# got:      {finding.got}\n# expected: {finding.expected}\n```\n"
        )
    return "\n".join(parts)


def published_sections() -> dict[str, str]:
    sections = re.split(r"\n(?=## )", PAGE.read_text())
    return {
        name: text
        for name, library in LIBRARIES.items()
        for text in sections
        if re.match(rf"## {re.escape(library.title)} \d", text)
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="BACKEND", help="the other sections stay as they are")
    parser.add_argument("--check", action="store_true")
    given = parser.parse_args()
    if unknown := set(given.names) - set(LIBRARIES):
        parser.error(f"{', '.join(sorted(unknown))}: choose from {', '.join(LIBRARIES)}")
    backends = load_backends(given.names or list(LIBRARIES), Limits(60))
    for backend in backends:
        if not isinstance(backend, LoadedBackend):
            sys.exit(f"{backend.name}: {backend.failure.reason}")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = list(pool.map(findings_of, backends))
    sections, problems = published_sections(), []
    for backend, findings in zip(backends, found, strict=True):
        for one in findings:
            if not one.shows:
                problems.append(
                    f"{one.place}: the snippet shows no bug: got {one.got!r}, expected {one.expected!r}"
                )
            elif given.check and str(one.listed.snippet).strip() not in sections.get(backend.name, ""):
                problems.append(f"{one.place}: it is missing from {PAGE.name}")
        sections[backend.name] = section(backend, findings)
        print(
            f"{backend.name}: {sum(one.shows for one in findings)} of {len(findings)} snippets show their bug"
        )
    if problems:
        sys.exit("\n".join(problems))
    if not given.check:
        PAGE.write_text("\n".join([INTRODUCTION, *(sections[one] for one in LIBRARIES if one in sections)]))
    return 0


if __name__ == "__main__":
    sys.exit(main())
