"""Eight float32 values as one numba value, so that kernels are vectorised on every processor.

numba's own vectoriser gives up on short loops over rows that may overlap.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8
FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
MANTISSA_BITS, EXPONENT_BIAS = 23, 127


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


LANES = Lanes()
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, FLOATS.as_pointer()), [row])


def _load(typing: Any, array: Any, row: Any) -> Any:
    """Values 8 * row to 8 * row + 7 of a contiguous float32 array."""
    return LANES(array, row), lambda c, b, s, a: b.load(_address(c, b, s, a), align=4, typ=FLOATS)


def _store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, row, value), emit


def _broadcast(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(FLOATS(ir.Undefined), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, INTEGERS(0))

    return LANES(types.float32), emit


def _unary(emit: Callable[[Any, Any], Any]) -> Any:
    return intrinsic(lambda typing, x: (LANES(x), lambda c, builder, s, values: emit(builder, *values)))


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    return intrinsic(lambda typing, x, y: (LANES(x, y), lambda c, builder, s, values: emit(builder, *values)))


def _operator(symbol: Any, instruction: str) -> None:
    apply = _binary(lambda builder, x, y: getattr(builder, instruction)(x, y))
    overload(symbol)(lambda x, y: (lambda x, y: apply(x, y)) if x == y == LANES else None)


def _exponent(builder: Any, x: Any) -> Any:
    biased = builder.lshr(builder.bitcast(x, INTEGERS), INTEGERS(MANTISSA_BITS))
    return builder.sitofp(builder.sub(biased, INTEGERS(EXPONENT_BIAS)), FLOATS)


def _mantissa(builder: Any, x: Any) -> Any:
    fraction = builder.and_(builder.bitcast(x, INTEGERS), INTEGERS((1 << MANTISSA_BITS) - 1))
    return builder.bitcast(builder.or_(fraction, INTEGERS(EXPONENT_BIAS << MANTISSA_BITS)), FLOATS)


def _power(builder: Any, x: Any) -> Any:
    biased = builder.add(builder.fptosi(x, INTEGERS), INTEGERS(EXPONENT_BIAS))
    return builder.bitcast(builder.shl(biased, INTEGERS(MANTISSA_BITS)), FLOATS)


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
broadcast: Any = intrinsic(_broadcast)
_operator(operator.add, "fadd")
_operator(operator.mul, "fmul")
_operator(operator.truediv, "fdiv")
larger = _binary(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))
smaller = _binary(lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y))

# For a positive x, x == mantissa(x) * power_of_two(exponent(x)), with the mantissa in [1, 2).
exponent = _unary(_exponent)
mantissa = _unary(_mantissa)
power_of_two = _unary(_power)
