"""What MXNet does differently from the specs on purpose."""

from opconform import Convention

CONVENTIONS = [
    Convention(
        "In an NDArray's shape a length of 0 means that it is not known yet, so no input is empty.",
        when="any(one.size == 0 for one in inputs)",
    ),
    Convention(
        "The wheel is built without large-tensor support, and refuses shapes of 2³¹ − 1 elements or more.",
        when="any(one.size >= 2147483647 for one in inputs + outputs)",
    ),
]
