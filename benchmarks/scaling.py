"""How time and peak memory grow with ten times the stored entries, for the kernels and for the harness.

    python benchmarks/scaling.py [OP…] [--scale 1] [OPTIONS OF bench]

The sparse workloads are timed at a tenth of the scale, and at the scale.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from opconform.results.model import Benchmark
from opconform.results.storage import read_results

_HARNESS = """
import atexit, resource, sys
from opconform.cli.main import main
own = lambda: resource.getrusage(resource.RUSAGE_SELF)
atexit.register(lambda: print(own().ru_utime + own().ru_stime, own().ru_maxrss / 1024))
main()
"""
_LEAST_BYTES = 2 << 20
"""Memory is counted in huge pages."""


def bench(scale: float, arguments: list[str]) -> tuple[list[Benchmark], float, float]:
    """The rows, and the processor seconds and the MiB of the harness's own process."""
    with tempfile.TemporaryDirectory() as directory:
        out = Path(directory, "bench.json")
        options = [
            "--storage",
            "csr",
            "--storage",
            "row_sparse",
            "--rounds",
            "6",
            "--scale",
            str(scale),
            "--out",
            out,
        ]
        printed = subprocess.check_output(
            [sys.executable, "-c", _HARNESS, "bench", *arguments, *options], text=True
        )
        seconds, mib = map(float, printed.splitlines()[-1].split())
        return [row for row in read_results(out).benchmarks if row.median_s], seconds, mib


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--scale", type=float, default=1)
    own, others = parser.parse_known_args()
    (small, small_s, small_mib), (large, large_s, large_mib) = (
        bench(scale, others) for scale in (own.scale / 10, own.scale)
    )
    print(f"harness: {small_s:.0f} s → {large_s:.0f} s, {small_mib:.0f} MiB → {large_mib:.0f} MiB")
    print(f"the largest workload moves {max(row.bytes for row in large) / 2**20:.0f} MiB")
    for backend in dict.fromkeys(row.backend for row in large):
        pairs = [(a, b) for a, b in zip(small, large, strict=True) if b.backend == backend]
        times = {f"{b.op} · {b.workload}": b.median_s / a.median_s for a, b in pairs}
        peaks = {f"{b.op} · {b.workload}": b.peak_bytes / max(a.peak_bytes, _LEAST_BYTES) for a, b in pairs}
        for what, growth in (("time", times), ("memory", peaks)):
            median = statistics.median(growth.values())
            worst = ", ".join(
                f"{name} {growth[name]:.1f}×" for name in sorted(growth, key=growth.get)[:-4:-1]
            )
            print(f"{backend}, {what}: median {median:.1f}× of {len(growth)}; most: {worst}")


if __name__ == "__main__":
    main()
