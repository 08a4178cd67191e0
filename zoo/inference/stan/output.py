"""Reading selected variables from CmdStan's CSV files, one row at a time."""

import re
from collections import deque
from collections.abc import Mapping, Sequence
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from zoo.core.arrays import Floats, allocate_draws
from zoo.core.errors import ZooError


def read_shapes(path: str | Path) -> dict[str, tuple[int, ...]]:
    """Return the shape of each variable in a CmdStan CSV file, from its header."""
    with open(path, "rb") as file:
        header = next(line for line in file if not line.startswith(b"#"))
    last_indices = dict(label.partition(".")[::2] for label in header.decode().strip().split(","))
    return {
        name: tuple(map(int, re.findall(r"\d+", indices))) for name, indices in last_indices.items()
    }


def read_draws(
    paths: Sequence[str | Path],
    shapes: Mapping[str, tuple[int, ...]],
    draw_count: int,
    skip_count: int = 0,
) -> dict[str, Floats]:
    """Return each variable in `shapes` as a (chain, draw, ...) array.

    Parameters
    ----------
    paths : sequence of paths
        One CmdStan CSV file for each chain.
    shapes : mapping
        The expected shape of one draw of each variable.
    draw_count : int
        The number of rows to read from each file.
    skip_count : int
        The number of rows that precede them.

    Raises
    ------
    ZooError
        If a variable is absent or has an incompatible shape.
    """
    actual_shapes = read_shapes(paths[0])
    for name, shape in shapes.items():
        if name not in actual_shapes or not _is_compatible_shape(actual_shapes[name], shape):
            actual = (
                f"gives it the shape {actual_shapes[name]}"
                if name in actual_shapes
                else "has no such variable"
            )
            raise ZooError(
                f"The wrapper expects {name} of shape {shape}, and the program {actual}."
            )
    values_by_name = {
        name: allocate_draws(len(paths), draw_count, shape) for name, shape in shapes.items()
    }
    for chain, path in enumerate(paths):
        with open(path, "rb") as file:
            lines = (line for line in file if not line.startswith(b"#"))
            columns = [label.partition(b".")[0] for label in next(lines).strip().split(b",")]
            starts = {name: columns.index(name.encode()) for name in shapes}
            for draw in range(-skip_count, draw_count):
                line = b"," + next(lines).strip() + b","
                commas = np.flatnonzero(np.frombuffer(line, np.uint8) == ord(","))
                for name, shape in shapes.items() if draw >= 0 else ():
                    cells = line[commas[starts[name]] + 1 : commas[starts[name] + prod(shape)]]
                    values = np.fromstring(cells, sep=",")
                    values_by_name[name][chain, draw] = values.reshape(shape, order="F")
    return values_by_name


def read_last_states(
    path: str | Path, variables: Mapping[str, Any], state_count: int
) -> list[dict[str, Any]]:
    """Return the last rows of a CmdStan CSV file as initial values, in double precision.

    The file does not mark which variables are parameters, and CmdStan ignores the others.

    Parameters
    ----------
    path : path
    variables : mapping
        cmdstanpy's `metadata.stan_vars`, which also rebuild tuples and complex numbers.
    state_count : int
    """
    with open(path, "rb") as file:
        lines = deque((line for line in file if not line.startswith(b"#")), state_count)
    rows = (np.fromstring(line, sep=",") for line in lines)
    return [
        {name: variable.extract_reshape(row) for name, variable in variables.items()}
        for row in rows
    ]


def _is_compatible_shape(actual: tuple[int, ...], expected: tuple[int, ...]) -> bool:
    """Return whether `actual` equals `expected`, except that it may merge adjacent axes."""
    strides = {1, *np.cumprod(expected)}
    return prod(actual) == prod(expected) and strides.issuperset(np.cumprod(actual))
