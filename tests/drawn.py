"""Generated cases, for tests that run in one process."""

from opconform.cases.boundary import boundary_recipes
from opconform.cases.drawing import Drawer
from opconform.cases.path import paths_of
from opconform.cases.profile import PROFILES
from opconform.cases.recipe import Recipe
from opconform.cases.terms import Terms
from opconform.spec.catalog import catalog


def native_paths(op):
    return [path for path in paths_of(catalog().operator(op)) if path.rule and path.is_reachable()]


def random_cases(path, dtype, count, **recipe):
    drawer = Drawer(path, dtype, Terms())
    return list(filter(None, (drawer.draw(Recipe("test", seed=seed, **recipe)) for seed in range(count))))


def boundary_cases(path, dtype):
    drawer = Drawer(path, dtype, Terms())
    return list(filter(None, map(drawer.draw, boundary_recipes(drawer, PROFILES["default"]))))
