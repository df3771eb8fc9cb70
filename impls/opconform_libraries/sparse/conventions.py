"""What pydata sparse does differently on purpose."""

from opconform import Convention
from opconform_libraries.numpy_like.conventions import SHARED

_NOT_CONSTANT = "any(one.stype == 'dense' and (one.min < one.max or not one.finite) for one in inputs)"

CONVENTIONS = (
    *SHARED,
    Convention("An elementwise result stores no value that equals its fill value.", allows="pattern"),
    Convention(
        "An unstored cell is an ordinary zero, which NaN or infinity turns into NaN.",
        ops="mul_scalar",
        when="not isfinite(scalar)",
    ),
    Convention(
        "An unstored cell is an ordinary zero, which NaN or infinity turns into NaN.",
        ops=["elemwise_mul", "broadcast_mul"],
        when="not (lhs.finite and rhs.finite)",
    ),
    Convention(
        "An unstored cell is an ordinary zero, so dividing it by zero or NaN gives NaN.",
        ops="div_scalar",
        when="scalar == 0 or isnan(scalar)",
    ),
    Convention(
        "An unstored cell is an ordinary zero, so dividing it by zero or NaN gives NaN.",
        ops="broadcast_div",
        when="rhs.has_zero or not rhs.finite",
    ),
    Convention(
        "It refuses to make a dense result that is larger than its dense operand.",
        ops=["broadcast_add", "broadcast_sub"],
        when=f"lhs.shape != rhs.shape and {_NOT_CONSTANT}",
    ),
    Convention(
        "A window that keeps everything is the array itself.",
        ops="slice",
        when="outputs[0].shape == data.shape",
    ),
)
