"""The models of time on State of the Union paragraphs: 4,000 of them, 2,000 words, K = 10.

`dynamic` has 12 periods of 20 years. `dates` predicts decades. All run on one core.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammaln

import zoo
from benchmarks import shared
from benchmarks.shared import Row, select_frequent_words, time_fit
from zoo.components.document_priors.dirichlet import infer_token_shares
from zoo.core.arrays import Floats, normalise_rows
from zoo.data.corpus import Corpus
from zoo.numerics.densities import compute_midpoints
from zoo.numerics.fold_in import infer_document_counts

K, PERIOD_EDGES = 10, np.arange(1790, 2031, 20)
DYNAMIC_SETTINGS: Row = {"k": K, "time": "year", "period": PERIOD_EDGES}


def read_speeches(data_directory: Path) -> tuple[Corpus, Corpus]:
    """Return the training and test paragraphs, with the columns `period` and `decade`."""
    corpus = zoo.read(data_directory / "sotu" / "paragraphs.csv.gz", text="text")
    rows = np.sort(np.random.default_rng(0).choice(len(corpus), 4000, replace=False))
    years = corpus.meta["year"]
    time_columns = {"period": (years - 1790) // 20, "decade": np.minimum((years - 1790) // 10, 22)}
    corpus = replace(corpus, meta=corpus.meta.assign(**time_columns))
    return shared.split_documents(select_frequent_words(corpus.select(rows), 2000))


def score_fit(fit: Any, train: Corpus, test: Corpus) -> dict[str, float]:
    """Return the quality scores and the perplexity. Coherence is always within periods."""
    if fit.is_dynamic:
        scores = zoo.scores(fit, train)
    else:
        periods = train.meta["period"].to_numpy()
        period_scores = [zoo.scores(fit, train.select(periods == t)) for t in np.unique(periods)]
        scores = dict(pd.DataFrame(period_scores).mean())
    quality_scores = {name: scores[name] for name in ("npmi", "diversity", "quality")}
    return quality_scores | {"perplexity": zoo.perplexity(fit, test).value}


def evaluate_separate_fits(train: Corpus, test: Corpus, method: str) -> Row:
    """Fit one LDA to each period, and return the pooled scores."""
    rows = []
    for t in range(len(PERIOD_EDGES) - 1):
        period_train, period_test = (
            corpus.select(corpus.meta["period"].to_numpy() == t) for corpus in (train, test)
        )
        fit, row = time_fit(zoo.LDA(k=K), period_train, method)
        held_out_totals = zoo.perplexity(fit, period_test).documents.sum()
        rows.append(
            {
                "seconds": row["seconds"],
                **score_fit(fit, period_train, period_test),
                **held_out_totals,
            }
        )
    table = pd.DataFrame(rows)
    perplexity = np.exp(-table["log_likelihood"].sum() / table["tokens"].sum())
    means = dict(table[["npmi", "diversity", "quality"]].mean())
    total = {"tool": "one LDA a period", "seconds": table["seconds"].sum()}
    return total | means | {"perplexity": perplexity}


def evaluate_dynamic_models(data_directory: Path, method: str) -> list[Row]:
    """Score the dynamic models and the static baselines."""
    (train, test), lda_method = (
        read_speeches(data_directory),
        "advi" if method == "advi" else "cvb0",
    )
    kernels = [
        zoo.GDTM(kernel=name, **DYNAMIC_SETTINGS) for name in ("wiener", "ou", "se", "cauchy")
    ]
    kernels.append(zoo.GDTM(kernel="periodic", cycle=4, **DYNAMIC_SETTINGS))  # 80 years
    rows = [evaluate_separate_fits(train, test, lda_method)]
    for model in (
        zoo.LDA(k=K),
        zoo.DTM(**DYNAMIC_SETTINGS),
        *kernels,
        zoo.DCTM(**DYNAMIC_SETTINGS),
        zoo.DETM(**DYNAMIC_SETTINGS),
    ):
        fit, row = time_fit(model, train, method if method in model.methods else lda_method)
        rows.append(row | {"kernel": getattr(model, "kernel", "")} | score_fit(fit, train, test))
    return rows


def evaluate_yearly_periods(data_directory: Path, method: str) -> list[Row]:
    """Score GDTM with one period for each of the 231 years."""
    train, test = read_speeches(data_directory)
    fit, row = time_fit(zoo.GDTM(k=K, time="year"), train, method)
    return [row | {"perplexity": zoo.perplexity(fit, test).value}]


def evaluate_date_prediction(data_directory: Path, method: str) -> list[Row]:
    """Score predictions of a paragraph's decade, out of 23. The last decade includes 2020."""
    train, test = read_speeches(data_directory)
    rows: list[Row] = []
    train_decades, test_decades = (corpus.meta["decade"].to_numpy() for corpus in (train, test))
    membership = sparse.identity(23, format="csr")[train_decades].T

    def append_row(row: Row, fit: Any, decades: Any) -> None:
        errors = np.abs(decades - test_decades)
        divergence = zoo.scores(fit, train)["divergence"] if fit else np.nan
        accuracy_scores = {"accuracy": np.mean(errors == 0), "decades off": errors.mean()}
        rows.append(row | accuracy_scores | {"divergence": divergence})

    def get_decade_indices(years: Floats) -> Any:
        return np.clip((years + 0.5 - 1790) // 10, 0, 22).astype(int)

    append_row({"tool": "the most frequent decade"}, None, np.bincount(train_decades).argmax())
    fit, row = time_fit(zoo.LDA(k=K), train, "advi" if method == "advi" else "cvb0")
    histograms = normalise_rows((membership @ fit.mean("theta")).T)
    append_row(row, fit, (infer_token_shares(fit, test) @ histograms).argmax(axis=1))
    for density in ("beta", "fourier"):
        fit, row = time_fit(zoo.TOT(k=K, time="year", density=density), train, method)
        assert isinstance(fit.model, zoo.TOT)
        probabilities = np.vstack(list(fit.model.compute_time_probabilities(fit, test, 2310)))
        decades = get_decade_indices(
            np.interp(compute_midpoints(2310), [0, 1], fit.record["span"].values)
        )
        append_row(
            row | {"tool": f"{row['tool']}, {density}"},
            fit,
            (probabilities @ np.eye(23)[decades]).argmax(axis=1),
        )

    fit, row = time_fit(zoo.DMR(k=K, covariates="C(decade)"), train, method)
    # Bayes's rule, with the Dirichlet-multinomial probability of a paragraph's topic counts.
    counts = infer_document_counts(test.counts, fit.mean("phi"), np.full(K, 0.1))
    weights = np.vstack([np.zeros(K), fit.mean("coefficients")])
    log_posteriors = [
        (gammaln(counts + alpha) - gammaln(alpha)).sum(axis=1)
        + gammaln(alpha.sum())
        - gammaln(test.lengths + alpha.sum())
        + np.log(np.mean(train_decades == decade))
        for decade, alpha in enumerate(np.exp(fit.mean("intercept") + weights))
    ]
    append_row(row, fit, np.argmax(log_posteriors, axis=0))
    if method == "advi":
        fit, row = time_fit(zoo.SLDA(k=K, response="year"), train, method)
        append_row(row, fit, get_decade_indices(fit.predict(test)["mean"].to_numpy()))
    return rows


if __name__ == "__main__":
    cases = {
        "dynamic": evaluate_dynamic_models,
        "many_dates": evaluate_yearly_periods,
        "dates": evaluate_date_prediction,
    }
    parser = shared.create_data_parser(__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("--method", default="advi", choices=["advi", "em"])
    flags = parser.parse_args()
    shared.warm_up_model(
        zoo.DTM(k=2, time="t"), Corpus.from_counts([[1, 2], [3, 0]], meta={"t": [1, 2]})
    )
    shared.print_table(cases[flags.case](flags.data, flags.method))
