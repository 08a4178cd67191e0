"""TOT's fitted densities over time, and the times that they predict for documents."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from zoo.components.document_priors.dirichlet import infer_token_shares
from zoo.core.arrays import Floats, normalise_rows
from zoo.core.errors import require_in_range, require_integer
from zoo.data.corpus import Corpus
from zoo.data.timeline import Timeline
from zoo.numerics.densities import DensityFamily, compute_midpoints
from zoo.results.fit import Fit, build_summary_table

MAX_DENSITY_DRAWS = 400
MAX_HISTOGRAM_DRAWS = 20
MAX_HISTOGRAM_BINS = 10_000
MIN_PREDICTION_BINS = 1000
MAX_BATCH_CELLS = 5_000_000  # of one (document, bin) array
LAST_SECOND_OF_DAY = np.timedelta64(86_399, "s")


class TimeDensities:
    """The posterior of each topic's density over time. `TOT` documents the tables.

    Parameters
    ----------
    fit : Fit
        Of TOT.
    timeline : Timeline
        Maps the fit's times to positions in (0, 1).
    family : DensityFamily
    """

    def __init__(self, fit: Fit, timeline: Timeline, family: DensityFamily) -> None:
        self.fit, self.timeline, self.family = fit, timeline, family

    def summarise_densities(self, level: float) -> pd.DataFrame:
        """Return the table of `TOT.densities`."""
        fit, grid = self.fit, compute_midpoints(self.family.resolution)
        draws = np.array(list(self._evaluate_draws(grid)))[None] / self.timeline.length
        axes = [pd.Index(self.timeline.to_times(grid), name="time"), fit.labels("topic")]
        return build_summary_table(fit.mask_withheld_draws(draws, "shape"), axes, level)

    def build_histogram(self, bins: int) -> pd.DataFrame:
        """Return the table of `TOT.histogram`."""
        require_integer("bins", bins, maximum=MAX_HISTOGRAM_BINS)
        fit, timeline, positions = self.fit, self.timeline, self.fit.record["stamp"].values
        densities = sum(self._evaluate_draws(positions, MAX_HISTOGRAM_DRAWS))
        responsibilities = normalise_rows(fit.mean("theta") * densities + 1e-300)
        edges = np.linspace(0, 1, min(bins, len(np.unique(positions))) + 1)
        bounds = {"start": timeline.to_times(edges[:-1]), "end": timeline.to_times(edges[1:])}
        tables = []
        for topic, weights in zip(fit.labels("topic"), responsibilities.T, strict=True):
            density, _ = np.histogram(positions, edges, weights=weights, density=True)
            tables.append(
                pd.DataFrame({"topic": topic, **bounds, "density": density / timeline.length})
            )
        return pd.concat(tables, ignore_index=True)

    def compute_bin_probabilities(self, corpus: Corpus, bin_count: int) -> Iterator[Floats]:
        """Yield p(bin | words) = sum_k E[zbar[k]] p(bin | k), as batches of (document, bin)."""
        densities = np.transpose(sum(self._evaluate_draws(compute_midpoints(bin_count))))
        topic_bin_probabilities = normalise_rows(densities + 1e-300)
        zbar = infer_token_shares(self.fit, corpus)
        for batch in np.array_split(zbar, 1 + len(zbar) * bin_count // MAX_BATCH_CELLS):
            yield np.einsum("dk,kp->dp", batch, topic_bin_probabilities)

    def predict_times(self, corpus: Corpus, level: float) -> pd.DataFrame:
        """Return the table of `TOT.predict`."""
        require_in_range("level", level, 0, 1)
        bin_count, batches = max(MIN_PREDICTION_BINS, self.family.resolution), []
        for probabilities in self.compute_bin_probabilities(corpus, bin_count):
            cdf = probabilities.cumsum(axis=1)
            quantile_bins = [(cdf < p).sum(axis=1) for p in (0.5, (1 - level) / 2, (1 + level) / 2)]
            batches.append(np.column_stack([*quantile_bins, probabilities.argmax(axis=1)]))
        bin_indices = np.vstack(batches).clip(max=bin_count - 1)
        times = self.timeline.to_times(compute_midpoints(bin_count)[bin_indices])
        is_zero_width = times[:, 1] == times[:, 2]
        if self.timeline.is_dated:
            # Widen to the first and last second of the day, or of a bin that has several days.
            margin = np.timedelta64(int(self.timeline.length / bin_count / 2), "D")
            times = times.astype("M8[s]")
            times[is_zero_width, 1] -= margin
            times[is_zero_width, 2] += margin + LAST_SECOND_OF_DAY
        else:
            times[is_zero_width, 1:3] = np.nan
        return pd.DataFrame(times, corpus.ids, ["time", "lower", "upper", "likeliest"])

    def _evaluate_draws(
        self, positions: Floats, max_draws: int = MAX_DENSITY_DRAWS
    ) -> Iterator[Floats]:
        """Yield each draw's (position, topic) densities on the unit interval."""
        terms = self.family.compute_basis(positions)
        for shape in self.fit.select_draws("shape", max_draws):
            yield np.exp(self.family.compute_log_densities(terms, shape))
