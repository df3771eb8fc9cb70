"""Check dense kernels against the files of `opconform export`, with neither opconform nor NumPy.

    opconform export relu sigmoid --storage dense --direction forward --dtype float64 --out cases
    python examples/exported_cases.py cases/*.jsonl

A consumer in another language needs no more than this.
"""

import json
import math
import sys
from pathlib import Path

KERNELS = {
    "relu": lambda x: 0.0 if x < 0 else x,
    "sigmoid": lambda x: 1 / (1 + math.exp(-x)) if x > 0 else math.exp(x) / (1 + math.exp(x)),
}


def number(written):
    return float(written) if isinstance(written, str) else written


def lies_in(low, found, high):
    if math.isnan(found):
        return math.isnan(low) or (low, high) == (-math.inf, math.inf)
    return low <= found <= high


def is_right(expected, at, found):
    """Whether `found` may be the stored value at position `at`."""
    if "ranges" in expected:
        return any(
            lies_in(number(one["low"][at]), found, number(one["high"][at])) for one in expected["ranges"]
        )
    wanted = number(expected["data"][at])
    if wanted == found == 0 and expected["signed_zeros"]:
        return math.copysign(1, wanted) == math.copysign(1, found)
    return found == wanted or (math.isnan(found) and math.isnan(wanted))


def wrong_values(path, kernels):
    for line, text in enumerate(Path(path).read_text().splitlines(), 1):
        case = json.loads(text)
        if case["export"] != 1:
            raise ValueError(f"{path} has a newer format")
        for at, x in enumerate(map(number, case["inputs"][0]["data"])):
            if not is_right(case["expected"][0], at, found := kernels[case["op"]](x)):
                yield f"{path}:{line}: {case['op']}({x}) is not {found}"


if __name__ == "__main__":
    sys.exit(next((message for path in sys.argv[1:] for message in wrong_values(path, KERNELS)), 0))
