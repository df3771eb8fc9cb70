"""Operators on one tensor, element by element."""

from mxnet import nd

from opconform_libraries.mxnet.registry import backward, both, forward, from_out_grad, from_output

_SMOOTH = "arcsin arcsinh arctan arctanh cos cosh degrees expm1 log log1p radians sin sinh square"
_PIECEWISE = "abs ceil fix floor make_loss rint round sign stop_gradient trunc zeros_like"
_COMPARISONS = "equal not_equal greater greater_equal lesser lesser_equal"

for name in f"{_SMOOTH} {_PIECEWISE}".split():
    both(name, getattr(nd, name))
for name in ("cbrt", "exp", "relu", "sigmoid", "sqrt", "tan", "tanh"):
    both(name, getattr(nd, name), from_output)

for name, operator in {
    "copy": nd.identity,
    "negative": nd.negative,
    "gradientmultiplier": nd.contrib.gradientmultiplier,
    "round_ste": nd.contrib.round_ste,
    "sign_ste": nd.contrib.sign_ste,
}.items():
    both(name, operator, from_out_grad(1))

for name in ("mul", "div", "plus", "minus", "scatter_plus", "scatter_minus"):
    both(f"{name}_scalar", getattr(nd._internal, f"_{name}_scalar"), from_out_grad(1))
for name in _COMPARISONS.split():
    both(f"{name}_scalar", getattr(nd._internal, f"_{name}_scalar"))

forward("clip", nd.clip, serves_fallback=True)
backward("clip", nd.clip)
both("quadratic", nd.contrib.quadratic)

forward("cast_storage", nd.cast_storage)
# The output gradient stands in for the data, and there is no cast between csr and row_sparse.
backward("cast_storage", lambda data, stype: nd.cast_storage(data, data.stype), from_out_grad(1))
