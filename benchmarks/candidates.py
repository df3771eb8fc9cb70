"""Fifty candidates for one operator, right and wrong: their verdicts, and how long each check takes.

python benchmarks/candidates.py
"""

import statistics
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from opconform import CandidateJudge

TEMPLATE = """\
import os
import numpy as np
from opconform import Backend

backend = Backend("candidate")

@backend.kernel("where", "dense", "dense", "dense", when="condition.shape == x.shape")
def where(condition, x, y):
    {}
"""
ONCE = [("return np.where(condition, x, y", "fail"), ("os.abort()", "crash"), ("while True: pass", "timeout")]
REPEATED = [
    ("return np.where(condition != 0, x, y)", "pass"),
    ("return np.where(condition > 0, x, y)", "fail"),
    ("return np.where(condition == 0, y, x)", "pass"),
    ("return (x * (condition != 0) + y * (condition == 0)).astype(x.dtype)", "fail"),
    ("out = y.copy(); np.copyto(out, x, where=condition != 0); return out", "pass"),
    ("np.copyto(y, x, where=condition != 0); return y", "fail"),
    ("return np.select([condition != 0], [x], y)", "pass"),
    ("return np.where(condition != 0, x, y if x.size < 100_000 else x)", "fail"),
]


def main() -> int:
    seconds: dict[str, list[float]] = {"pass": [], "other": []}
    wrong = 0
    with tempfile.TemporaryDirectory() as directory, CandidateJudge("where", baseline=None) as judge:
        for number, (body, expected) in enumerate([*islice(cycle(REPEATED), 50 - len(ONCE)), *ONCE]):
            path = Path(directory, f"candidate_{number}.py")
            path.write_text(TEMPLATE.format(body))
            line = judge.judge(path)
            wrong += line["verdict"] != expected
            seconds["pass" if expected == "pass" else "other"].append(line["check_s"])
            print(f"{line['verdict']:8}{line['check_s']:6.2f} s  {line['cases']:5} cases  {body}", flush=True)
    medians = ", ".join(f"{statistics.median(times):.2f} s for {kind}" for kind, times in seconds.items())
    median = statistics.median(seconds["pass"] + seconds["other"])
    print(f"{wrong} wrong verdicts; median {median:.2f} s ({medians})")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
