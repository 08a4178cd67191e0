"""R-hat and the effective sample size, against ArviZ."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from zoo.inference import convergence
from zoo.inference.convergence import compute_cell_statistics, compute_mixing_statistics


def simulate_cells(chain_count, draw_count):
    """Return AR(1) cells, and cells with ties, a shifted chain and a wider chain."""
    noise = np.random.default_rng(draw_count).normal(size=(chain_count, draw_count, 5))
    cells = [lfilter([1], [1, -rho], noise, axis=1) for rho in (-0.8, 0, 0.5, 0.99)]
    is_first_chain = (np.arange(chain_count) == 0)[:, None, None]
    cells += [cells[2].round(), noise + 3 * is_first_chain, noise * (1 + 4 * is_first_chain)]
    return np.concatenate(cells, axis=2)


@pytest.mark.parametrize(("chain_count", "draw_count"), [(4, 300), (2, 51), (3, 9), (4, 4)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_statistics_equal_those_of_arviz(chain_count, draw_count, dtype, monkeypatch):
    monkeypatch.setattr(convergence, "MAX_BATCH_SIZE", 1000)
    cells = simulate_cells(chain_count, draw_count).astype(dtype)
    rhats, sample_sizes = compute_cell_statistics(cells)
    axes = {"chain_axis": 0, "draw_axis": 1}
    assert rhats == pytest.approx(array_stats.rhat(cells.astype(float), **axes))
    assert sample_sizes == pytest.approx(array_stats.ess(cells.astype(float), **axes))


def test_the_halves_of_a_single_chain_are_compared():
    cells = simulate_cells(1, 200)
    mixing = compute_mixing_statistics({"x": cells}, 100)
    rhats = array_stats.rhat(cells.reshape(2, 100, -1), chain_axis=0, draw_axis=1)
    assert mixing.rhat == pytest.approx(rhats.max())
    assert mixing.ess == pytest.approx(array_stats.ess(cells, chain_axis=0, draw_axis=1).min())
    assert mixing.high_rhat_cells == (rhats > 1.01).sum()


def test_only_varying_cells_up_to_the_limit_are_counted():
    rng = np.random.default_rng(1)
    draws = {"large": rng.normal(size=(4, 2000, 30)), "small": rng.normal(size=(4, 2000, 3))}
    draws["small"][0, :, 0] += 1
    mixing = compute_mixing_statistics(draws | {"fixed": np.ones((4, 2000))}, 10)
    assert (mixing.checked_cells, mixing.high_rhat_cells, mixing.worst_quantity) == (13, 1, "small")


def test_chains_that_are_constant_at_different_values_have_not_mixed():
    mixing = compute_mixing_statistics({"x": np.arange(4.0).repeat(100).reshape(4, 100)}, 10)
    assert mixing.rhat > 10 and not mixing.has_mixed
