"""The types of the named collections that pass between packages."""

from typing import Any

from zoo.core.arrays import Floats

type AxisLabels = dict[str, Any]  # axis name: a one-dimensional array of labels
type Draws = dict[str, Floats]  # quantity name: (chain, draw, ...) values
type Estimates = dict[str, Floats | float]  # quantity name: point estimate
type Record = dict[str, tuple[Any, ...]]  # xarray variable name: (axes, values[, attributes])
type Shapes = dict[str, tuple[int, ...]]  # variable name: shape of one draw
type StanData = dict[str, Any]  # Stan variable name: number, array or tuple
