"""A candidate that is a plain function, and takes the model's parameters as further arguments."""

import copy
import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any

import torch

from opconform.errors import InputError
from opconform.testing.arguments import Function, name_of, signature_of
from opconform.torch_references.state import is_module, state_of


def with_state(function: Function, inputs: int, model: Function, arguments: Mapping[str, Any]) -> Function:
    """A copy of the model that runs the function in place of its own `forward`.

    After its `inputs` the function gets the model's tensors and constructor `arguments` that it names.
    Any others that it requires are the remaining parameters, in their order.
    """
    state, signature = state_of(model), signature_of(function)
    left, tensors, constants, unnamed = list(state), {}, {}, []
    for one in list(signature.parameters.values() if signature else ())[inputs:]:
        fitting = [name for name in left if f"_{name}".replace(".", "_").endswith(f"_{one.name}")]
        if len(fitting) == 1 or one.name in fitting:
            tensors[one.name] = one.name if one.name in fitting else fitting[0]
            left.remove(tensors[one.name])
        elif one.name in arguments:
            constants[one.name] = arguments[one.name]
        elif one.default is inspect.Parameter.empty and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            unnamed.append(one.name)
    parameters = [name for name in left if isinstance(state[name], torch.nn.Parameter)]
    if len(unnamed) > len(parameters):
        offered = ", ".join([*(name.replace(".", "_") for name in state), *arguments]) or "nothing"
        raise InputError(
            f"the problem has nothing for the argument '{unnamed[len(parameters)]}' of {name_of(function)}. "
            f"After its inputs it offers {offered}"
        )
    if not is_module(model):
        return function
    shell: Any = copy.deepcopy(model)
    own = state_of(shell)
    named = {key: own[name] for key, name in (tensors | dict(zip(unnamed, parameters, strict=False))).items()}
    shell.forward = partial(function, **named, **constants)
    return shell  # type: ignore[no-any-return]
