"""Each fitted document's log likelihood and replicated words, at every posterior draw."""

from math import prod

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from zoo.core.arrays import Floats, Ints, normalise_rows
from zoo.core.protocols import Record
from zoo.data.corpus import Corpus
from zoo.models._prior_particles import PARTICLE_COUNT, ParticleSampler, find_prior_quantities
from zoo.numerics.marginal_likelihood import DocumentBlock, sum_exponentials
from zoo.numerics.words import accumulate_topics, draw_words
from zoo.results.fit import Fit

BLOCK_SIZE = 2000  # documents that share particles, which bounds the memory
MAX_COUNT_CELLS = 25_000_000  # of the (chain, draw, document, word) replicated counts
DRAW_AXES = "chain", "draw"


def compute_pointwise_log_likelihood(fit: Fit, corpus: Corpus) -> Floats:
    """Return log p(words | length, parameters), with theta and the assignments marginalised.

    Parameters
    ----------
    fit : Fit
        Of a built-in model.
    corpus : Corpus
        The fitted documents, in the fit's order.

    Returns
    -------
    (chain, draw, document) array
    """
    draws = {
        name: fit.posterior[name].values for name in ("phi", "theta", *find_prior_quantities(fit))
    }
    log_likelihood = np.zeros(draws["theta"].shape[:3])
    if fit.model.is_single_topic:
        for index in np.ndindex(_get_draw_shape(fit)):
            log_phi, log_pi = (_compute_log(draws[name][index]) for name in ("phi", "pi"))
            log_likelihood[index] = sum_exponentials(corpus.counts @ log_phi.T + log_pi)
        return log_likelihood

    sampler, phi_draws, theta_draws = ParticleSampler(fit, corpus), draws.pop("phi"), draws["theta"]
    instances = corpus.instances if _has_instance_topics(fit) else None
    counts = corpus.counts if instances is None else instances.membership
    for period, rows in _list_blocks(fit, corpus):
        block = DocumentBlock(counts[rows])
        instance_counts = None if instances is None else instances.corpus.counts[block.outcomes]
        for index in np.ndindex(_get_draw_shape(fit)):
            phi = phi_draws[index][period] if phi_draws[index].ndim == 3 else phi_draws[index]
            if instance_counts is None:
                log_emissions = _compute_log(phi[:, block.outcomes])
            else:
                log_emissions = (instance_counts @ _compute_log(phi).T).T
            prior = {name: draws[name][index].astype(float) for name in sampler.quantity_names}
            log_likelihood[*index, rows] = block.estimate_log_likelihoods(
                log_emissions,
                sampler.draw_particles(prior, rows, period),
                _remove_underflow(theta_draws[index][rows]),
            )
    return log_likelihood


def draw_replicated_data(fit: Fit, corpus: Corpus) -> Record:
    """Return `summarise_counts` of a corpus replicated from each draw, with chain and draw axes.

    A document keeps its theta. It keeps its length, or its instances' lengths, except in GaP.
    """
    rng, shape = np.random.default_rng([fit.run["seed"], 5]), _get_draw_shape(fit)
    instances = corpus.instances if _has_instance_topics(fit) else None
    # A unit is a row of counts to draw: a document, or an instance.
    owners = np.arange(len(corpus)) if instances is None else instances.owners
    lengths = corpus.lengths if instances is None else instances.corpus.lengths
    membership = None if instances is None else instances.membership
    periods = fit.model.get_period_indices(fit, corpus)[owners]
    phi, theta = fit.posterior["phi"].values, fit.posterior["theta"].values
    replicated = {
        name: ((*DRAW_AXES, *axes), np.empty((*shape, *values.shape), values.dtype))
        for name, (axes, values) in summarise_counts(fit, corpus.counts).items()
    }
    for index in np.ndindex(shape):
        proportions = normalise_rows(theta[index].astype(float))[owners]
        if fit.model.is_single_topic or instances is not None:
            proportions = rng.multinomial(1, proportions).astype(float)
        if _has_random_lengths(fit):
            topic_counts = rng.poisson(fit.posterior["x"].values[index])
        else:
            topic_counts = rng.multinomial(lengths, proportions)
        counts = draw_words(rng, topic_counts, accumulate_topics(phi[index]), periods)
        counts = counts if membership is None else membership @ counts
        for name, (_, values) in summarise_counts(fit, counts).items():
            replicated[name][1][index] = values
    return dict(replicated)


def summarise_counts(fit: Fit, counts: sparse.csr_matrix) -> Record:
    """Return statistics of (document, word) `counts`, and the counts themselves if they are few."""
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    largest_counts = np.zeros(counts.shape[0], counts.dtype)
    np.maximum.at(largest_counts, rows, counts.data)
    variables: Record = {
        "distinct_word_count": (("document",), np.diff(counts.indptr)),
        "largest_word_count": (("document",), largest_counts),
    }
    if _has_random_lengths(fit):
        variables["length"] = ("document",), np.bincount(rows, counts.data, counts.shape[0])
    if prod(_get_draw_shape(fit)) * prod(counts.shape) <= MAX_COUNT_CELLS:
        variables["counts"] = ("document", "word"), counts.toarray()
    return {name: (axes, values.astype(np.int32)) for name, (axes, values) in variables.items()}


def estimate_log_likelihood_seconds(fit: Fit, corpus: Corpus) -> float:
    """Return the approximate processor time of `compute_pointwise_log_likelihood`."""
    topic_count, pair_count = fit.stored.sizes["topic"], corpus.counts.nnz
    if fit.model.is_single_topic:
        seconds = 5e-5 + topic_count * (1e-9 * pair_count + 1e-8 * len(corpus.vocab))
    else:
        block_seconds = 1e-7 * topic_count + 2e-9 * len(corpus.vocab)
        particle_seconds = 1e-10 * pair_count + 4e-9 * len(corpus)
        particle_seconds += len(_list_blocks(fit, corpus)) * block_seconds
        seconds = PARTICLE_COUNT * particle_seconds
    return float(prod(_get_draw_shape(fit)) * seconds)


def estimate_replication_seconds(fit: Fit, corpus: Corpus) -> float:
    """Return the approximate processor time of `draw_replicated_data`."""
    seconds = 2e-4 + 1e-7 * corpus.lengths.sum() + 1e-8 * fit.mean("phi").size
    return float(prod(_get_draw_shape(fit)) * seconds)


def find_likelihood_documents(fit: Fit, corpus: Corpus) -> NDArray[np.bool_]:
    """Return the mask of the documents whose words are in the posterior's likelihood."""
    return (corpus.lengths > 0) & (_get_prior_indices(fit, corpus) >= 0)


def _get_prior_indices(fit: Fit, corpus: Corpus) -> Ints:
    """Return each document's period, or its `prior_index` if the record has one."""
    if "prior_index" in fit.record:
        return np.asarray(fit.record["prior_index"].values)
    return fit.model.get_period_indices(fit, corpus)


def _list_blocks(fit: Fit, corpus: Corpus) -> list[tuple[int, Ints]]:
    """Return the prior's index and the rows of each block of `find_likelihood_documents`."""
    periods, has_words = _get_prior_indices(fit, corpus), find_likelihood_documents(fit, corpus)
    blocks: list[tuple[int, Ints]] = []
    for period in np.unique(periods[has_words]):
        rows = np.flatnonzero(has_words & (periods == period))
        blocks += [(period, part) for part in np.array_split(rows, -(-len(rows) // BLOCK_SIZE))]
    return blocks


def _get_draw_shape(fit: Fit) -> tuple[int, ...]:
    return tuple(fit.stored.sizes[axis] for axis in DRAW_AXES)


def _has_instance_topics(fit: Fit) -> bool:
    return hasattr(fit.model, "instances")


def _has_random_lengths(fit: Fit) -> bool:
    return {"x", "rate"} <= fit.stored.data_vars.keys()


def _remove_underflow(probabilities: Floats) -> Floats:
    """Return `probabilities` in double precision, with the smallest normal number for 0."""
    return probabilities.clip(np.finfo(probabilities.dtype).tiny).astype(float)


def _compute_log(probabilities: Floats) -> Floats:
    return np.log(_remove_underflow(probabilities))
