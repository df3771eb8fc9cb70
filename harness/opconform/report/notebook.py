"""Evidence and failures as HTML for a notebook's output, drawn as in a report."""

from collections.abc import Sequence
from functools import partial

from opconform.results.model import Check, Failure


def evidence_html(title: str, checks: Sequence[Check]) -> str:
    return _drawing(title=title, checks=checks, failures=())


def failures_html(failures: Sequence[Failure]) -> str:
    return _drawing(title="", checks=(), failures=failures)


def drawn_error(message: str, failures: Sequence[Failure]) -> AssertionError:
    """An AssertionError whose failures a notebook draws, if it goes uncaught or is displayed."""
    error = AssertionError(message)
    if failures:
        # IPython looks these up on the instance, so the error can keep its plain type.
        vars(error)["_repr_html_"] = partial(failures_html, failures)
        vars(error)["_render_traceback_"] = partial(_show, message, failures)
    return error


def _show(message: str, failures: Sequence[Failure]) -> list[str]:
    """Only IPython calls this. It returns the lines that it shows in place of a traceback."""
    from IPython.display import publish_display_data

    publish_display_data({"text/html": failures_html(failures)})
    return [f"AssertionError: {message}"]


def _drawing(**values: object) -> str:
    # Most callers never draw, and need not wait for Jinja to load.
    from opconform.report.environment import new_environment

    return new_environment().get_template("notebook.html").render(values)
