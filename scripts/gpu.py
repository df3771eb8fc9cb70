"""Everything that needs a GPU, in one run: python3 scripts/gpu.py --out DIR

It runs from a checkout, with no network and no installation. After each step it writes DIR/results.json and
DIR/steps.zip. docs/gpu.md describes the steps.
"""

import argparse
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from gpu_packages import unpack
from gpu_steps import ROOT, SOURCE_ROOTS, STEP_NAMES


def parser() -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=__doc__)
    made.add_argument("ops", nargs="*", metavar="OP", help="only these operators")
    made.add_argument("--out", type=Path, default=Path("reports/gpu"))
    made.add_argument("--resume", type=Path, metavar="ZIP", help="go on from the steps.zip of an earlier run")
    made.add_argument("--step", action="append", choices=STEP_NAMES, dest="steps", help="only these steps")
    made.add_argument("--packages", type=Path, metavar="DIR", help="what scripts/gpu_packages.py prepared")
    made.add_argument("--minutes", type=float, default=9, help="the limit for the whole run")
    made.add_argument("--scale", type=float, default=4, help="how many times larger the step bench works")
    made.add_argument("--rounds", type=int, default=6, help="samples for each backend and workload")
    made.add_argument("--seed", type=int, default=0)
    made.add_argument("--profile", default="default", help="of the step check")
    made.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 12))
    made.add_argument("--emulate", action="store_true", help="rehearse without a GPU, on cupy-emulated")
    return made


def main() -> int:
    started, options = time.monotonic(), parser().parse_args()
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch:
        paths = [str(ROOT / root) for root in SOURCE_ROOTS]
        if options.packages:
            paths.append(str(unpack(options.packages, Path(scratch) / "packages")))
        sys.path[1:1] = paths
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*paths, os.environ.get("PYTHONPATH")]))
        os.environ["PYTHONUNBUFFERED"] = "1"
        try:
            from gpu_record import run

            from opconform.errors import InputError
        except ModuleNotFoundError as error:
            print(f"Error: {error}. Run scripts/gpu_packages.py where pip works, and give --packages.")
            return 2
        try:
            return run(options, Path(scratch) / "steps", started)
        except InputError as error:
            print(f"Error: {error}")
            return 2


if __name__ == "__main__":
    sys.exit(main())
