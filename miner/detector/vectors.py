"""512-bit vectors for the kernels whose inner loops are too short for LLVM to vectorise.

They are LLVM's own vectors, so they compile for any CPU. Integers have `+`, `-`, `&`, `|`
and `^`; miner.pcp.float_vectors has the arithmetic of floats.
Arrays must be contiguous. `at` counts items from an array's start, and is not checked.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

BITS = 512

intrinsic: Any = extending.intrinsic  # its type hints count the context that callers leave out


class Vector(types.Type):
    def __init__(self, lane_bits: int, lane: ir.Type | None = None) -> None:
        self.llvm = ir.VectorType(lane or ir.IntType(lane_bits), BITS // lane_bits)
        super().__init__(f"Vector({self.llvm.element})")


FLOATS = Vector(32, ir.FloatType())


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _pointer(context: Any, builder: Any, signature: Any, values: Any, target: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.bitcast(builder.gep(array.data, [values[1]]), target.as_pointer())


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    vector = FLOATS if array.dtype == types.float32 else Vector(array.dtype.bitwidth)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values, vector.llvm), align=1)

    return vector(array, types.intp), generate


@intrinsic
def load_widened(_: Any, array: Any, at: Any) -> Any:
    """Signed integers, each in a lane of twice its width."""
    vector = Vector(2 * array.dtype.bitwidth)
    narrow = ir.VectorType(ir.IntType(array.dtype.bitwidth), vector.llvm.count)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = builder.load(_pointer(context, builder, signature, values, narrow), align=1)
        return builder.sext(items, vector.llvm)

    return vector(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, signature, values, vector.llvm), 1)

    return types.void(array, types.intp, vector), generate


@intrinsic
def bits_to_bytes(_: Any, word: Any) -> Any:
    """A byte for each of a word's 64 bits, from the lowest: -1 if it is set, else 0."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.VectorType(ir.IntType(1), 64))
        return builder.sext(bits, Vector(8).llvm)

    return Vector(8)(types.uint64), generate


@intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.uint64), generate


def _define(function: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda _, builder, __, both: getattr(builder, instruction)(*both)

    @overload(function)
    def for_vectors(left, right):  # type: ignore[no-untyped-def]
        return (lambda left, right: apply(left, right)) if isinstance(left, Vector) else None


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
