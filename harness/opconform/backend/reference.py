"""The backend `reference`: every rule of every spec, served by the function that the spec names."""

from opconform.backend.plugin import Backend


def _register() -> None:
    from opconform.backend.reference_kernels import register

    register(backend)


backend = Backend("reference", setup=_register)
