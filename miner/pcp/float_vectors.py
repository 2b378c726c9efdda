"""Arithmetic on miner.detector.vectors' vectors of 16 floats."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function

from miner.detector.vectors import FLOATS, Vector, intrinsic

LANES = FLOATS.llvm.count
# Of 2 ** x between -0.5 and 0.5, from the highest term. The error is below a float's last digit.
_SERIES = [math.log(2) ** power / math.factorial(power) for power in range(7, -1, -1)]


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(FLOATS.llvm, [FLOATS.llvm] * len(values))
    function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values, fastmath=("nnan",))


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(FLOATS.llvm(None), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, Vector(32).llvm(None))

    return FLOATS(types.float32), generate


@intrinsic
def multiply_add(_: Any, one: Any, other: Any, total: Any) -> Any:
    return FLOATS(FLOATS, FLOATS, FLOATS), lambda _, to, __, values: _call(to, "fmuladd", *values)


@intrinsic
def maximum(_: Any, one: Any, other: Any) -> Any:
    return FLOATS(FLOATS, FLOATS), lambda _, to, __, values: _call(to, "maxnum", *values)


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    """For exponents up to 0. It stops at 2 ** -60, as subnormal products would be slow."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats, integers = FLOATS.llvm, Vector(32).llvm
        bounded = _call(builder, "maxnum", values[0], floats(-60.0))
        whole = _call(builder, "rint", bounded)
        rest, power = builder.fsub(bounded, whole), floats(_SERIES[0])
        for term in _SERIES[1:]:
            power = _call(builder, "fmuladd", power, rest, floats(term))
        shift = builder.shl(builder.fptosi(whole, integers), integers(23))  # into the exponent
        return builder.bitcast(builder.add(builder.bitcast(power, integers), shift), floats)

    return FLOATS(FLOATS), generate
