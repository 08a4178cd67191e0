"""Arrays in the kernels' memory layout. This module does not import Numba."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

LANE_COUNT, MAX_UNROLLED_TOPICS = 16, 128
MIN_PROBABILITY = 1e-15  # of a weight, so that the product of two is still a normal float32


def allocate_padded(
    *shape: int, dtype: Any = np.float32, lane_count: int = LANE_COUNT
) -> NDArray[Any]:
    """Return zeros aligned to a cache line, with the last axis rounded up to whole blocks."""
    shape = *shape[:-1], -(-shape[-1] // lane_count) * lane_count
    byte_count = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(byte_count + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:byte_count].view(dtype).reshape(shape)


def pad_topics(values: NDArray[Any], lane_count: int = LANE_COUNT) -> NDArray[np.float32]:
    """Return a float32 copy of `values` in the layout of `allocate_padded`."""
    result = allocate_padded(*values.shape, lane_count=lane_count)
    result[..., : values.shape[-1]] = values
    return result


def get_block_marker(topic_count: int, lane_count: int = LANE_COUNT) -> Any:
    """Return an object whose length is the number of blocks that hold `topic_count` topics.

    A tuple's length is part of its Numba type, so a short loop is specialised and unrolled.
    """
    block_count = -(-topic_count // lane_count)
    return (0,) * block_count if topic_count <= MAX_UNROLLED_TOPICS else np.zeros(block_count)
