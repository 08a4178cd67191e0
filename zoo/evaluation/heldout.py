"""Document completion: proportions from half of a new document's tokens predict the other half."""

import warnings
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pandas.util import hash_array
from scipy import sparse

from zoo.core.arrays import Floats, Ints
from zoo.core.errors import InputError, ZooWarning, require_integer
from zoo.data.corpus import Corpus
from zoo.data.ids import describe_documents
from zoo.numerics.words import compute_log_likelihoods
from zoo.results.fit import Fit
from zoo.results.identity import find_duplicates


@dataclass(frozen=True)
class Perplexity:
    """A held-out score. Lower is better.

    Attributes
    ----------
    value : float
        exp(-log likelihood / tokens), over the held-out tokens.
    error : float
        Its standard error, with documents as the sampling units.
    documents : DataFrame
        Each document's `log_likelihood` and held-out `tokens`.
    """

    value: float
    error: float
    documents: pd.DataFrame = field(repr=False)

    def __float__(self) -> float:
        return self.value


def perplexity(fit: Fit, documents: Corpus | list[str], seed: int = 1) -> Perplexity:
    """Score held-out documents by document completion.

    Parameters
    ----------
    fit : Fit
    documents : Corpus or list of str
        Words outside the fit's vocabulary are ignored. Documents that were fitted give a warning.
    seed : int
        Selects the tokens that are held out.

    Returns
    -------
    Perplexity
    """
    corpus = fit.as_corpus(documents)
    if (is_duplicate := find_duplicates(fit, corpus)).any():
        names = describe_documents(corpus.ids[is_duplicate])
        warnings.warn(f"The fit has seen {names}, so this score is not held out.", ZooWarning, 2)
    return compute_perplexity(fit, corpus, seed)


def compute_perplexity(fit: Fit, documents: Corpus, seed: int) -> Perplexity:
    """Return `perplexity` without checking for fitted documents."""
    fit = fit.unmerged  # a merge does not change the model's predictions
    corpus = fit.in_vocabulary(documents)
    observed, held_out = split_tokens(corpus, seed)
    if not held_out.nnz:
        raise InputError(
            "The documents have too few tokens in the fit's vocabulary to hold any out."
        )
    theta = fit.model.fold_in(fit, corpus.with_counts(observed))
    phi, period = fit.topics_by_period, fit.model.get_period_indices(fit, corpus)
    log_likelihoods = np.zeros(len(corpus))
    for period_index in np.unique(period):
        rows = period == period_index
        log_likelihoods[rows] = compute_log_likelihoods(
            held_out[rows], theta[rows], phi[period_index]
        )
    tokens = np.asarray(held_out.sum(axis=1)).ravel()
    mean, error = average_per_token(log_likelihoods, tokens)
    table = pd.DataFrame({"log_likelihood": log_likelihoods, "tokens": tokens}, corpus.ids)
    return Perplexity(float(np.exp(-mean)), float(np.exp(-mean) * error), table)


def split_tokens(corpus: Corpus, seed: int) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    """Assign each token to the observed or the held-out half, with probability 1/2.

    The assignments are the bits of a hash of `seed`, the word and its document's words, so they
    depend on neither the batch nor the model. Each block of 64 tokens of a word is halved exactly.

    Returns
    -------
    observed, held_out : (document, word) CSR matrices
    """
    require_integer("seed", seed, 0, 2**32 - 1)
    counts = corpus.counts
    word_hashes = hash_array(np.array(corpus.vocab, object))[counts.indices]
    cumulative = np.append(np.uint64(0), np.cumsum(word_hashes * counts.data.astype(np.uint64)))
    document_hashes = hash_array(np.diff(cumulative[counts.indptr]) + np.uint64(seed))
    random_bits = hash_array(word_hashes ^ np.repeat(document_hashes, np.diff(counts.indptr)))
    block_counts, remainders = np.divmod(counts.data, 64)
    bit_masks = (1 << remainders.astype(np.uint64)) - 1
    observed = counts.copy()
    observed.data = 32 * block_counts + np.bitwise_count(random_bits & bit_masks)
    held_out = counts - observed
    observed.eliminate_zeros()
    return observed, held_out


def average_per_token(totals: Floats, token_counts: Ints) -> tuple[float, float]:
    """Return the ratio estimate sum(totals) / sum(token_counts), and its standard error.

    Both arguments are (document,) arrays. The error is NaN for fewer than two documents.
    """
    mean, document_count = totals.sum() / token_counts.sum(), np.count_nonzero(token_counts)
    if document_count < 2:
        return float(mean), np.nan
    variance = np.square(totals - mean * token_counts).sum() * document_count / (document_count - 1)
    return float(mean), float(np.sqrt(variance) / token_counts.sum())
