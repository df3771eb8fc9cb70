"""Functions of the C library. In float32 most are the vector forms in glibc, if the machine has those.

LLVM vectorizes a call if the function names its vector variant. Single elements go through that variant too,
so a result does not depend on where in an array it lies.
"""

import ctypes
from functools import cache
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from opconform_numba.compiler.exponential import exp32, log1p32, log32
from opconform_numba.compiler.lanes import splat
from opconform_numba.compiler.memory import primitive

_LIBRARY, _LANES = "libmvec.so.1", 8
_OWN_FLOAT32 = {"exp": exp32, "log": log32, "log1p": log1p32}


def _variant(name: str, arity: int) -> str:
    """The name that the x86-64 vector ABI gives to the AVX2 form."""
    return f"_ZGVdN{_LANES}{'v' * arity}_{name}"


@cache
def has_vector_library() -> bool:
    if "+avx2" not in cpu_target.target_context.codegen().magic_tuple()[2].split(","):
        return False
    try:
        # glibc 2.35 added this one, and most of the others.
        getattr(ctypes.CDLL(_LIBRARY), _variant("tanhf", 1))
    except (OSError, AttributeError):
        return False
    llvm.load_library_permanently(_LIBRARY)
    return True


def _declared(module: Any, name: str, number: Any, arity: int) -> Any:
    function = cgutils.get_or_insert_function(module, ir.FunctionType(number, [number] * arity), name)
    # llvmlite refuses the attributes that it does not know.
    set.update(function.attributes, ["nounwind", "readnone", "willreturn"])
    return function


def _with_variant(module: Any, name: str, arity: int) -> Any:
    single = _declared(module, f"one_{name}", ir.FloatType(), arity)
    if single.is_declaration:
        vector = _declared(module, _variant(name, arity), ir.VectorType(ir.FloatType(), _LANES), arity)
        variant = f'"vector-function-abi-variant"="{_variant(single.name, arity)}({vector.name})"'
        set.update(single.attributes, ["noinline", variant])
        single.linkage = "linkonce_odr"
        builder = ir.IRBuilder(single.append_basic_block())
        lanes = builder.call(vector, [splat(builder, arg, _LANES) for arg in single.args])
        builder.ret(builder.extract_element(lanes, ir.IntType(32)(0)))
    return single


def _call(name: str, builder: Any, signature: Any, args: Any) -> Any:
    if signature.return_type == types.float64:
        return builder.call(_declared(builder.module, name, ir.DoubleType(), len(args)), args)
    if name in _OWN_FLOAT32:
        return _OWN_FLOAT32[name](builder, *args)
    if has_vector_library():
        return builder.call(_with_variant(builder.module, f"{name}f", len(args)), args)
    return builder.call(_declared(builder.module, f"{name}f", ir.FloatType(), len(args)), args)


def _function(name: str) -> Any:
    return primitive(lambda typing, x: (x(x), lambda context, *call: _call(name, *call)))


@primitive
def power(typing: Any, x: Any, y: Any) -> Any:
    return x(x, x), lambda context, *call: _call("pow", *call)


sin, cos, tan, arcsin, arctan = map(_function, ["sin", "cos", "tan", "asin", "atan"])
sinh, cosh, tanh, arcsinh, arctanh = map(_function, ["sinh", "cosh", "tanh", "asinh", "atanh"])
exp, expm1, log, log1p, cbrt, erfc = map(_function, ["exp", "expm1", "log", "log1p", "cbrt", "erfc"])
