"""Arrays that stand in for NumPy's, to follow a reference function through its formula."""

from opconform.tracing import composites, contractions, steps
from opconform.tracing.stand_in import NoRule, StandIn
from opconform.tracing.tape import Traced

__all__ = ["NoRule", "StandIn", "Traced", "composites", "contractions", "steps"]
