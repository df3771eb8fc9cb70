"""A large example leaves room for few cases, and those must not repeat each other."""

import numpy as np
import pytest

from opconform import assert_conforms

EXAMPLE = np.random.default_rng(0).standard_normal((300, 1000), np.float32)
SHORTCUTS = {
    "all negative": lambda x: (x < 0).all(),
    "all zero": lambda x: not x.any(),
    "a large mean": lambda x: 990 < x.min() < x.max() < 1010,
    "one infinity": lambda x: np.isinf(x).sum() == 1,
    "transposed": lambda x: x.flags.f_contiguous,
}


@pytest.mark.slow
def test_every_kind_of_input_is_tried(without_a_worker):
    met = set()

    def kernel(x):
        met.update(name for name, applies in SHORTCUTS.items() if applies(x))
        return x + 1

    evidence = assert_conforms(kernel, lambda x: x + 1, example=EXAMPLE)
    assert met == set(SHORTCUTS)
    assert evidence.over_budget > 0
