"""Generated cases, for tests that run in one process."""

from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.drawing.recipe import Recipe
from opconform.cases.outlines.dispatch_path import paths_of
from opconform.cases.profile import PROFILES
from opconform.cases.recipes.boundary import boundary_recipes
from opconform.spec.catalog import catalog


def native_paths(op):
    return [path for path in paths_of(catalog().operator(op)) if path.rule and path.is_reachable()]


def random_cases(path, dtype, count, **recipe):
    drawer = Drawer(path, dtype, Constraints())
    return list(filter(None, (drawer.draw(Recipe("test", seed=seed, **recipe)) for seed in range(count))))


def boundary_cases(path, dtype):
    drawer = Drawer(path, dtype, Constraints())
    return list(filter(None, map(drawer.draw, boundary_recipes(drawer, PROFILES["default"]))))
