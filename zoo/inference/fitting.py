"""The one route from a model and a corpus to a Fit: validate, plan, run and assemble."""

import time
from dataclasses import asdict, dataclass, replace
from math import prod
from typing import Any, Protocol, runtime_checkable

import numpy as np

from zoo.components.spec import ModelSpec
from zoo.core.arrays import Floats
from zoo.core.errors import InputError
from zoo.core.progress import log_status
from zoo.core.protocols import AxisLabels, Shapes
from zoo.data.corpus import Corpus
from zoo.data.documents import Documents
from zoo.inference.alignment import match_topics
from zoo.inference.assembly import assemble_fit
from zoo.inference.bootstrap.run import find_clusters
from zoo.inference.method import InferableModel, InferenceMethod, Task
from zoo.inference.planning import Options, Plan, Resources, Workload
from zoo.inference.registry import BOOTSTRAP, ONLINE
from zoo.inference.result import Posterior, Start
from zoo.inference.search import Search
from zoo.inference.selection import list_supported_methods, parse_method, select_default_method
from zoo.inference.topic_selection import restrict_posterior
from zoo.inference.variational.state import InitialCounts
from zoo.inference.workers import limit_blas_threads
from zoo.results.fit import Fit

MAX_RETAINED_PAIRS = 1_000_000  # nonzero counts of a corpus that its Fit keeps for `to_arviz`


@runtime_checkable
class GroupedModel(Protocol):
    """A model that can imply the bootstrap's `cluster_by`."""

    def find_cluster_column(self, corpus: Corpus) -> str | None: ...


@dataclass(frozen=True)
class Job:
    """A validated fit that has not run yet."""

    method: InferenceMethod
    plan: Plan
    workload: Workload
    resources: Resources
    labels: AxisLabels
    shapes: Shapes

    def __str__(self) -> str:
        size = f"{self.workload.value_count:,} parameters"
        return f"{size} by {self.method.name.upper()}: expect {self.resources}."


def plan_job(
    model: InferableModel,
    corpus: Any,
    method_name: str | None,
    options: Options,
    cluster: Any = None,
) -> Job:
    """Validate a fit's input, and select its method and settings, without running it.

    Parameters
    ----------
    model : Model
    corpus : Corpus or Stream
    method_name : str or None
        None selects the default for the workload.
    options : Options
    cluster : Dask client, cluster or address, optional

    Raises
    ------
    InputError
        If the input is invalid, or the run would exceed the machine's memory or disk, or a week.
    """
    require_documents(corpus)
    method = None if method_name is None else parse_method(model, method_name)
    candidates = list_supported_methods(model)
    if options.requests_bootstrap:
        if method not in (None, BOOTSTRAP):
            raise InputError(
                f"replicates and cluster_by are options of the method bootstrap, not {method_name}."
            )
        method = parse_method(model, BOOTSTRAP.name)
    if not isinstance(corpus, Corpus):
        candidates = [candidate for candidate in candidates if candidate.accepts_streams]
        if not candidates or method not in (None, *candidates):
            raise InputError("A stream needs LDA with the method online or vb, and no keywords.")
    if cluster is not None:
        candidates = [candidate for candidate in candidates if candidate.accepts_cluster]
        if not candidates or method not in (None, *candidates):
            raise InputError("A cluster needs the method bootstrap, or LDA with online or vb.")
    if options.cluster_by is not None:
        find_clusters(corpus, options.cluster_by)
    labels = build_axis_labels(model, corpus)
    shapes = {
        quantity.name: tuple(len(labels[axis]) for axis in quantity.stored or quantity.axes)
        for quantity in model.quantities
    }
    workload = _measure_workload(model, corpus, shapes, len(labels["topic"]))
    method = method or select_default_method(candidates, options, workload)
    if method is BOOTSTRAP and options.cluster_by is None and isinstance(model, GroupedModel):
        options = replace(options, cluster_by=model.find_cluster_column(corpus))
    plan = method.resolve_options(options, workload)
    job = Job(method, plan, workload, method.estimate_resources(plan, workload), labels, shapes)
    if limit := job.resources.find_exceeded_limit():
        lightest = ONLINE if ONLINE in candidates else candidates[0]
        alternative = f"the method {lightest.name}, or " * (method is not lightest)
        raise InputError(
            f"{job} That is more than {limit}. "
            f"Use {alternative}fewer topics, words, documents or draws."
        )
    return job


def fit_model(
    model: InferableModel,
    corpus: Any,
    method_name: str | None,
    options: Options,
    cluster: Any = None,
    *,
    spec: ModelSpec | None = None,
    initial_counts: InitialCounts | None = None,
) -> Fit:
    """Run `plan_job`'s job, and return its Fit without checking convergence.

    Parameters
    ----------
    model, corpus, method_name, options, cluster
        As for `plan_job`.
    spec : ModelSpec, optional
        In place of the model's own components, for a native method.
    initial_counts : InitialCounts, optional
        Of an earlier fit, from which to continue.
    """
    job = plan_job(model, corpus, method_name, options, cluster)
    plan, corpus = job.plan, model.prepare_corpus(corpus)
    if plan.verbose:
        log_status(f"Fitting {job}")
    job.method.prepare_model(model)
    search = Search(
        plan.seed,
        plan.starts,
        plan.threads,
        plan.verbose,
        cluster=cluster,
        initial_counts=initial_counts,
    )
    start_time = time.perf_counter()
    with limit_blas_threads():
        task = Task(model, corpus, plan, job.workload, search, job.shapes, spec)
        start, posterior = job.method.run(task)
    stability = _align_stability(start, posterior, job.workload.topic_count)
    labels = job.labels
    if (indices := model.select_topics(corpus, start, posterior.draws)) is not None:
        posterior = restrict_posterior(posterior, model.quantities, indices)
        stability, labels = stability[indices], labels | {"topic": labels["topic"][: len(indices)]}
    run = {**asdict(plan), **posterior.summary, "seconds": time.perf_counter() - start_time}
    del run["verbose"]
    record = {"stability": ("topic", stability), **start.record}
    fitted_model = replace(model, **start.settings) if start.settings else model
    fit = assemble_fit(fitted_model, corpus, labels, posterior, record, run)
    if isinstance(corpus, Corpus) and corpus.counts.nnz <= MAX_RETAINED_PAIRS:
        return replace(fit, retained_corpus=corpus.in_vocabulary(corpus.vocab))  # without its text
    return fit


def require_documents(corpus: object) -> None:
    """Raise InputError unless `corpus` is a Corpus or a Stream."""
    if not isinstance(corpus, Documents):
        raise InputError(
            f"A model fits a Corpus, not {type(corpus).__name__}. Make one with zoo.read, "
            "zoo.Corpus.from_counts or zoo.Corpus.from_texts."
        )


def build_axis_labels(model: InferableModel, corpus: Corpus) -> AxisLabels:
    """Return the labels of every axis. This validates the metadata that the model reads."""
    if corpus.ends[-1] == 0:
        raise InputError(f"The corpus has no words to fit. {corpus.dropped}".strip())
    # An array of fixed-width strings would grow with the longest word.
    words = np.array(corpus.vocab, object)
    return {"document": corpus.ids.to_numpy(), "word": words} | model.axes(corpus)


def _measure_workload(
    model: InferableModel, corpus: Corpus, shapes: Shapes, topic_count: int
) -> Workload:
    quantities = model.quantities
    return Workload(
        value_count=sum(map(prod, shapes.values())) + model.count_hidden_parameters(corpus),
        pair_count=int(corpus.ends[-1]),
        token_count=int(corpus.lengths.sum()),
        topic_count=topic_count,
        document_count=int(np.count_nonzero(corpus.lengths)),
        word_count=len(corpus.vocab),
        likelihood_cost=model.likelihood_cost,
        is_multimodal=model.is_multimodal,
        derived_count=sum(
            prod(shapes[quantity.name]) for quantity in quantities if quantity.derived
        ),
        needs_refinement=any(
            quantity.name in model.narrow and not model.is_fixed(quantity.name)
            for quantity in quantities
        ),
    )


def _align_stability(start: Start, posterior: Posterior, topic_count: int) -> Floats:
    """Return the stability of each topic in the posterior's order, or NaN if it is unknown."""
    if start.stability is None:
        return np.full(topic_count, np.nan)
    if start.phi is None or "phi" not in posterior.draws:
        return start.stability
    phi = posterior.draws["phi"].reshape(-1, *start.phi.shape).mean(axis=0)
    return start.stability[match_topics(phi, start.phi, simplex=True)]
