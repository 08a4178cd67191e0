"""A SIMD vector of floats, called a block, as a Numba type.

Numba's auto-vectoriser leaves a loop over 20 or 100 topics mostly scalar. LLVM lowers these
operations to the processor's vector instructions. None checks bounds, so arrays must come from
`allocate_padded` or `allocate_aligned`.

A block has `LANE_COUNT` lanes, unless it comes from `load_lanes` or `create_zero_lanes`. Those
blocks support arithmetic, stores, `multiply_add`, `compute_maximum` and `sum_lanes`.

Numba's cache tracks only a kernel's own file. After editing this one, delete `__pycache__`.
"""

import operator
from collections.abc import Callable
from itertools import batched
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from zoo.numerics.kernels.caching import njit_cached
from zoo.numerics.kernels.padding import LANE_COUNT

kernel: Any = njit_cached(nogil=True, fastmath=True, error_model="numpy")
inlined: Any = njit(inline="always", fastmath=True, error_model="numpy")
instruction: Any = intrinsic  # Numba passes the first argument, the typing context

ZERO, ONE = np.float32(0), np.float32(1)
FLOAT, INT = ir.FloatType(), ir.IntType(32)
FLOATS, INTS = ir.VectorType(FLOAT, LANE_COUNT), ir.VectorType(INT, LANE_COUNT)
ROUNDING_OFFSET = 2.0**23  # a float32 sum with it has an integer's bits as its mantissa


def _detect_lane_count() -> int:
    """Return 16 on a processor with AVX-512, and otherwise 8, which needs less padding."""
    try:
        return 16 if binding.get_host_cpu_features().get("avx512f") else 8
    except RuntimeError:  # LLVM cannot list the features on this platform
        return 8


NATIVE_LANE_COUNT = _detect_lane_count()


@inlined
def allocate_aligned(size: int) -> NDArray[np.float32]:
    """Return float32 zeros that are aligned to a cache line, inside a kernel."""
    memory = np.zeros(size + LANE_COUNT, np.float32)
    return memory[LANE_COUNT - np.int64(memory.ctypes.data) // 4 % LANE_COUNT :][:size]


class Lanes(types.Type):
    """The Numba type of a block. It supports + - * / with a block or a scalar."""

    def __init__(self, lane_count: int) -> None:
        self.vector_type = ir.VectorType(FLOAT, lane_count)
        super().__init__(f"Lanes{lane_count}")


LANES = Lanes(LANE_COUNT)
register_model(Lanes)(
    lambda manager, value_type: models.PrimitiveModel(manager, value_type, value_type.vector_type)
)


def _get_element_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(array.data, [values[1]])


def _emit_broadcast(
    context: Any, builder: Any, value_type: Any, value: Any, vector_type: Any = FLOATS
) -> Any:
    if isinstance(value_type, Lanes):
        return value
    first_lane = builder.insert_element(
        vector_type(None), context.cast(builder, value, value_type, types.float32), INT(0)
    )
    sources = ir.VectorType(INT, vector_type.count)(None)
    return builder.shuffle_vector(first_lane, first_lane, sources)


def _emit_operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [
        _emit_broadcast(context, builder, value_type, value, signature.return_type.vector_type)
        for value_type, value in zip(signature.args, values, strict=True)
    ]


def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    floats = signature.return_type.vector_type
    stored_type = ir.VectorType(context.get_data_type(signature.args[0].dtype), floats.count)
    address = _get_element_address(context, builder, signature, values)
    loaded = builder.load(builder.bitcast(address, stored_type.as_pointer()), align=1)
    return loaded if stored_type == floats else builder.uitofp(loaded, floats)


@instruction
def load_block(_: Any, array: Any, offset: Any) -> Any:
    """Return the block at the flat `offset` of a contiguous float32 or uint16 array."""
    return LANES(array, types.intp), _emit_load


@instruction
def load_lanes(_: Any, array: Any, offset: Any, lane_marker: Any) -> Any:
    """Return a block as `load_block` does, with as many lanes as the tuple `lane_marker` has."""
    return Lanes(len(lane_marker))(array, types.intp, lane_marker), _emit_load


@instruction
def create_zero_lanes(_: Any, lane_marker: Any) -> Any:
    """Return a block of as many zeros as the tuple `lane_marker` has elements."""
    block = Lanes(len(lane_marker))
    return block(lane_marker), lambda *_: block.vector_type(None)


@instruction
def store_block(_: Any, array: Any, offset: Any, block: Any) -> Any:
    """Write `block` at the flat `offset`, and return the stored values, which uint16 rounds."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        written = stored = values[2]
        if array.dtype != types.float32:
            lane_count = stored.type.count
            rounding_offset = stored.type([ROUNDING_OFFSET] * lane_count)
            # An instruction without flags would get `fastmath`'s, which cancel the two offsets.
            shifted = builder.fadd(stored, rounding_offset, flags=("contract",))
            stored = builder.fsub(shifted, rounding_offset, flags=("contract",))
            written = builder.trunc(
                builder.bitcast(shifted, ir.VectorType(INT, lane_count)),
                ir.VectorType(context.get_data_type(array.dtype), lane_count),
            )
        address = _get_element_address(context, builder, signature, values)
        builder.store(written, builder.bitcast(address, written.type.as_pointer()), align=1)
        return stored

    return block(array, types.intp, block), generate_code


@instruction
def add_to_block(_: Any, array: Any, offset: Any, block: Any) -> Any:
    """Add `block` to a contiguous float32 array at the flat `offset`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _get_element_address(context, builder, signature, values)
        pointer = builder.bitcast(address, block.vector_type.as_pointer())
        sums = builder.fadd(builder.load(pointer, align=1), values[2], flags=("contract",))
        builder.store(sums, pointer, align=1)

    return types.void(array, types.intp, block), generate_code


@instruction
def multiply_add(_: Any, block: Any, factor: Any, addend: Any) -> Any:
    """Return block * factor + addend. LLVM does not fuse a product that has two uses."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats = block.vector_type
        value_type, name = ir.FunctionType(floats, [floats] * 3), f"llvm.fmuladd.v{floats.count}f32"
        function = cgutils.get_or_insert_function(builder.module, value_type, name)
        return builder.call(function, _emit_operands(context, builder, signature, values))

    return block(block, factor, addend), generate_code


@instruction
def prefetch_block(_: Any, array: Any, offset: Any) -> Any:
    """Hint that the block at the flat `offset` will soon be read."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(
            _get_element_address(context, builder, signature, values), cgutils.voidptr_t
        )
        value_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, INT, INT, INT])
        function = cgutils.get_or_insert_function(builder.module, value_type, "llvm.prefetch.p0")
        builder.call(function, [address, INT(0), INT(3), INT(1)])

    return types.void(array, types.intp), generate_code


@instruction
def broadcast_scalar(_: Any, scalar: Any) -> Any:
    """Return a block with `scalar` in every lane."""
    return LANES(scalar), lambda context, builder, _, values: _emit_broadcast(
        context, builder, scalar, *values
    )


@instruction
def sum_lanes(_: Any, block: Any) -> Any:
    """Return the sum of a block's lanes."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value_type = ir.FunctionType(FLOAT, [FLOAT, block.vector_type])
        name = f"llvm.vector.reduce.fadd.v{block.vector_type.count}f32"
        function = cgutils.get_or_insert_function(builder.module, value_type, name)
        return builder.call(function, [FLOAT(-0.0), *values], fastmath=("fast",))

    return types.float32(block), generate_code


@instruction
def sum_blocks(_: Any, array: Any, offset: Any, lane_marker: Any) -> Any:
    """Return a block whose lane i is `sum_lanes` of the i-th block from `offset`.

    This needs about a third of the instructions of separate calls of `sum_lanes`.
    """
    lane_count = len(lane_marker)

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        starts = (values[1].type(index * lane_count) for index in range(lane_count))
        blocks = [
            _emit_load(context, builder, signature, [values[0], builder.add(values[1], start)])
            for start in starts
        ]
        indices = ir.VectorType(INT, lane_count)
        even, odd = (indices(list(range(first, 2 * lane_count, 2))) for first in (0, 1))
        while len(blocks) > 1:
            blocks = [
                builder.fadd(builder.shuffle_vector(*two, even), builder.shuffle_vector(*two, odd))
                for two in batched(blocks, 2, strict=True)
            ]
        return blocks[0]

    return Lanes(lane_count)(array, types.intp, lane_marker), generate_code


@instruction
def compute_maximum(_: Any, block: Any, other: Any) -> Any:
    """Return the maximum in each lane of `block` and a block or a scalar."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = _emit_operands(context, builder, signature, values)
        # Without the flags, AVX2 compares and masks instead of taking a maximum.
        is_greater = builder.fcmp_ordered(">", *operands, flags=("nnan", "nsz"))
        return builder.select(is_greater, *operands, flags=("nnan", "nsz"))

    return block(block, other), generate_code


@inlined
def clip_negative(block: Any) -> Any:
    """Return max(block, 0)."""
    return compute_maximum(block, ZERO)


@instruction
def _split_exponent(_: Any, block: Any) -> Any:
    """Return positive values as (m, e) with value = m * 2**e and sqrt(1/2) <= m < sqrt(2)."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits, shift = builder.bitcast(values[0], INTS), INTS([23] * LANE_COUNT)
        min_mantissa = INTS([int(np.float32(0.5**0.5).view(np.int32))] * LANE_COUNT)
        exponent = builder.ashr(builder.sub(bits, min_mantissa), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), FLOATS)
        return context.make_tuple(
            builder, signature.return_type, [mantissa, builder.sitofp(exponent, FLOATS)]
        )

    return types.UniTuple(LANES, 2)(LANES), generate_code


@inlined
def compute_log(block: Any) -> Any:
    """Return the natural logarithm to float32 precision. LLVM's intrinsic is not vectorised.

    For the mantissa m, log(m) = 2 artanh(s) = 2 (s + s**3 / 3 + ...), with s = (m - 1) / (m + 1).
    """
    mantissa, exponent = _split_exponent(block)
    s = (mantissa - 1) / (mantissa + 1)
    square = s * s
    return exponent * np.log(2.0) + s * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))


@instruction
def zero_lane(_: Any, block: Any, lane: Any) -> Any:
    """Return `block` with a zero at index `lane`, or unchanged if `lane` is out of range."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first_lane = builder.insert_element(INTS(None), builder.trunc(values[1], INT), INT(0))
        is_match = builder.icmp_signed(
            "==",
            builder.shuffle_vector(first_lane, first_lane, INTS(None)),
            INTS(list(range(LANE_COUNT))),
        )
        return builder.select(is_match, FLOATS(None), values[0])

    return LANES(LANES, types.int64), generate_code


@instruction
def compute_prefix_sums(_: Any, block: Any) -> Any:
    """Return the exclusive prefix sums: in each lane, the sum of the earlier lanes."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def shift_lanes(block: Any, distance: int) -> Any:
            sources = [
                lane - distance if lane >= distance else LANE_COUNT for lane in range(LANE_COUNT)
            ]
            return builder.shuffle_vector(block, FLOATS(None), INTS(sources))

        sums = shift_lanes(values[0], 1)
        for power in range(LANE_COUNT.bit_length() - 1):
            sums = builder.fadd(sums, shift_lanes(sums, 2**power))
        return sums

    return LANES(LANES), generate_code


@instruction
def search_prefix_sums(_: Any, block: Any, sums: Any, threshold: Any) -> Any:
    """Return the last lane in which `block` > 0 and its prefix `sums` <= `threshold`, or 0."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_candidate = builder.and_(
            builder.fcmp_ordered(">", values[0], FLOATS(None)),
            builder.fcmp_ordered(
                "<=", values[1], _emit_broadcast(context, builder, threshold, values[2])
            ),
        )
        bits = builder.zext(builder.bitcast(is_candidate, ir.IntType(LANE_COUNT)), ir.IntType(64))
        leading_zeros = builder.ctlz(builder.or_(bits, bits.type(1)), cgutils.true_bit)
        return builder.sub(bits.type(63), leading_zeros)

    return types.int64(LANES, LANES, threshold), generate_code


@instruction
def gather_block(_: Any, array: Any, indices: Any, offset: Any) -> Any:
    """Return array[indices[offset:offset + LANE_COUNT]], for uint16 `indices`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, index_data = (
            context.make_array(value_type)(context, builder, value).data
            for value_type, value in zip((array, indices), values, strict=False)
        )
        block = FLOATS(None)
        for lane in range(LANE_COUNT):
            index = builder.load(
                builder.gep(index_data, [builder.add(values[2], values[2].type(lane))])
            )
            cell = builder.load(builder.gep(source, [builder.zext(index, values[2].type)]))
            block = builder.insert_element(block, cell, INT(lane))
        return block

    return LANES(array, indices, types.intp), generate_code


@instruction
def zero_matching_lanes(_: Any, block: Any, keys: Any, key: Any) -> Any:
    """Return `block` with a zero in each lane where `keys` equals `key`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_match = builder.fcmp_ordered(
            "==", values[1], _emit_broadcast(context, builder, key, values[2])
        )
        return builder.select(is_match, FLOATS(None), values[0])

    return LANES(LANES, LANES, key), generate_code


@instruction
def find_lane(_: Any, keys: Any, key: Any) -> Any:
    """Return the first lane where `keys` equals `key`, or LANE_COUNT if there is none."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_match = builder.fcmp_ordered(
            "==", values[0], _emit_broadcast(context, builder, key, values[1])
        )
        lane = builder.cttz(builder.bitcast(is_match, ir.IntType(LANE_COUNT)), cgutils.false_bit)
        return builder.zext(lane, ir.IntType(64))

    return types.int64(LANES, key), generate_code


def _overload_operator(operation: Callable[..., Any], name: str) -> None:
    @instruction
    def apply_operation(_: Any, left: Any, right: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = _emit_operands(context, builder, signature, values)
            return getattr(builder, name)(*operands, flags=("contract",))

        return (left if isinstance(left, Lanes) else right)(left, right), generate_code

    overload(operation, inline="never")(
        lambda left, right: (
            (lambda left, right: apply_operation(left, right))
            if isinstance(left, Lanes) or isinstance(right, Lanes)
            else None
        )
    )


for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _overload_operator(getattr(operator, _name), _instruction)
