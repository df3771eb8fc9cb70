"""opconform's pytest plug-in. docs/testing.md is its manual.

pytest loads it in every project, so it imports nothing of opconform until a test asks for a fixture.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from opconform.testing.suite import RuleTest, Suite, WorkloadTest

_SUITE: "pytest.StashKey[Suite]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opconform")
    group.addoption("--opconform-seed", type=int, help="The seed of opconform's cases.")
    group.addoption(
        "--opconform-profile", choices=["quick", "default", "thorough"], help="How hard it looks."
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "opconform(*backends, ops, tags, dtypes, storage, directions, specs): "
        "what the fixtures opconform_rule and opconform_workload go through",
    )


def pytest_unconfigure(config: pytest.Config) -> None:
    if _SUITE in config.stash:
        config.stash[_SUITE].close()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    for fixture in ("opconform_rule", "opconform_workload"):
        if fixture in metafunc.fixturenames:
            tests = _tests(metafunc, fixture)
            metafunc.parametrize(fixture, tests, ids=[test.name for test in tests], indirect=True)


def _tests(metafunc: pytest.Metafunc, fixture: str) -> list[Any]:
    from opconform.errors import InputError
    from opconform.testing import suite as suites

    marker, config = metafunc.definition.get_closest_marker("opconform"), metafunc.config
    if marker is None or not marker.args:
        pytest.fail(f'{fixture} needs a backend, as in @pytest.mark.opconform("mine.py")', pytrace=False)
    try:
        if _SUITE not in config.stash:
            cache = getattr(config, "cache", None)
            seed, profile = config.getoption("opconform_seed"), config.getoption("opconform_profile")
            config.stash[_SUITE] = suites.Suite(seed, profile, cache and cache.mkdir("opconform"))
        suite, near = config.stash[_SUITE], [metafunc.definition.path.parent, config.rootpath]
        choose = suite.rules if fixture == "opconform_rule" else suite.workloads
        return list(choose(marker.args, marker.kwargs, near))
    except InputError as error:
        cause = str(error)
    pytest.fail(f"{metafunc.definition.name}: {cause}", pytrace=False)


def _must_run(test: Any, method: str) -> Iterator[Any]:
    test.has_run = False
    yield test
    if not test.has_run:
        pytest.fail(f"the test never called {method}, so it checked nothing", pytrace=False)


@pytest.fixture
def opconform_rule(request: pytest.FixtureRequest) -> Iterator["RuleTest"]:
    """One backend on one storage rule of one operator. Call its `check()`."""
    yield from _must_run(request.param, "opconform_rule.check()")


@pytest.fixture
def opconform_workload(request: pytest.FixtureRequest) -> Iterator["WorkloadTest"]:
    """One backend on one workload of one operator. Call its `time(benchmark)`."""
    yield from _must_run(request.param, "opconform_workload.time(benchmark)")
