"""The tables of docs/performance.md: numba against the fastest other backend on each workload.

python benchmarks/standings.py RESULTS
"""

import sys
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean

from opconform.report.text import duration
from opconform.results.model import Benchmark
from opconform.results.outcome import leads, share_of_ceiling
from opconform.results.storage import read_results

MATH_FUNCTIONS = {
    *(
        "exp",
        "expm1",
        "log",
        "log1p",
        "sigmoid",
        "logistic_regression_output",
        "power",
        "hypot",
        "sqrt",
        "cbrt",
    ),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "arcsin", "arctan", "arcsinh", "arctanh"),
}
ONNX_KINDS = {"model": "Model", "bfloat16": "Model in bfloat16"}


def kind_of(row: Benchmark) -> str:
    if row.op.startswith("onnx:"):
        return next((title for tag, title in ONNX_KINDS.items() if tag in row.tags), "Other ONNX")
    if row.op.removesuffix(".backward") in MATH_FUNCTIONS:
        return "Dominated by a math function"
    return "Sparse" if set(row.storage) != {"dense"} or "stype=csr" in row.inputs else "Dense"


def main(path: Path) -> None:
    results = read_results(path)
    found = leads(results.benchmarks, "numba")
    print("| Operator | Workload | numba | Of ceiling | Fastest other | | Speed-up |")
    print("|---|---|--:|--:|---|--:|--:|")
    for own, rival, ratio in (entry for entry in found if "headline" in entry[0].tags):
        share = share_of_ceiling(own, results.ceilings[0])
        cells = f"`{own.op}`", own.workload, duration(own.median_s), f"{share:.0%}", rival.backend
        print(f"| {' | '.join(cells)} | {duration(rival.median_s)} | {ratio:.2f}× |")
    print("\n| Workloads | Count | Geometric mean | Lowest |\n|---|--:|--:|---|")
    groups = {"Headline": [entry for entry in found if "headline" in entry[0].tags]}
    for entry in found:
        groups.setdefault(kind_of(entry[0]), []).append(entry)
    for title, group in groups.items():
        mean, lowest = (
            geometric_mean(ratio for _, _, ratio in group),
            sorted(group, key=lambda entry: entry[2]),
        )
        listed = "; ".join(
            f"{ratio:.2f}× {rival.backend} on `{own.op}` {own.workload}"
            for at, (own, rival, ratio) in enumerate(lowest)
            if at == 0 or ratio < 0.9
        )
        print(f"| {title} | {len(group)} | {mean:.2f}× | {listed} |")
    print("\n| Operator | Speed-ups |\n|---|---|")
    for op, entries in groupby(groups.get("Model", []), lambda entry: entry[0].op):
        print(f"| `{op}` | {', '.join(f'{ratio:.2f}× {own.workload}' for own, _, ratio in entries)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
