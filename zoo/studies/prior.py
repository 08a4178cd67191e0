"""Prior predictive checks: statistics of a corpus against corpora simulated from the prior."""

import numpy as np
import pandas as pd
from scipy import sparse

import simulate
from simulate._flags import resolve_arguments
from zoo import models
from zoo.core.arrays import Floats
from zoo.core.errors import as_input_error, require_integer
from zoo.data.corpus import Corpus
from zoo.evaluation.checks import STATISTICS, build_check_table, compute_document_statistics
from zoo.evaluation.recovery import corpus_of
from zoo.inference.fitting import plan_job
from zoo.inference.planning import Options
from zoo.inference.selection import select_fastest_method
from zoo.models._base import Model
from zoo.studies.hyperparameters import find_hyperparameter_shapes, simulate_from_hyperpriors
from zoo.studies.like import compute_simulator_sizes

DOCUMENT_SAMPLE_SIZE = 500  # unless the periods or topics need more
VOCABULARY_STATISTICS = (
    "share of the vocabulary that is used",
    "share of tokens in the commonest tenth of words",
)


def prior_checks(
    model: Model, corpus: Corpus, replicates: int = 100, seed: int = 1, level: float = 0.9
) -> pd.DataFrame:
    """Compare statistics of a corpus with those of corpora of its size from the model's prior.

    Parameters
    ----------
    model : Model
    corpus : Corpus
    replicates : int
        The number of simulated corpora.
    seed : int
    level : float
        The probability of the central interval over replicates.

    Returns
    -------
    DataFrame
        The columns of `predictive_checks`. `p` is near 0 or 1 for a misfit.
    """
    require_integer("replicates", replicates, 2, 100_000)
    plan_job(model, corpus, select_fastest_method(model).name, Options(seed=seed))  # validates
    rng = np.random.default_rng(seed)
    axes = {name: len(labels) for name, labels in model.axes(corpus).items()}
    sample_size = max(DOCUMENT_SAMPLE_SIZE, axes.get("time", 0), 20 * axes["topic"])
    counts = corpus.counts[rng.permutation(len(corpus))[:sample_size]]
    axes |= {"document": counts.shape[0], "word": len(corpus.vocab)}
    corpus_sizes = compute_simulator_sizes(model, axes, counts.sum())
    replicated = []
    with as_input_error():
        simulator = simulate.find_simulator(models.resolve_model_reference(type(model)))
        preset = "prior" if "prior" in getattr(simulator, "PRESETS", ()) else None
        sizes = resolve_arguments(simulator, preset, corpus_sizes)
        shapes = find_hyperparameter_shapes(model, simulator.simulate(seed, **sizes))
        shapes = {name: shape for name, shape in shapes.items() if not model.is_fixed(name)}
        for replicate_seed in rng.integers(2**31, size=replicates):
            sample = simulate_from_hyperpriors(simulator, int(replicate_seed), sizes, shapes)
            replicated.append(_compute_statistics(corpus_of(sample).counts))
    names = *STATISTICS[:2], *VOCABULARY_STATISTICS
    return build_check_table(names, _compute_statistics(counts), np.array(replicated), level)


def _compute_statistics(counts: sparse.csr_matrix) -> Floats:
    word_counts = np.sort(np.asarray(counts.sum(axis=0)).ravel())[::-1]
    top_decile_share = word_counts[: -(-len(word_counts) // 10)].sum() / max(word_counts.sum(), 1)
    return np.array(
        [*compute_document_statistics(counts), np.mean(word_counts > 0), top_decile_share]
    )
