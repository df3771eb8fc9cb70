"""Running the commands of one step of scripts/gpu.py side by side, until a deadline."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gpu_steps import Command

GRACE_S = 8
"""How long an interrupted command may take to save what it has."""

_BAD_USAGE, _INCOMPLETE = 2, 3
_FINDING = re.compile(r"^=+ (Invalid |(Error|Warning): Race|\w+ SUMMARY: [1-9])", re.MULTILINE)


def run_commands(commands: Sequence[Command], directory: Path, deadline: float) -> list[str]:
    """The status of each: pass, fail, incomplete or skipped. Its output is added to NAME.log."""
    resumed = [one for one in commands if (directory / f"{one.name}.json").exists()]
    processes: dict[str, subprocess.Popen[bytes]] = {}
    try:
        for command in commands:
            processes[command.name] = _start(command, directory, deadline)
        while time.monotonic() < deadline - GRACE_S:
            is_over = all(process.poll() is not None for process in processes.values())
            # Timings from another machine are not taken over, so such a command starts again.
            for command in [one for one in resumed if processes[one.name].poll() == _BAD_USAGE]:
                resumed.remove(command)
                (directory / f"{command.name}.json").unlink()
                processes[command.name], is_over = _start(command, directory, deadline), False
            if is_over:
                break
            time.sleep(0.05)
    finally:
        interrupted = [name for name, process in processes.items() if process.poll() is None]
        _stop([processes[name] for name in interrupted])
    return [
        _status(one, processes[one.name].returncode, one.name in interrupted, directory) for one in commands
    ]


def log_of(name: str, directory: Path) -> str:
    return (directory / f"{name}.log").read_text(errors="replace")


def _start(command: Command, directory: Path, deadline: float) -> subprocess.Popen[bytes]:
    arguments = list(command.arguments)
    if command.kind != "script":
        arguments += ["--resume", "--out", f"{command.name}.json"]
    if command.kind == "sanitizer":  # It prints its summary only if the check ends by itself.
        arguments += ["--time-budget", max(deadline - time.monotonic() - 2 * GRACE_S, 1)]
    with (directory / f"{command.name}.log").open("a") as log:
        return subprocess.Popen(
            list(map(str, arguments)), stdout=log, stderr=log, cwd=directory, start_new_session=True
        )


def _stop(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    for ending in (signal.SIGINT, signal.SIGKILL):
        for process in (one for one in processes if one.poll() is None):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, ending)
        until = time.monotonic() + GRACE_S
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(until - time.monotonic(), 0))


def _status(command: Command, code: int | None, was_interrupted: bool, directory: Path) -> str:
    if command.kind == "sanitizer":
        # The log holds every attempt, since a resumed check does not repeat the case that had a finding.
        log = log_of(command.name, directory)
        if "Device not supported" in log:
            return "skipped"
        if _FINDING.search(log):
            return "fail"
        if code == 0 and "SUMMARY: 0" not in log:
            return "incomplete"
    if was_interrupted and code != 0:
        return "fail" if code == 1 and command.kind != "script" else "incomplete"
    return "pass" if code == 0 else "incomplete" if code == _INCOMPLETE else "fail"
