"""Markers for tests that are parametrised by inference method."""

import pytest

from zoo.models._base import STAN_METHODS


def mark_method(method, *other_values):
    """Return a parameter set that starts with `method`, marked `stan` if that needs CmdStan."""
    marks = [pytest.mark.stan] if method in STAN_METHODS else []
    return pytest.param(method, *other_values, marks=marks)
