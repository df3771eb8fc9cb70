import importlib.util
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "kernels"


@pytest.fixture
def example(monkeypatch):
    """It loads a file of examples/kernels as a script is loaded: a worker cannot import it."""

    def load(name):
        spec = importlib.util.spec_from_file_location(f"{name}_script", EXAMPLES / f"{name}.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, spec.name, module)
        spec.loader.exec_module(module)
        return module

    return load


@pytest.fixture
def in_this_process(monkeypatch):
    """A worker takes seconds to import the library, and a failure starts several."""
    monkeypatch.setattr("opconform.testing.shipping._pickled", None)
    with pytest.warns(RuntimeWarning, match="cannot be sent"):
        yield
