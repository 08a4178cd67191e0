"""A dynamic fit's topics, averaged with the most weight on the periods where they are common."""

from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from zoo.core.arrays import Floats, compute_reported_interval, normalise_rows
from zoo.results.fit import Fit

MAX_DRAWS = 4000


class PeriodWeightedFit(Fit):
    """The result of `weight_periods`. Only `topics` and `top_words` differ from the original's."""

    @cached_property
    def period_weights(self) -> Floats:
        """The (topic, period) weights, which sum to one for each topic."""
        return normalise_rows(self.mean("shares").T + 1e-300)

    @property
    def topics(self) -> pd.DataFrame:
        """Word probabilities, topic by word, averaged over periods with `period_weights`."""
        phi = np.einsum("kt,tkw->kw", self.period_weights, self.topics_by_period)
        return pd.DataFrame(normalise_rows(phi), self.labels("topic"), self.labels("word"))

    def top_words(self, n: int = 10, level: float = 0.9, *ranking: Any, **options: Any) -> Any:
        """Return `Fit.top_words`, with intervals for the weighted averages."""
        table, bounds = super().top_words(n, level, *ranking, **options), []
        for index, (_, words) in enumerate(table.groupby("topic", sort=False)["word"]):
            word_indices = self.labels("word").get_indexer(pd.Index(words))
            draws = self.select_draws("phi", MAX_DRAWS, topic=[index], word=word_indices)
            averages = np.einsum("t,dtkw->kdw", self.period_weights[index], draws)
            bounds.append(
                compute_reported_interval(self.mask_withheld_draws(averages, "phi"), level)
            )
        lower, upper = np.concatenate(bounds, axis=1)
        return table.assign(lower=lower, upper=upper)


def weight_periods(fit: Fit) -> Fit:
    """Return a fit whose `topics` and `top_words` describe each topic where it is common.

    `Fit.topics` weights all periods equally, so it can rank first a word from periods in which the
    topic hardly occurs. Here a period's weight is proportional to the topic's `shares` in it.

    Parameters
    ----------
    fit : Fit
        It is returned unchanged unless its topics and its `shares` have a time axis.
    """
    has_period_shares = "shares" in fit.stored and "time" in fit.stored["shares"].dims
    if isinstance(fit, PeriodWeightedFit) or not (fit.is_dynamic and has_period_shares):
        return fit
    return PeriodWeightedFit(*(getattr(fit, field.name) for field in fields(fit)))
