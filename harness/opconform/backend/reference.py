"""The backend `reference`: every rule of every spec, served by the function that the spec names."""

from opconform.backend.plugin import Backend


def __getattr__(name: str) -> Backend:
    """`backend` is made anew for each use, since operators may have been added to the catalog."""
    if name != "backend":
        raise AttributeError(name)

    def register() -> None:
        from opconform.backend import reference_kernels

        reference_kernels.register(backend)

    backend = Backend("reference", setup=register)
    return backend
