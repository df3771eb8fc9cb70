"""Operators on two or more tensors, element by element."""

from mxnet import nd

from opconform_libraries.mxnet.gradients import Forward
from opconform_libraries.mxnet.registry import backward, both, forward, from_out_grad

both("elemwise_add", nd.elemwise_add, from_out_grad(2))
both("elemwise_sub", nd.elemwise_sub, from_out_grad(2))
both("elemwise_mul", nd.elemwise_mul)
both("elemwise_div", nd.elemwise_div)
for name in ("hypot", "maximum", "minimum", "power", "scatter_elemwise_div"):
    both(name, getattr(nd._internal, f"_{name}"))
forward("grad_add", nd._internal._grad_add)
both("add_n", nd.add_n, lambda out_grad, num_args: Forward([out_grad] * num_args))

for name in ("broadcast_add", "broadcast_sub"):
    forward(name, getattr(nd, name), storage=["dense dense|csr", "csr dense"], serves_fallback=True)
    backward(name, getattr(nd, name))
for name in ("broadcast_mul", "broadcast_div"):
    forward(name, getattr(nd, name), storage=["dense|csr dense"], serves_fallback=True)
    backward(name, getattr(nd, name))
