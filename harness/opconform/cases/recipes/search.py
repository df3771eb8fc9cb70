"""The random part of a check: Hypothesis draws recipes."""

import os
import random
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any

from hypothesis import (
    HealthCheck,
    Phase,
    Verbosity,
    configuration,
    currently_in_test_context,
    given,
    seed,
    settings,
    strategies,
)

from opconform.cases.case import PRIMERS
from opconform.cases.drawing import indices, patterns, values
from opconform.cases.drawing.constraints import stable_seed
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.drawing.recipe import Recipe
from opconform.cases.outlines.attribute_values import all_numbers, is_number
from opconform.cases.recipes.formula import kinds_of_values
from opconform.tensors.memory import LAYOUTS

_BATCH = 200
_HOME_LOCK = threading.Lock()


def _choice(*options: Any, usual: Any = None, weight: int = 0) -> Any:
    return strategies.sampled_from([usual] * weight + list(options))


# Every draw is from fewer than 100 options. Hypothesis mixes constants from the imported modules into
# wider ranges, and the cases would then depend on what else was selected for the run.
_RECIPES = strategies.builds(
    Recipe,
    label=strategies.just("search"),
    size=_choice("square", "ones", "zero", "medium", "long", "long", usual="small", weight=8),
    focus=strategies.integers(0, 11),
    length=strategies.integers(0, 99),
    values=_choice(*values.FLOAT_REGIMES, usual="ordinary", weight=3),
    pattern=_choice(*patterns.PATTERNS, usual="random", weight=3),
    indices=_choice(*indices.REGIMES, usual="mixed", weight=3),
    bad_index=_choice(*indices.BAD_INDICES, weight=30),
    request=_choice("mixed", "mixed", "write"),
    target=strategies.integers(0, 5),
    layout=_choice(*(one for one in LAYOUTS if one != "distant"), usual="contiguous", weight=4),
    primer=_choice(*PRIMERS, weight=12),
)


@contextmanager
def _own_home() -> Iterator[None]:
    """Hypothesis then writes nothing to the working directory. A user's own tests keep their database."""
    with _HOME_LOCK:
        theirs = configuration.storage_directory(intent_to_write=False).path
        configuration.set_hypothesis_home_dir(f"{tempfile.gettempdir()}/opconform-hypothesis-{os.getuid()}")
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(theirs)


@lru_cache(maxsize=32)
def _batch(number: int, count: int) -> list[Recipe]:
    if not currently_in_test_context():
        return _drawn(number, count)
    # Hypothesis refuses a search inside a user's own, but keeps those of two threads apart.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_drawn, number, count).result()


@_own_home()
def _drawn(number: int, count: int) -> list[Recipe]:
    drawn: list[Recipe] = []

    @seed(number)
    @settings(
        max_examples=count + 1,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(_RECIPES)
    def collect(recipe: Recipe) -> None:
        drawn.append(recipe)

    collect()
    return drawn[1:]  # The first is always the simplest, which the boundary list has.


def searched_recipes(drawer: Drawer, run_seed: int, count: int) -> Iterator[Recipe]:
    """A draw costs more than a case does, so an operator's paths and dtypes sample from shared batches."""
    own = stable_seed(run_seed, drawer.path.key, drawer.dtype)
    for start in range(0, count, _BATCH):
        batch = _batch(stable_seed(run_seed, drawer.path.operator.name, start), min(3 * count, _BATCH))
        for at in random.Random(own).sample(range(len(batch)), min(count - start, len(batch))):
            yield _fitted(batch[at], drawer, stable_seed(own, start, at))


def _fitted(recipe: Recipe, drawer: Drawer, number: int) -> Recipe:
    """Adapt a recipe, which is drawn for no operator in particular, to this one."""
    operator, attrs = drawer.path.operator, []
    for name, kind in operator.spec.attributes.items():
        options = all_numbers(kind, drawer.dtype) if is_number(kind) else ()
        # Two times in three a number stays ordinary.
        if options and (pick := stable_seed(number, name) % (3 * len(options))) < len(options):
            attrs.append((name, options[pick]))
    # Lengths at a power of two, or one off it.
    length = 2 ** (3 + recipe.length % 9) + (recipe.length // 9) % 3 - 1
    # A formula's own kinds of values take the place of every second one.
    if drawer.traits.is_deep and number % 2 and (kinds := kinds_of_values(drawer)):
        kind_of_values = kinds[number // 2 % len(kinds)]
        size = "long" if recipe.size == "long" else "medium"
        recipe = replace(kind_of_values, label=recipe.label, size=size, focus=recipe.focus)
    return replace(
        recipe,
        attrs=tuple(attrs),
        length=length if recipe.size == "long" else 0,
        focus=recipe.focus if recipe.size in ("zero", "ones", "long") else None,
        bad_index=recipe.bad_index if operator.direction.errors else None,
        layout=recipe.layout if recipe.layout in drawer.constraints.layouts else "contiguous",
        seed=number,
    )
