"""Model selection: candidates fitted and scored on one split of the documents."""

import reprlib
import textwrap
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from zoo.core import progress
from zoo.core.arrays import Ints
from zoo.core.errors import InputError, require_in_range
from zoo.data.corpus import Corpus
from zoo.evaluation.heldout import average_per_token, compute_perplexity, split_tokens
from zoo.evaluation.quality import scores
from zoo.inference.bootstrap.run import find_clusters
from zoo.inference.fitting import fit_model, plan_job
from zoo.inference.planning import Options, Resources, count_cores, get_memory_limit
from zoo.inference.registry import BOOTSTRAP
from zoo.inference.selection import select_fastest_method
from zoo.io.spreadsheets import convert_to_records
from zoo.models._base import Model
from zoo.results.fit import Fit

CRITERIA = {"perplexity": "perplexity", "coherence": "npmi", "quality": "quality"}  # by: column
DEFAULT_TOPIC_COUNTS = 2, 3, 5, 8, 10, 15, 20, 30, 40
EXTENDED_TOPIC_COUNTS = 60, 80, 100, 150, 200, 300, 400, 600, 800, 1000  # tried one at a time
DEFAULT_HELD_SHARE = 0.2
MIN_SCORABLE_DOCUMENTS, MAX_HELD_OUT_DOCUMENTS = 4, 5000
MAX_CANDIDATES = 200
BOOTSTRAP_OPTIONS = "replicates", "cluster_by"


@dataclass(frozen=True)
class Comparison:
    """The result of `compare_models` or `choose_k`.

    Attributes
    ----------
    table : DataFrame
        A row of scores for each candidate.
    best : Model
        The selected candidate.
    verdict : str
    bootstrap_options : dict
        The comparison's `replicates` and `cluster_by`, which are defaults of `fit`.
    """

    table: pd.DataFrame
    best: Model
    verdict: str
    bootstrap_options: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return describe_comparison(self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """Return the table and the verdict as JSON-serialisable values."""
        return {"table": convert_to_records(self.table), "verdict": self.verdict}

    def fit(self, corpus: Corpus, method: str | None = None, **options: Any) -> Fit:
        """Fit `best` to all of `corpus`, as `Model.fit` does. The fit stores this comparison."""
        if method in (None, BOOTSTRAP.name):
            options = self.bootstrap_options | options
        return self.best.fit(corpus, method, **options).with_notes(comparison=self.to_dict())


def describe_comparison(comparison: dict[str, Any]) -> str:
    """Format the result of `Comparison.to_dict` as text."""
    table = pd.DataFrame(comparison["table"])
    table["chosen"] = np.where(table["chosen"], "*", "")
    rows = table.to_string(index=False, float_format="{:.4g}".format, na_rep="")
    return f"{rows}\n{textwrap.fill(comparison['verdict'], 100)}"


def choose_k(
    model: Model, corpus: Corpus, ks: Iterable[int] | None = None, **options: Any
) -> Comparison:
    """Select the number of topics by `compare_models`.

    Parameters
    ----------
    model : Model
        With the setting `k`.
    corpus : Corpus
    ks : iterable of int, optional
        By default from 2 to 40, and then larger values while the largest is selected, up to a third
        of the documents and half of the words.
    **options
        As for `compare_models`.

    Returns
    -------
    Comparison
    """
    if not isinstance(model, Model) or not hasattr(model, "k"):
        raise InputError(
            f"model must have the setting k, as zoo.LDA() does, and {model!r} does not."
        )
    if not isinstance(ks, Iterable | None):
        raise InputError(f"ks must be several numbers, such as range(5, 31, 5), not {ks!r}.")
    options = {"extend_k": ks is None} | options
    return compare_models(expand_topic_counts(model, corpus, ks), corpus, **options)


def expand_topic_counts(model: Model, corpus: Corpus, ks: Iterable[int] | None) -> list[Model]:
    """Return a copy of `model` for each of `ks`, as in `choose_k`, or `[model]` if it has no k."""
    if not hasattr(model, "k"):
        return [model]
    if ks is None:
        min_k = len(getattr(model, "keywords", None) or ())
        ks = [max(k, min_k) for k in DEFAULT_TOPIC_COUNTS if k <= _compute_max_topic_count(corpus)]
    topic_counts = sorted(set(islice(ks, MAX_CANDIDATES + 1)))
    return [replace(model, k=k) for k in topic_counts]  # type: ignore[call-arg]


def compare_models(
    models: Iterable[Model] | Mapping[str, Model],
    corpus: Corpus,
    method: str | None = None,
    by: str = "perplexity",
    held_share: float = DEFAULT_HELD_SHARE,
    extend_k: bool = False,
    **options: Any,
) -> Comparison:
    """Fit each model in parallel, with the same documents held out, and select the best.

    Parameters
    ----------
    models : iterable of Model, or mapping from name to Model
    corpus : Corpus
    method : str, optional
        By default each model's fastest.
    by : {"perplexity", "coherence", "quality"}
        "perplexity" selects the fewest topics within a standard error of the best score. The
        others select the highest score.
    held_share : float
        The fraction of documents to hold out.
    extend_k : bool
        Whether to add the selected model with a larger `k`, for as long as it has the largest.
    **options
        As for `Model.fit`. With `cluster_by`, whole clusters are held out. It and `replicates`
        select the bootstrap for `Comparison.fit`, and not for the candidates.

    Returns
    -------
    Comparison
    """
    if by not in CRITERIA:
        raise InputError(f"by must be one of {', '.join(CRITERIA)}, not {by!r}.")
    candidates = list(models.values() if isinstance(models, Mapping) else models)
    if not 0 < len(candidates) <= MAX_CANDIDATES:
        raise InputError(f"A comparison needs from 1 to {MAX_CANDIDATES} models or values of k.")
    fit_options = Options(**options)
    bootstrap_options = {name: options[name] for name in BOOTSTRAP_OPTIONS if options.get(name)}
    if fit_options.replicates and method not in (None, BOOTSTRAP.name):
        raise InputError(f"replicates is an option of the method bootstrap, not {method}.")
    is_held_out = _select_held_out(corpus, held_share, fit_options.seed, fit_options.cluster_by)
    for model in candidates:
        corpus = model.prepare_corpus(corpus)
    scorer = _HeldOutScorer(corpus, is_held_out, method, fit_options)
    rows, totals = scorer.score_models(candidates)
    names = models if isinstance(models, Mapping) else _name_models(candidates)
    rows = [row | {"model": str(name)} for row, name in zip(rows, names, strict=True)]
    best_index = _find_best_index(pd.DataFrame(rows), totals, by)
    while extend_k and rows[best_index]["k"] == max(row["k"] for row in rows):
        if (larger_model := scorer.build_larger_model(candidates[best_index])) is None:
            break
        (row,), larger_totals = scorer.score_models([larger_model])
        candidates.append(larger_model)
        rows.append(row | {"model": rows[best_index]["model"]})
        totals += larger_totals
        best_index = _find_best_index(pd.DataFrame(rows), totals, by)
    table = pd.DataFrame(rows)
    table["chosen"] = table.index == best_index
    verdict = _build_verdict(table, best_index, by, scorer.describe_held_out())
    return Comparison(table, candidates[best_index], verdict, bootstrap_options)


def _name_models(models: list[Model]) -> list[str]:
    """Return each model's class, with the settings other than k that differ within that class."""
    settings = [
        {item.name: reprlib.repr(getattr(model, item.name)) for item in fields(model)}
        for model in models
    ]
    names = []
    for model, values in zip(models, settings, strict=True):
        peers = [
            item for item, other in zip(settings, models, strict=True) if other.name == model.name
        ]
        differences = ", ".join(
            f"{key}={value}"
            for key, value in values.items()
            if key != "k" and any(peer.get(key) != value for peer in peers)
        )
        names.append(type(model).__name__ + f"({differences})" * bool(differences))
    return names


class _HeldOutScorer:
    """Fits models without the documents in the mask `is_held_out`, and scores them on those."""

    def __init__(
        self, corpus: Corpus, is_held_out: NDArray[np.bool_], method: str | None, options: Options
    ) -> None:
        self.method, self.options = method, options
        self.clusters = find_clusters(corpus, options.cluster_by)[is_held_out]
        # Held-out documents remain as empty rows, so that links, labels and periods are unchanged.
        self.training = corpus.with_counts(
            sparse.diags(~is_held_out, dtype=np.int64, format="csr") @ corpus.counts
        )
        self.reference = corpus.with_counts(corpus.counts)
        self.held_out = self.reference.select(is_held_out)
        self.worker_options = replace(options, threads=1, verbose=False)
        if method != BOOTSTRAP.name:
            self.worker_options = replace(self.worker_options, replicates=None, cluster_by=None)

    def score_models(self, models: list[Model]) -> tuple[list[dict[str, Any]], list[pd.DataFrame]]:
        """Return each model's row of the table, and its held-out totals by sampling unit."""
        resources = list(map(self._estimate_resources, models))
        capacity = get_memory_limit() // max(job.memory_bytes for job in resources)
        threads = min(self.options.threads or count_cores(), len(models), int(capacity))
        if self.options.verbose:
            seconds = sum(job.seconds for job in resources) / threads
            progress.log_status(
                f"Scoring {len(models)} fit{'s' * (len(models) > 1)} on {len(self.held_out):,} "
                f"held-out documents: expect about {progress.format_duration(seconds)}."
            )
        rows, totals = [], []
        with (
            ThreadPoolExecutor(threads) as pool,
            progress.create_progress_bar(
                "Comparing", len(models), self.options.verbose, " fits"
            ) as progress_bar,
        ):
            for row, model_totals in pool.map(self._score_model, models):
                rows.append(row)
                totals.append(model_totals)
                progress_bar.update()
        return rows, totals

    def build_larger_model(self, model: Model) -> Model | None:
        """Return `model` with the next topic count, or None if that exceeds a limit."""
        max_k = _compute_max_topic_count(self.reference)
        current_k = getattr(model, "k", max_k)
        counts = DEFAULT_TOPIC_COUNTS + EXTENDED_TOPIC_COUNTS
        if not (larger_counts := [k for k in counts if current_k < k <= max_k]):
            return None
        try:
            larger_model = replace(model, k=larger_counts[0])  # type: ignore[call-arg]
            self._estimate_resources(larger_model)
        except InputError:  # the model's own limit on k, or the machine's memory
            return None
        if self.options.verbose:
            progress.log_status(f"K = {current_k} scores best. Trying K = {larger_counts[0]}.")
        return larger_model

    def describe_held_out(self) -> str:
        """Return the number of held-out documents and of any clusters, as text."""
        description = f"{len(self.held_out):,} documents"
        if (column := self.options.cluster_by) is not None:
            description += f", as {len(np.unique(self.clusters)):,} whole clusters of '{column}'"
        return description

    def _select_method(self, model: Model) -> str:
        return self.method or select_fastest_method(model).name

    def _estimate_resources(self, model: Model) -> Resources:
        method = self._select_method(model)
        return plan_job(model, self.training, method, self.worker_options).resources

    def _score_model(self, model: Model) -> tuple[dict[str, Any], pd.DataFrame]:
        fit = fit_model(model, self.training, self._select_method(model), self.worker_options)
        result = compute_perplexity(fit, self.held_out, self.options.seed)
        row = {"model": type(model).__name__, "k": len(fit.labels("topic")), "method": fit.method}
        totals = result.documents.groupby(self.clusters).sum()
        _, error = average_per_token(
            totals["log_likelihood"].to_numpy(), totals["tokens"].to_numpy()
        )
        row |= {"perplexity": result.value, "error": result.value * error}
        row |= scores(fit, self.reference)
        return row | {"converged": fit.diagnostics.reliable}, totals


def _compute_max_topic_count(corpus: Corpus) -> int:
    return max(min(len(corpus) // 3, len(corpus.vocab) // 2), 2)


def is_too_small_to_split(corpus: Corpus, seed: int, cluster_by: str | None = None) -> bool:
    """Return whether `corpus` has too few scorable documents or clusters for `compare_models`."""
    clusters = find_clusters(corpus, cluster_by)[_find_scorable_rows(corpus, seed)]
    return len(np.unique(clusters)) < MIN_SCORABLE_DOCUMENTS


def _find_scorable_rows(corpus: Corpus, seed: int) -> Ints:
    return np.flatnonzero(np.diff(split_tokens(corpus, seed)[1].indptr))


def _select_held_out(
    corpus: Corpus, held_share: float, seed: int, cluster_by: str | None
) -> NDArray[np.bool_]:
    require_in_range("held_share", held_share, 0.001, 0.9)
    if not isinstance(corpus, Corpus):
        raise InputError(f"A comparison needs a Corpus, not {type(corpus).__name__}.")
    clusters, scorable_rows = find_clusters(corpus, cluster_by), _find_scorable_rows(corpus, seed)
    if len(units := np.unique(clusters[scorable_rows])) < MIN_SCORABLE_DOCUMENTS:
        unit_name = "documents" if cluster_by is None else "clusters"
        raise InputError(
            f"There are too few {unit_name} for a held-out score: {len(units)} have tokens "
            f"to hold out, and the minimum is {MIN_SCORABLE_DOCUMENTS}."
        )
    document_count = min(round(held_share * len(scorable_rows)), MAX_HELD_OUT_DOCUMENTS)
    rng = np.random.default_rng(seed)
    if cluster_by is None:
        count = np.clip(document_count, 2, len(units) - 1)
        return np.isin(clusters, rng.choice(units, count, replace=False))
    # Clusters differ in size, so take those that bring the total nearest to `document_count`.
    units = rng.permutation(units)
    totals = np.cumsum(np.bincount(clusters[scorable_rows])[units])
    count = np.clip(np.abs(totals - document_count).argmin() + 1, 2, len(units) - 1)
    return np.isin(clusters, units[:count])


def _find_best_index(table: pd.DataFrame, results: list[pd.DataFrame], by: str) -> int:
    if by != "perplexity":
        return int(table[CRITERIA[by]].argmax())
    # The scores are paired, so a difference has a far smaller standard error than either score.
    log_likelihoods = np.array([totals["log_likelihood"] for totals in results])
    token_counts = results[0]["tokens"].to_numpy()
    differences = log_likelihoods[table["perplexity"].argmin()] - log_likelihoods
    estimates = (average_per_token(difference, token_counts) for difference in differences)
    within_error = table[[mean <= error for mean, error in estimates]]
    return int(within_error.sort_values(["k", "perplexity"]).index[0])


def _build_verdict(table: pd.DataFrame, best_index: int, by: str, held_out: str) -> str:
    model, k = table.loc[best_index, ["model", "k"]]
    basis = f"Each fit left out the same {held_out}."
    if len(table) == 1:
        return f"These scores are of a separate fit, which left out {held_out}."
    rule = "has the fewest topics among those within a standard error of the best perplexity"
    verdict = (
        f"{basis} {model} with K = {k} {rule if by == 'perplexity' else f'has the best {by}'}."
    )
    if k == table["k"].max() > table["k"].min():
        verdict += " That is the largest that was tried, so more topics may score better still."
    if not table["converged"].all():
        verdict += " Some fits did not converge, so their scores may be too poor."
    return verdict
