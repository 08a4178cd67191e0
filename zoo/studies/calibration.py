"""Simulation-based calibration: whether a program and its simulator define the same model."""

import textwrap
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from zoo import models
from zoo.core.arrays import Floats
from zoo.core.errors import InputError, ZooError, require_integer
from zoo.inference.method import EXACT_DRAWS
from zoo.inference.registry import BOOTSTRAP, METHODS, NUTS
from zoo.io.spreadsheets import write_csv
from zoo.studies.cases import Case, build_cases
from zoo.studies.ecdf import compute_ecdf_band
from zoo.studies.study import StudyOptions, run_cases
from zoo.studies.table import Study

PRESETS = "tiny", "prior", "small"  # the first that the simulator has
FAMILYWISE_ERROR_RATE = 0.01  # the probability that a correct model fails on any statistic
MIN_RUNS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """The result of `calibrate`.

    Attributes
    ----------
    ranks : DataFrame
        Seed by statistic, from 0 to 1.
    study : Study
        The scores of the same fits.
    """

    ranks: pd.DataFrame
    study: Study

    @cached_property
    def ecdfs(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Evaluation points, the band's lower and upper limits, and (statistic, point) ECDFs."""
        run_count, statistic_count = self.ranks.shape
        points = np.arange(1, run_count + 1) / run_count
        lower, upper = compute_ecdf_band(points, FAMILYWISE_ERROR_RATE / statistic_count)
        ranks = np.sort(self.ranks.to_numpy().T)
        curves = np.array([np.searchsorted(row, points, "right") for row in ranks]) / run_count
        return points, lower, upper, curves

    @cached_property
    def table(self) -> pd.DataFrame:
        """By statistic: whether the ECDF stays in the band, the mean rank, and 90% coverage."""
        _, lower, upper, curves = self.ecdfs
        columns = {
            "uniform": ((lower <= curves) & (curves <= upper)).all(axis=1),
            "mean_rank": self.ranks.mean(),
            "central_90": (self.ranks.sub(0.5).abs() <= 0.45).mean(),
        }
        return pd.DataFrame(columns).rename_axis("statistic").reset_index()

    @property
    def passed(self) -> bool:
        """Whether every statistic's ranks are consistent with uniformity."""
        return bool(self.table["uniform"].all())

    @property
    def verdict(self) -> str:
        """PASS or FAIL, with each failing statistic and the direction of its deviation."""
        if self.passed:
            return f"PASS: the truth's ranks in {len(self.ranks):,} fits look uniform."
        run_count = len(self.ranks)
        deviations = [
            f"{row.statistic} ({_describe_deviation(row.mean_rank, row.central_90, run_count)})"
            for row in self.table[~self.table["uniform"]].itertuples()
        ]
        return (
            f"FAIL: the truth's ranks are not uniform for {'; '.join(deviations)}. The program and "
            "the simulator differ, or the method does not draw from the posterior."
        )

    def __repr__(self) -> str:
        table = self.table.to_string(index=False, float_format="{:.2f}".format)
        return "\n\n".join(
            filter(None, [table, self.study.failure_summary, textwrap.fill(self.verdict, 100)])
        )

    def to_arviz(self) -> xr.DataTree:
        """Return the ranks as the group `prior_sbc`, for ArviZ's `plot_ecdf_pit`."""
        ranks = {
            name: (("chain", "draw"), column.to_numpy()[None])
            for name, column in self.ranks.items()
        }
        return xr.DataTree.from_dict({"prior_sbc": xr.Dataset(ranks)})


def calibrate(
    model: Any, method: str | None = None, *, preset: str | None = None, **values: Any
) -> Calibration:
    """Simulate small corpora from the prior, fit each, and test the true values' ranks.

    Every hyperparameter that the model learns by default is drawn from its hyperprior, learned and
    ranked, unless `values` fixes it.

    Parameters
    ----------
    model : str, class or Path
    method : str, optional
        By default "nuts".
    preset : str, optional
        By default the first of "tiny", "prior" and "small" that the simulator has.
    **values
        One value for any of the other arguments of `study`. The defaults are 200 replicates and
        2 chains, which NUTS extends only if `time_budget` is given.

    Returns
    -------
    Calibration
    """
    options = StudyOptions.pop_from(values, replicates=200)
    require_integer("replicates", options.replicates, MIN_RUNS)
    case, *others = build_cases(
        model, method or NUTS.name, None, preset or PRESETS, True, {"chains": 2} | values
    )
    if others:
        raise InputError("Calibration takes one model, one method and one value of each size.")
    if not METHODS[str(case.method)].has_draws:
        raise InputError(f"{case.method} gives no draws to rank. Use an MCMC method.")
    if case.method == BOOTSTRAP.name:
        raise InputError(
            "Calibration ranks the true values among posterior draws, and the bootstrap's "
            "replicates are not such draws. Use an MCMC method, or measure the bootstrap's "
            "coverage with zoo.study (zoo.recover without --sbc)."
        )
    if case.method == NUTS.name and "time_budget" not in case.options:
        case = replace(case, options={"draws": EXACT_DRAWS} | case.options)
    case = _move_fixed_values_to_known(case, options.seed).add_hyperparameters(options.seed)
    study, results = run_cases([replace(case, computes_ranks=True)], options)
    rows = {
        seed: result["ranks"]
        for seed, result in enumerate(results, options.seed)
        if "ranks" in result
    }
    if len(rows) < MIN_RUNS:
        raise ZooError(
            f"Calibration needs {MIN_RUNS} successful fits, and has {len(rows)}. "
            + study.failure_summary
        )
    ranks = pd.DataFrame.from_dict(rows, "index").sort_index().rename_axis("seed")
    # In a fit that omits a statistic, every draw ties with the true value, so any rank applies.
    ranks = ranks.mask(ranks.isna(), np.random.default_rng(options.seed).random(ranks.shape))
    if options.out is not None:
        write_csv(ranks.reset_index(), Path(options.out, "ranks.csv"))
    return Calibration(ranks, study)


def _move_fixed_values_to_known(case: Case, seed: int) -> Case:
    """Pass a built-in simulator the fixed values of its true quantities through `known`.

    As an argument, such a value selects the demo's other true values, which are not prior draws.
    """
    if not models.find_model_class(case.model).is_built_in():
        return case
    sample, _, _ = case.build_replicate(seed)
    names = sample.truth.keys() & case.settings.keys() & case.labels.keys()
    known = {name: case.labels[name] for name in names if case.labels[name] != "learned"}
    return replace(case, sizes=case.sizes | dict.fromkeys(known.keys() & case.sizes), known=known)


def _describe_deviation(mean_rank: float, central_fraction: float, run_count: int) -> str:
    if abs(mean_rank - 0.5) > 2.5 / np.sqrt(12 * run_count):  # standard errors of a uniform's mean
        return f"the draws run {'low' if mean_rank > 0.5 else 'high'}"
    return f"the draws are too {'narrow' if central_fraction < 0.9 else 'wide'}"
