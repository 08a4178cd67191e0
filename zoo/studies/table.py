"""A study's results: a row for each run and quantity, and one for each case and quantity."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from zoo.core.errors import InputError, require_in_range
from zoo.evaluation.recovery import INTERVAL_LEVEL

# A quantity is calibrated if it has enough intervals, and their coverage is this near to LEVEL.
MIN_INTERVALS, MAX_STANDARD_ERRORS = 200, 3
SCORE_COLUMNS = (
    "error",
    "baseline",
    "recovered",
    "bias",
    "intervals",
    "covered",
    "withheld",
    "width",
)
DIAGNOSTIC_COLUMNS = "seconds", "reliable", "rhat", "ess", "divergences"
PRINTED_COLUMNS = (
    "error",
    "error_se",
    "baseline",
    "bias",
    "coverage",
    "coverage_se",
    "seconds",
    "reliable",
)
MAX_EXTRAPOLATION_FACTOR = 100  # relative to the largest size in the study


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The result of `zoo.study` or `zoo.study_like`.

    Attributes
    ----------
    table : DataFrame
        A row for each case and quantity.
    runs : DataFrame
        A row for each run and quantity, or for each failed run.
    grid : list of str
        The columns that identify a case.
    """

    table: pd.DataFrame
    runs: pd.DataFrame
    grid: list[str]

    @classmethod
    def from_results(cls, cases: list[tuple[dict[str, Any], dict[int, Any]]]) -> Study:
        """Build a Study from each case's labels and its `RunResult` for each seed."""
        grid = list(dict.fromkeys(name for labels, _ in cases for name in labels))
        run_rows, summaries = [], []
        for labels, results in cases:
            rows = [
                {"seed": seed, "failure": result.get("failure")} | score | result.get("facts", {})
                for seed, result in results.items()
                for score in result.get("scores", [{}])
            ]
            run_table = pd.DataFrame(
                rows, columns=["seed", "quantity", *SCORE_COLUMNS, *DIAGNOSTIC_COLUMNS, "failure"]
            )
            run_table = run_table.astype(
                dict.fromkeys([*SCORE_COLUMNS, *DIAGNOSTIC_COLUMNS], float)
            )
            run_rows += [labels | row for row in run_table.to_dict("records")]
            summaries += [labels | row for row in _summarise_runs(run_table)]
        table, runs = (pd.DataFrame(rows) for rows in (summaries, run_rows))
        return cls(table[[*grid, *table.columns.drop(grid)]], runs[[*grid, *run_table]], grid)

    @property
    def varied_columns(self) -> list[str]:
        """The columns of the grid whose values differ between cases."""
        names = [name for name in self.grid if self.table[name].astype(str).nunique() > 1]
        is_self_simulated = (self.table["model"] == self.table["simulator"]).all()
        return [name for name in names if not (is_self_simulated and name == "simulator")]

    @property
    def failure_summary(self) -> str:
        """A sentence on the failed fits, or an empty string if there are none."""
        failed = self.runs["failure"].dropna()
        if not len(failed):
            return ""
        return f"{len(failed):,} of the fits failed. The first: {failed.iloc[0]}"

    def __repr__(self) -> str:
        first_row = self.table.iloc[0]
        fixed = [
            f"{name} {first_row[name]:.4g}"
            if isinstance(first_row[name], float)
            else f"{name} {first_row[name]}"
            for name in self.grid
            if self.table[name].astype(str).nunique() == 1
        ]
        heading = f"{first_row['replicates']} replicates of each case, with {', '.join(fixed)}."
        rows = self.table[[*self.varied_columns, "quantity", *PRINTED_COLUMNS]].dropna(
            axis=1, how="all"
        )
        body = rows.to_string(index=False, na_rep="", float_format="{:.3g}".format)
        return "\n\n".join(
            filter(
                None, [textwrap.fill(heading, 100), body * (not rows.empty), self.failure_summary]
            )
        )

    def data_needed(self, error: float, quantity: str = "phi", size: str = "docs") -> pd.DataFrame:
        """Estimate the size at which a quantity's mean error falls to a target.

        Parameters
        ----------
        error : float
            The target.
        quantity : str
        size : str
            A column of the grid with at least two values.

        Returns
        -------
        DataFrame
            A row for each combination of the other varied columns, with `size` and `basis`. The
            size is on the power law through the two nearest sizes, and is NaN if it exceeds 100
            times the largest.
        """
        require_in_range("error", error, 1e-12, 1e12)
        rows = self.table[self.table["quantity"] == quantity]
        if rows.empty:
            available = ", ".join(self.table["quantity"].dropna().unique())
            raise InputError(f"The study has no quantity {quantity!r}. It has: {available}.")
        if size not in self.varied_columns:
            raise InputError(f"data_needed requires a study with at least two values of {size}.")
        other_columns = [name for name in self.varied_columns if name != size]
        groups = rows.groupby([*other_columns, "quantity"], sort=False, dropna=False)
        solutions = groups.apply(
            lambda group: _solve_power_law(group.set_index(size)["error"].sort_index(), error)
        )
        return solutions.rename(columns={"needed": size}).reset_index()


def _summarise_runs(runs: pd.DataFrame) -> list[dict[str, Any]]:
    failures = runs["failure"].dropna()
    counts = {"replicates": runs["seed"].nunique(), "failed": len(failures)}
    groups = list(runs.groupby("quantity", sort=False)) or [(None, runs[:0])]
    return [
        {"quantity": name}
        | counts
        | {"error": run_table["error"].mean(), "error_se": run_table["error"].sem()}
        | run_table[["baseline", "recovered", "bias"]].mean().to_dict()
        | _summarise_coverage(run_table)
        | run_table[["width", "seconds", "reliable"]].mean().to_dict()
        | {"rhat": run_table["rhat"].max(), "ess": run_table["ess"].min()}
        | {
            "divergences": run_table["divergences"].sum(min_count=1),
            "failure": next(iter(failures), None),
        }
        for name, run_table in groups
    ]


def _summarise_coverage(runs: pd.DataFrame) -> dict[str, Any]:
    reported, withheld = runs[runs["withheld"] == 0], runs[runs["withheld"] == 1]
    return compute_coverage(reported) | {
        "withheld_coverage": compute_coverage(withheld)["coverage"]
    }


def compute_coverage(runs: pd.DataFrame) -> dict[str, Any]:
    """Pool the coverage of rows of `Study.runs`.

    Returns
    -------
    dict
        `coverage`, `coverage_se` (clustered by corpus), `intervals` and `calibrated`.
    """
    covered, intervals = (runs.groupby("seed")[name].sum() for name in ("covered", "intervals"))
    if not (total := int(intervals.sum())):
        return {"coverage": np.nan, "coverage_se": np.nan, "intervals": 0, "calibrated": None}
    coverage = covered.sum() / total
    residuals = (covered - coverage * intervals)[intervals > 0]
    error = residuals.std() * np.sqrt(len(residuals)) / total
    is_assessable = total >= MIN_INTERVALS and len(residuals) > 1
    calibrated = (
        bool(abs(coverage - INTERVAL_LEVEL) <= MAX_STANDARD_ERRORS * error)
        if is_assessable
        else None
    )
    return {
        "coverage": coverage,
        "coverage_se": error,
        "intervals": total,
        "calibrated": calibrated,
    }


def _solve_power_law(errors: pd.Series, target_error: float) -> pd.Series:
    """Return the `needed` size and its `basis`, from mean errors indexed by ascending size."""

    def build_row(needed: float, basis: str) -> pd.Series:
        return pd.Series({"needed": needed, "basis": basis}, dtype=object)

    log_sizes = np.log(errors.index.to_numpy(float))
    log_ratios = np.log(errors.to_numpy() / target_error)
    if not len(above_target := np.flatnonzero(log_ratios > 0)):
        return build_row(errors.index[0], "the smallest tried is enough")
    is_bracketed = above_target[-1] + 1 < len(log_ratios)
    pair = slice(above_target[-1], above_target[-1] + 2) if is_bracketed else slice(-2, None)
    error_step, size_step = np.diff(log_ratios[pair]).sum(), np.diff(log_sizes[pair]).sum()
    log_factor = -log_ratios[pair][-1] * size_step / error_step if error_step < 0 else np.inf
    if log_factor > np.log(MAX_EXTRAPOLATION_FACTOR):
        return build_row(np.nan, "the error falls too slowly to say")
    needed = int(np.ceil(np.exp(log_sizes[pair][-1] + log_factor) - 1e-6))
    return build_row(needed, "interpolated" if is_bracketed else "extrapolated")
