"""The host code of the built-in operators. Importing a family registers its kernels."""

import importlib
import pkgutil

from opconform_cupy.operators.registry import kernels

__all__ = ["kernels"]

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")
