"""What torch does differently from the specs on purpose."""

from opconform import Convention

_REDUCTIONS = ["sum", "mean", "norm", "getnnz", "dot"]
_LOOKUPS = ["embedding.backward", "sparse_embedding.backward"]

CONVENTIONS = [
    Convention("A result that keeps no axis has the shape (), not (1,).", ops=_REDUCTIONS, allows="shape"),
    Convention(
        "A comparison returns booleans.",
        ops=["*equal_scalar", "greater_scalar", "lesser_scalar"],
        allows="dtype",
    ),
    Convention("Counts per row have the type of the indices.", ops="getnnz", allows="dtype"),
    Convention(
        "An index out of range or an integer division by zero raises IndexError or RuntimeError.",
        ops=["take*", "retain*", "*_div", *_LOOKUPS],
        allows="errors",
    ),
    Convention(
        "An embedding's sparse gradient is uncoalesced: it has one row for each id, in their order.",
        ops=_LOOKUPS,
        allows=["unsorted", "duplicates"],
    ),
    Convention("The gradient of a dense operand is dense.", ops="dot.backward", allows="storage"),
]

ON_CUDA: list[Convention] = []
