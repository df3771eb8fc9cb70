"""Write docs/findings.md: run the snippet of each known failure in its library's interpreter.

    python scripts/findings.py

With --check it writes nothing, and exits 1 if a snippet no longer shows its bug, or the page lacks one.
"""

import argparse
import os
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

PAGE = Path(__file__).parent.parent / "docs" / "findings.md"
MODEL_FINDINGS = Path(__file__).with_name("model_findings.yaml")
LIBRARIES = {"scipy": "SciPy", "torch": "PyTorch", "sparse": "pydata sparse", "mxnet": "MXNet"}
INTRODUCTION = """\
# Bugs found in libraries

These are the faults that the check finds in the [libraries](libraries.md), each with a program that shows it
without opconform, and what that program prints. None is claimed to be new to the library's maintainers.
Telling a bug from a convention takes judgement, and these are model-labelled.

`python scripts/findings.py` writes this page from the adapters' known-failure files and from
`scripts/model_findings.yaml`, and runs every program.
"""


@dataclass(frozen=True)
class Finding:
    listed: Listed
    place: str
    got: str
    expected: str

    @property
    def shows(self) -> bool:
        return bool(self.got and self.expected) and self.got != self.expected


def run(listed: Listed, place: str, backend: LoadedBackend) -> Finding:
    """A snippet prints `got:` and `expected:`. One that dies or raises has printed only the second."""
    command = [backend.source.python or sys.executable, "-W", "ignore", "-c", str(listed.snippet)]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        timeout=300,
        env=os.environ | dict(backend.source.environment),
    )
    lines = dict(line.partition(": ")[::2] for line in done.stdout.splitlines())
    got = lines.get("got", "")
    if done.returncode < 0:
        got = f"the process dies of {signal.Signals(-done.returncode).name}"
    elif done.returncode:
        raised = [line for line in done.stderr.splitlines() if line.partition(":")[0].endswith("Error")]
        got = f"raises {(raised or done.stderr.splitlines())[-1].partition(':')[0]}"
    return Finding(listed, place, got.strip(), lines.get("expected", "").strip())


def section(name: str, backend: LoadedBackend, findings: list[Finding]) -> str:
    versions = backend.description.versions
    parts = [
        f"## {LIBRARIES[name]} {versions[name]}\n",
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--check", action="store_true")
    is_check = parser.parse_args().check
    sections, problems = [INTRODUCTION], []
    for backend in load_backends(list(LIBRARIES), Limits(60)):
        if not isinstance(backend, LoadedBackend):
            sys.exit(f"{backend.name}: {backend.failure.reason}")
        path = backend.description.known_failures
        entries = [(one.listed, one.place) for one in (read_known(Path(path), catalog()) if path else [])]
        outside = yaml.safe_load(MODEL_FINDINGS.read_text()).get(backend.name, [])
        entries += [(Listed(**one, counterexample={}), MODEL_FINDINGS.name) for one in outside]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            runs = [pool.submit(run, listed, place, backend) for listed, place in entries if listed.snippet]
        findings = [one.result() for one in runs]
        sections.append(section(backend.name, backend, findings))
        for one in findings:
            if not one.shows:
                problems.append(
                    f"{one.place}: the snippet shows no bug: got {one.got!r}, expected {one.expected!r}"
                )
            elif is_check and str(one.listed.snippet).strip() not in PAGE.read_text():
                problems.append(f"{one.place}: it is missing from {PAGE.name}")
        print(
            f"{backend.name}: {sum(one.shows for one in findings)} of {len(findings)} snippets show their bug"
        )
    if problems:
        sys.exit("\n".join(problems))
    if not is_check:
        PAGE.write_text("\n".join(sections))
    return 0


if __name__ == "__main__":
    sys.exit(main())
