"""Adding documents to a fit of LDA, by the three schemes of Yao, Mimno and McCallum (2009)."""

import json
import time
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.components.document_priors.dirichlet import DirichletPrior
from zoo.components.spec import ModelSpec
from zoo.components.topic_priors.dirichlet import DirichletTopics
from zoo.core.arrays import Floats, normalise_rows
from zoo.core.errors import InputError, ZooWarning
from zoo.data.columns import get_column
from zoo.data.corpus import Corpus
from zoo.data.ids import describe_documents, join_ids
from zoo.inference.bootstrap.centring import scale_distributions
from zoo.inference.fitting import fit_model
from zoo.inference.planning import Options, is_within_cvb0_budget
from zoo.inference.registry import BOOTSTRAP, CVB0, EM, GIBBS, METHODS, ONLINE
from zoo.inference.variational.methods import VariationalMethod
from zoo.inference.variational.state import InitialCounts
from zoo.models._admixture import Admixture
from zoo.numerics import kernels
from zoo.numerics.dirichlet_multinomial import draw_proportions
from zoo.numerics.expected_counts import TopicWeights, compute_expected_counts
from zoo.numerics.fold_in import infer_document_counts
from zoo.results.compact import is_compact
from zoo.results.fit import Fit
from zoo.results.identity import (
    extend_identity_record,
    find_duplicates,
    has_all_fingerprints,
    match_documents,
)

if TYPE_CHECKING:
    import xarray as xr

UPDATE_MODES = "joint", "all", "alone"
SWEEPS_PER_DRAW = 2
BOOTSTRAP_OPTIONS = "starts", "replicates", "cluster_by"


def update_fit(
    model: Admixture, fit: Fit, documents: Any, how: str, old: Any, options: dict[str, Any]
) -> Fit:
    """Return a fit of the old documents and `documents`. `LDA.update` describes the options."""
    if getattr(model, "keywords", None):
        raise InputError(
            "A fit with keywords cannot be updated. Use transform for the new documents' "
            "proportions, or fit all the documents."
        )
    if fit.method == EM.name:
        raise InputError("A fit by em cannot be updated. Use the method cvb0.")
    if how not in UPDATE_MODES:
        raise InputError(f"how must be one of {', '.join(UPDATE_MODES)}, not {how!r}.")
    if (how == "all") != (old is not None):
        raise InputError(
            'how="all" needs the old documents (old=, or --old), which a fit does not keep. '
            'how="joint" and how="alone" do not accept them.'
        )
    if fixed_options := {"chains", "draws", "replicates"}.intersection(options):
        raise InputError(f"An update keeps the fit's number of {fixed_options.pop()}.")
    if "cluster_by" in options:
        raise InputError("An update keeps the fit's cluster_by. Refit to change it.")
    allow_duplicates = options.pop("allow_duplicates", False)
    start_time = time.perf_counter()
    draw_options = {name: fit.run[name] for name in ("chains", "draws")}
    fit_options = Options(**{"seed": fit.run["seed"], "starts": 1} | options | draw_options)
    new_corpus = fit.as_corpus(_drop_conflicting_row_numbers(fit, documents))
    ids = join_ids([fit.labels("document"), new_corpus.ids]).to_numpy()
    if how == "all":
        old, old_ids = _align_old_corpus(fit, old)
        ids = join_ids([old_ids, new_corpus.ids]).to_numpy()
    if not allow_duplicates and (is_duplicate := find_duplicates(fit, new_corpus, old)).any():
        duplicates = describe_documents(new_corpus.ids[is_duplicate])
        raise InputError(
            f"The fit already has the content of {duplicates}, which "
            "an update would count twice. Remove such rows, or pass allow_duplicates=True "
            "(--allow-duplicates) if the text does recur."
        )
    if not (allow_duplicates or how == "all" or has_all_fingerprints(fit)):
        warnings.warn(
            "This fit has documents from format 1, which stored no fingerprints, so a repeat of "
            "some of them cannot be detected and would be counted twice. Update once with "
            'how="all" to add the fingerprints, or pass allow_duplicates=True.',
            ZooWarning,
            stacklevel=3,
        )
    if fit.weight_column:
        warnings.warn(
            f"The updated fit is not weighted by '{fit.weight_column}'. Call zoo.apply_weights on "
            "it, with the old and the new documents.",
            ZooWarning,
            stacklevel=3,
        )
    if how == "alone":
        encoded_corpus = fit.encode_documents(new_corpus)
        stored = _append_theta(
            fit, fit.stored, _infer_theta(fit, encoded_corpus, fit_options.seed), ids
        )
        record = fit.record.drop_dims("row", errors="ignore")  # the old clusters and weights
        record = record.drop_vars("weighted_topic_size", errors="ignore")
        record = extend_identity_record(fit, record, new_corpus)
        updated = replace(fit, stored=stored, record=record)
    else:
        seen_words = {*fit.vocab, *json.loads(fit.record.attrs["unwanted"])}
        vocab = fit.vocab + [word for word in new_corpus.vocab if word not in seen_words]
        new_corpus = new_corpus.in_vocabulary(vocab)
        counts = np.pad(_compute_topic_word_counts(fit), ((0, 0), (0, len(vocab) - len(fit.vocab))))
        if how == "all":
            combined_counts = sparse.vstack([old.in_vocabulary(vocab).counts, new_corpus.counts])
            meta = None
            if (name := fit.run.get("cluster_by")) is not None:
                cells = [get_column(corpus, name).astype(object) for corpus in (old, new_corpus)]
                meta = {name: pd.concat(cells).to_numpy()}
            new_corpus = Corpus.from_counts(combined_counts, vocab, meta, ids)
        updated = _continue_fit(
            model, fit, new_corpus, InitialCounts(counts, how == "joint"), fit_options
        )
        updated.record.attrs = fit.record.attrs
        updated = replace(updated, tokenizer=fit.tokenizer)
        if how == "joint":
            updated = _merge_fits(fit, updated, new_corpus, counts, ids)
    updated.record.encoding = dict(fit.record.encoding)  # its source and saved files
    history = {"seconds": time.perf_counter() - start_time, "update": how}
    if how == "alone" and fit.run.get("update") == "joint":
        history["update"] = "joint"  # the topics are still those of that update
    retained_corpus = updated.retained_corpus if how == "all" else None  # else it lacks documents
    updated = replace(updated, run=updated.run | history, retained_corpus=retained_corpus)
    return updated.with_notes(comparison=None)


def _drop_conflicting_row_numbers(fit: Fit, documents: Any) -> Any:
    """Reset an unnamed integer index that overlaps the fit's ids, so `join_ids` renumbers it."""
    if isinstance(documents, pd.Series | pd.DataFrame):
        index = documents.index
        is_row_numbers = index.name is None and index.dtype.kind == "i"
        if is_row_numbers and index.astype(str).isin(fit.labels("document").astype(str)).any():
            return documents.reset_index(drop=True)
    return documents


def _continue_fit(
    model: Admixture, fit: Fit, corpus: Corpus, initial_counts: InitialCounts, options: Options
) -> Fit:
    """Fit `corpus` from the old counts. If those are frozen, so are alpha and beta."""
    method, spec = METHODS[fit.method], None
    if method is BOOTSTRAP and not initial_counts.is_frozen:
        options = replace(options, **{name: fit.run[name] for name in BOOTSTRAP_OPTIONS})
    elif method is not BOOTSTRAP and not isinstance(method, VariationalMethod):
        method = GIBBS
    elif initial_counts.is_frozen:
        method = CVB0 if is_within_cvb0_budget(corpus.counts.nnz, model.k) else ONLINE
    if initial_counts.is_frozen:
        spec = ModelSpec(
            topics=model.k,
            topic_prior=DirichletTopics(float(fit.mean("beta"))),
            document_prior=DirichletPrior(fit.mean("alpha")),
        )
    return fit_model(model, corpus, method.name, options, spec=spec, initial_counts=initial_counts)


def _compute_topic_word_counts(fit: Fit) -> Floats:
    """Return the expected (topic, word) counts: phi * (topic_size + beta * V) - beta."""
    beta, sizes = fit.mean("beta"), fit.record["topic_size"].values
    counts = fit.mean("phi") * (sizes + beta * len(fit.vocab))[:, None] - beta
    return normalise_rows(np.maximum(counts.T, 1e-12)).T * fit.record["word_count"].values


def _align_old_corpus(fit: Fit, old: Any) -> tuple[Corpus, pd.Index]:
    """Return the fitted documents in the fit's order, if that is known, and their ids."""
    corpus, fitted_ids = fit.as_corpus(old), fit.labels("document")
    if len(corpus) != len(fitted_ids):
        raise InputError(f"The fit has {len(fitted_ids):,} documents, but old has {len(corpus):,}.")
    match = match_documents(fit, fit.in_vocabulary(corpus))
    if match.is_fitted_corpus and (match.stored_rows >= 0).all():
        return corpus.select(np.argsort(match.stored_rows)), fitted_ids
    # An update in format 1 left word totals that need not be those of the documents.
    is_unverifiable = "update" in fit.run and not has_all_fingerprints(fit)
    if not (match.is_fitted_corpus or is_unverifiable):
        raise InputError("old must hold the documents that were fitted, and its content differs.")
    return corpus, corpus.ids


def _infer_theta(fit: Fit, corpus: Corpus, seed: int) -> Floats:
    """Return the new documents' theta as the fit stores it: as counts, or as draws."""
    if is_compact(fit.stored["theta"]):
        return infer_document_counts(corpus.counts, fit.mean("phi"), fit.mean("alpha"))
    if fit.method == BOOTSTRAP.name:  # its proportions are for the fitted topics
        return _draw_theta_given_topics(fit, corpus, seed)
    tokens, rng, chains = corpus.tokens(), np.random.default_rng(seed), []
    ends, words = np.append(0, tokens["Last"]), tokens["Word"] - 1
    for phi, alpha in zip(fit.stored["phi"].values, fit.stored["alpha"].values, strict=True):
        phi = np.ascontiguousarray(phi.transpose(0, 2, 1), np.float32)  # (draw, word, topic)
        alpha = alpha.astype(float)
        zbar = kernels.documents.draw_token_shares(
            ends, words, phi, alpha, SWEEPS_PER_DRAW, rng.integers(2**31)
        )
        # theta ~ Dirichlet(length * zbar + alpha), as (draw, document, topic)
        concentrations = zbar * corpus.lengths[:, None] + alpha[:, None]
        theta = kernels.dirichlet.draw_rows(rng, concentrations.reshape(-1, alpha.shape[1]))
        chains.append(theta.reshape(concentrations.shape))
    return np.array(chains, fit.stored["theta"].dtype)


def _draw_theta_given_topics(fit: Fit, corpus: Corpus, seed: int) -> Floats:
    """Return (1, draw, document, topic) draws around `Fit.transform`, as a replicate makes them."""
    phi, alpha = fit.mean("phi"), fit.mean("alpha")
    shapes = infer_document_counts(corpus.counts, phi, alpha) + alpha
    theta, rng = normalise_rows(shapes), np.random.default_rng(seed)
    weights = TopicWeights(theta, 1 / shapes, float(alpha.min())), TopicWeights(phi.T)
    expected = compute_expected_counts(corpus.counts, *weights, 0)[0]
    draws = np.array([draw_proportions(rng, expected, alpha) for _ in fit.stored["draw"]])
    return scale_distributions(draws, theta)[None]


def _merge_fits(fit: Fit, new_fit: Fit, corpus: Corpus, counts: Floats, ids: np.ndarray) -> Fit:
    """Return `new_fit`, of `corpus`, with the proportions and (topic, word) `counts` of `fit`."""
    record = extend_identity_record(fit, new_fit.record, corpus)
    record["word_count"] = record["word_count"] + counts.sum(axis=0).round().astype(np.int64)
    record["stability"] = fit.record["stability"]
    if not is_compact(new_fit.stored["phi"]):  # a compact fit's topic sizes include `counts`
        record["topic_size"] = record["topic_size"] + counts.sum(axis=1)
    theta, run = new_fit.stored["theta"].values, new_fit.run
    if (
        fit.method == BOOTSTRAP.name
    ):  # the old documents keep their draws, and the new ones get some
        theta = _draw_theta_given_topics(new_fit, corpus, run["seed"])
        run = fit.run | {name: run[name] for name in ("passes", "settled")}
    stored = _append_theta(fit, new_fit.stored, theta, ids)
    return replace(new_fit, stored=stored, record=record, run=run)


def _append_theta(fit: Fit, stored: xr.Dataset, theta: Floats, ids: np.ndarray) -> xr.Dataset:
    """Return `stored` with the theta of `fit` followed by `theta`, for the documents `ids`."""
    old = fit.stored["theta"]
    variable = old.dims, np.concatenate([old.values, theta], axis=-2), old.attrs
    return stored.drop_dims("document").assign_coords(document=ids).assign(theta=variable)
