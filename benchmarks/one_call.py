"""The time and memory of a default `assert_conforms`, and the smallest scaling that it refuses.

    python benchmarks/one_call.py [NAME...]

Each figure comes from a process of its own, and its time includes the imports. Memory is the peak of that
process and its worker together.
"""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

ATTENTION = {"x": "n 256", "wq": "256 64", "wk": "256 64", "wv": "256 64", "wo": "64 256"}
MLP = {"x": "n 256", "up": "256 1024", "down": "1024 256"}
PROBLEMS = {
    "gelu": {"x": "n w"},
    "attention_block": ATTENTION,
    "mlp": MLP,
    "transformer_block": ATTENTION | MLP,
}
SCALINGS = {("float32", "strict"): 1e-5, ("bfloat16", "strict"): 1e-2, ("bfloat16", "stepwise"): 1e-2}


def check(name: str, dtype: str, precision: str, scaling: float) -> None:
    import formulas
    from opconform import assert_conforms

    reference = getattr(formulas, name)

    def kernel(*inputs: np.ndarray) -> np.ndarray:
        return (reference(*(x.astype(np.float32) for x in inputs)) * np.float32(1 + scaling)).astype(dtype)

    options = {"inputs": PROBLEMS[name], "when": "n > 0", "dtypes": [dtype], "precision": precision}
    try:
        evidence = assert_conforms(kernel, reference, **options)
        print(f"passes {evidence.cases} cases, and would refuse 1 + {evidence.smallest_error:g}")
    except AssertionError:
        print("fails")


def measured(*arguments: object) -> str:
    start, peak = time.monotonic(), 0
    command = [sys.executable, __file__, "--one", *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        while process.poll() is None:
            try:
                peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children())))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.02)
        return (
            f"{process.stdout.read().strip()} in {time.monotonic() - start:.1f} s and {peak / 2**30:.2f} GiB"
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        check(sys.argv[2], sys.argv[3], sys.argv[4], float(sys.argv[5]))
    else:
        for name in sys.argv[1:] or PROBLEMS:
            for terms, scaling in SCALINGS.items():
                print(f"{name} in {', '.join(terms)}: {measured(name, *terms, 0)}", flush=True)
                print(f"  scaled by 1 + {scaling:g}, it {measured(name, *terms, scaling)}", flush=True)
