"""Whether STM's content words replicate between random halves of poliblog5k, at K = 15.

Each half's five top words for each topic and rating are looked up in the other half's fit. That fit
is either independent, or starts from the first half's topics, so that it describes the same ones.
"""

from typing import Any

import numpy as np
import pandas as pd

import zoo
from benchmarks import shared
from benchmarks.structured_peers import read_blogs
from zoo.core.arrays import compute_interval
from zoo.evaluation.replication.agreement import add_agreement, match_fits
from zoo.inference.fitting import fit_model
from zoo.inference.planning import Options
from zoo.inference.variational.state import InitialCounts
from zoo.models._content_words import compute_log_ratios, count_level_documents
from zoo.results.fit import Fit


def compare_words(fit: Fit, other: Fit) -> pd.DataFrame:
    """Return `fit.content_words`, with the estimates of `other` and the column `agrees`."""
    table, log_ratios = (
        fit.content_words(5),
        compute_log_ratios(
            other.posterior["phi"].values.swapaxes(2, 3), count_level_documents(other)
        ),
    )
    levels, words = (other.labels(axis).get_indexer(table[axis]) for axis in ("level", "word"))
    draws = log_ratios[:, :, match_fits(fit, other)[1][table["topic"]], levels, words]
    lower, upper = compute_interval(draws, 0.9)
    return add_agreement(
        table.assign(other_mean=draws.mean((0, 1)), other_lower=lower, other_upper=upper)
    )


if __name__ == "__main__":
    parser = shared.create_data_parser(__doc__)
    parser.add_argument("--learn", action="store_true", help="learn interaction_sd")
    flags = parser.parse_args()
    corpus = read_blogs(flags.data)[0]
    settings: dict[str, Any] = {"interaction_sd": None} if flags.learn else {}
    model = zoo.STM(k=15, covariates="rating", content="rating", **settings)
    is_first = np.random.default_rng(1).permutation(len(corpus)) % 2 == 0
    fit, other = (model.fit(corpus.select(rows), verbose=False) for rows in (is_first, ~is_first))
    counts = InitialCounts(fit.topics.to_numpy() * fit.record["topic_size"].values[:, None], False)
    options = Options(verbose=False)
    continued = fit_model(model, corpus.select(~is_first), None, options, initial_counts=counts)
    tables = {
        "independent": pd.concat([compare_words(fit, other), compare_words(other, fit)]),
        "same topics": compare_words(fit, continued),
    }
    shared.print_table(
        [
            {
                "other fit": name,
                "interaction_sd": float(fit.mean("interaction_sd")),
                "agree": table["agrees"].mean(),
                "same sign": (table["other_mean"] > 0).mean(),
                "log ratio": table["mean"].mean(),
                "other's": table["other_mean"].mean(),
            }
            for name, table in tables.items()
        ]
    )
