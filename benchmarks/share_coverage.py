"""How often the bootstrap's 90% intervals of mean shares and forecasts contain simulated truth.

A dynamic model is fitted to all but the last two of ten periods, and forecasts those. A row
"biased prior" multiplies the fit's `spread` and `coefficients` by 0.7, which the mean shares must
correct. The exit status is 1 if a row covers less than 85%.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

import zoo
from benchmarks.shared import Row, print_table
from zoo.core.arrays import Floats, normalise_rows
from zoo.inference.alignment import match_topics
from zoo.results.fit import Fit

MODELS = "DMR", "DTM", "GDTM", "DCTM", "DETM"
FITTED_PERIODS, FUTURE_PERIODS, TOPIC_COUNT = 8, 2, 4
BIAS_FACTOR, MIN_COVERAGE = 0.7, 0.85


def fit_sample(name: str, sample: Any, rows: Any, seed: int) -> Fit:
    """Fit the model `name` to the `rows` of a simulated sample."""
    corpus = zoo.Corpus.from_counts(sample.counts, sample.vocab, meta=sample.meta).select(rows)
    model = getattr(zoo, name)(**sample.settings)
    return model.fit(corpus, "bootstrap", seed=seed, threads=1, verbose=False)


def bias_prior(fit: Fit) -> Fit:
    """Return a copy of `fit` whose document prior is biased, and whose theta is unchanged."""
    factors = {"spread": BIAS_FACTOR, "coefficients": BIAS_FACTOR, "covariance": BIAS_FACTOR**2}
    biased = {name: fit.stored[name] * factors[name] for name in factors if name in fit.stored}
    return replace(fit, stored=fit.stored.assign(biased))


def score_table(measure: str, table: pd.DataFrame, truth: Floats) -> Row:
    """Return the coverage and the mean width of a table whose rows are the cells of `truth`."""
    is_covered = (table["lower"] <= truth.ravel()) & (truth.ravel() <= table["upper"])
    width = (table["upper"] - table["lower"]).mean()
    return {"measure": measure, "coverage": is_covered.mean(), "width": width}


def score_regression(seed: int, document_count: int) -> Iterator[Row]:
    """Yield the scores of DMR's effect of `treated`, on one corpus."""
    sample = import_module("simulate.dmr").simulate(seed, docs=document_count)
    fit, truth = fit_sample("DMR", sample, slice(None), seed), sample.truth
    logits = truth["intercept"] + np.outer(sample.meta["age"], truth["coefficients"][1])
    untreated, treated = (softmax(logits + x * truth["coefficients"][0], 1) for x in (0, 1))
    order = match_topics(fit.mean("phi"), truth["phi"], simplex=True)
    for measure, variant in (("effects", fit), ("effects, biased prior", bias_prior(fit))):
        table = variant.contrast({"treated": 1}, {"treated": 0})
        yield score_table(measure, table, (treated - untreated).mean(axis=0)[order])


def score_dynamic_model(name: str, seed: int, document_count: int) -> Iterator[Row]:
    """Yield the scores of a dynamic model's trajectories and forecasts, on one corpus."""
    sample = import_module(f"simulate.{name.lower()}").simulate(
        seed, k=TOPIC_COUNT, docs=document_count, periods=FITTED_PERIODS + FUTURE_PERIODS
    )
    periods = np.unique(sample.meta[sample.settings["time"]], return_inverse=True)[1]
    fit, truth = fit_sample(name, sample, periods < FITTED_PERIODS, seed), sample.truth
    pooled_phi = normalise_rows(truth["phi"][:FITTED_PERIODS].mean(axis=0))
    order = match_topics(fit.topics.to_numpy(), pooled_phi, simplex=True)
    rng, shares = np.random.default_rng(seed), []
    for period, centre in enumerate(np.log(truth["shares"])):
        covariance = (
            truth["covariance"][period]
            if "covariance" in truth
            else truth["spread"] ** 2 * np.eye(TOPIC_COUNT)
        )
        logits = rng.multivariate_normal(centre, covariance, 20_000, method="eigh")
        shares.append(softmax(logits, axis=1).mean(axis=0)[order])
    past, future = np.split(np.array(shares), [FITTED_PERIODS])
    yield score_table("trajectories", fit.trajectories(), past)
    yield score_table("trajectories, biased prior", bias_prior(fit).trajectories(), past)
    yield score_table("forecast shares", fit.forecast(FUTURE_PERIODS), future)
    future_phi = truth["phi"][FITTED_PERIODS:, order]
    yield score_table("forecast words", fit.forecast(FUTURE_PERIODS, fit.vocab), future_phi)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--corpora", type=int, default=40)
    parser.add_argument("--documents", type=int, default=400)
    flags = parser.parse_args()
    scores = [
        {"model": name} | row
        for name in flags.models
        for seed in range(1, flags.corpora + 1)
        for row in (
            score_regression(seed, flags.documents)
            if name == "DMR"
            else score_dynamic_model(name, seed, flags.documents)
        )
    ]
    means = pd.DataFrame(scores).groupby(["model", "measure"], sort=False, as_index=False).mean()
    print_table(means.to_dict("records"))
    sys.exit(bool((means["coverage"] < MIN_COVERAGE).any()))
