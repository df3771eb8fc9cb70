"""Calling MXNet's operators, and waiting for its engine to run them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from mxnet import MXNetError, nd

from opconform import OperatorError


@contextmanager
def finished() -> Iterator[None]:
    """An operator only queues its work, and what the work raises comes out of a later wait."""
    try:
        yield
        nd.waitall()
    except (MXNetError, IndexError) as error:
        cause = str(error).strip().rpartition("MXNetError: ")[2]
        raise (MemoryError if "Failed to allocate" in cause else OperatorError)(cause) from None


def parameters(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """MXNet counts the inputs itself, and calls dense storage `default`."""
    return {
        name: "default" if value == "dense" else value
        for name, value in attrs.items()
        if value is not None and name != "num_args"
    }
