"""Running the split-half check: split, fit each half, and compare."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from zoo.core.errors import InputError, require_in_range, require_integer
from zoo.core.progress import log_status
from zoo.data.corpus import Corpus
from zoo.evaluation.replication.agreement import compare_topics
from zoo.evaluation.replication.measurement import compare_effects, compare_trajectories
from zoo.evaluation.replication.result import Replication
from zoo.evaluation.replication.splitting import draw_split, fix_time_axis
from zoo.inference.bootstrap.run import MIN_CLUSTERS, find_clusters
from zoo.inference.fitting import GroupedModel, build_axis_labels, fit_model, plan_job
from zoo.inference.planning import Options
from zoo.inference.registry import BOOTSTRAP, METHODS
from zoo.models._base import Model
from zoo.models._dynamic import DynamicModel
from zoo.models._regression import RegressionModel

MAX_SPLITS = 1000


def check_replication(
    model: Model,
    corpus: Corpus,
    method: str | None = None,
    *,
    cluster_by: str | None = None,
    splits: int = 1,
    n: int = 20,
    level: float = 0.9,
    seed: int = 1,
    cluster: Any = None,
    **options: Any,
) -> Replication:
    """Fit two random halves of a corpus independently, and check that their intervals agree.

    Two intervals agree if their estimates differ by at most the root sum of squares of the two
    half-widths that face each other. Valid intervals agree with the probability `level`.

    Parameters
    ----------
    model : Model
    corpus : Corpus
    method : str, optional
        Any that gives intervals. By default, the one that `Model.fit` selects for the whole corpus.
    cluster_by : str, optional
        A metadata column whose groups of documents stay whole. The bootstrap resamples them too.
        By default, that of the formula's term `(1 | column)`, if it has at least 8 groups.
    splits : int
        The number of random splits, each of which takes two fits.
    n : int
        The number of top words of each topic, in each half.
    level : float
        The probability of the central intervals.
    seed : int
        Determines the splits, and a distinct seed for each fit.
    cluster, **options
        As for `Model.fit`.

    Returns
    -------
    Replication

    Raises
    ------
    InputError
        If the method gives no intervals for the topics, or the model cannot fit a half.
    """
    if not isinstance(model, Model):
        raise InputError(f"model must be a model, such as zoo.LDA(k=10), not {model!r}.")
    if not isinstance(corpus, Corpus):
        raise InputError(f"check_replication needs a Corpus, not {type(corpus).__name__}.")
    require_integer("splits", splits, 1, MAX_SPLITS)
    require_integer("n", n)
    require_in_range("level", level, 0.01, 0.999)
    is_bootstrap = method in (None, BOOTSTRAP.name)
    fit_options = Options(seed=seed, cluster_by=cluster_by if is_bootstrap else None, **options)
    corpus = model.prepare_corpus(corpus)
    build_axis_labels(model, corpus)  # so that invalid metadata are reported for the whole corpus
    method = method or plan_job(model, corpus, None, fit_options, cluster).method.name
    clusters = find_clusters(corpus, cluster_by)
    if cluster_by is None and isinstance(model, GroupedModel):
        implied = find_clusters(corpus, model.find_cluster_column(corpus))
        if len(np.unique(implied[corpus.lengths > 0])) >= 2 * MIN_CLUSTERS:
            clusters = implied
    if (unit_count := len(np.unique(clusters[corpus.lengths > 0]))) < 2 * MIN_CLUSTERS:
        units = "documents" if cluster_by is None else f"clusters in '{cluster_by}'"
        raise InputError(
            f"The split-half check needs at least {2 * MIN_CLUSTERS} {units} with words, and the "
            f"corpus has {unit_count}."
        )
    model, corpus = fix_time_axis(model, corpus)

    tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
    has_converged = True
    for split, rng in enumerate(np.random.default_rng(seed).spawn(splits), 1):
        halves, fits = draw_split(model, corpus, clusters, rng), []
        for half in halves:
            plan = plan_job(half.model, half.corpus, method, fit_options, cluster).plan
            _require_topic_intervals(half.model, asdict(plan))
        for half_number, (half, other) in enumerate((halves, halves[::-1]), 1):
            if fit_options.verbose:
                log_status(f"Split {split} of {splits}, half {half_number}: {half.corpus}.")
            half_options = replace(fit_options, seed=int(rng.integers(2**32)))
            fits.append(fit := fit_model(half.model, half.corpus, method, half_options, cluster))
            _require_topic_intervals(fit.model, fit.run)  # a fit can resolve further settings
            has_converged &= bool(fit.diagnostics.reliable)
            if isinstance(model, RegressionModel) and "effects" in model.tables:
                table = compare_effects(model, fit, corpus, other.corpus, clusters, level)
                tables["effects"].append(_prepend_columns(table, split=split, half=half_number))
            elif isinstance(model, DynamicModel):
                table = compare_trajectories(model, fit, other.corpus, cluster_by, level)
                table = _prepend_columns(table, split=split, half=half_number)
                tables["trajectories"].append(table)
        topics, words = compare_topics(fits[0], fits[1], n, level)
        tables["topics"].append(_prepend_columns(topics, split=split))
        tables["words"].append(_prepend_columns(words, split=split))
    joined = {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}
    return Replication(
        joined["topics"],
        joined["words"],
        joined.get("effects"),
        joined.get("trajectories"),
        method,
        float(level),
        has_converged,
    )


def _require_topic_intervals(model: Any, run: Mapping[str, Any]) -> None:
    """Raise InputError unless `run`, which is a plan or `Fit.run`, gives intervals for phi."""
    method = METHODS[run["method"]]
    if method.has_draws and "phi" not in model.find_undercovered_quantities(run):
        return
    reason = "withholds the intervals of phi" if method.has_draws else "gives a point estimate"
    alternative_run = {**run, "method": BOOTSTRAP.name}
    has_alternative = BOOTSTRAP.supports(model) and "phi" not in model.find_undercovered_quantities(
        alternative_run
    )
    raise InputError(
        f"{type(model).__name__} by {method.name} {reason}, so the top words have no intervals to "
        f"compare.{' Use the method bootstrap.' * has_alternative}"
    )


def _prepend_columns(table: pd.DataFrame, **values: int) -> pd.DataFrame:
    return table.assign(**values)[[*values, *table.columns]]
