"""The choice among the rankings of a topic's words."""

from zoo.core.arrays import Ints
from zoo.core.errors import InputError, require_in_range, require_integer
from zoo.results.frex import rank_by_frex
from zoo.results.relevance import compute_marginal_probabilities, rank_by_relevance
from zoo.results.stored_draws import StoredDraws


def require_word_ranking(rank_by: object) -> None:
    """Raise InputError unless `rank_by` names a ranking of `Fit.top_words`."""
    if rank_by not in ("probability", "frex"):
        raise InputError(f"rank_by must be 'probability' or 'frex', not {rank_by!r}.")


def rank_words(
    fit: StoredDraws, n: int, relevance: float, rank_by: str, exclusivity_weight: float
) -> list[Ints]:
    """Return the indices of each topic's top words. `Fit.top_words` documents the parameters."""
    require_integer("n", n)
    require_in_range("relevance", relevance, 0, 1)
    require_in_range("exclusivity_weight", exclusivity_weight, 0, 1)
    require_word_ranking(rank_by)
    phi = fit.topics.to_numpy()
    if rank_by == "frex":
        if relevance != 1:
            raise InputError(f"relevance={relevance} cannot be combined with rank_by='frex'.")
        return rank_by_frex(phi, fit.record["word_count"].values, n, exclusivity_weight)
    marginal = compute_marginal_probabilities(phi, fit.shares.to_numpy())
    return [rank_by_relevance(row, marginal, n, relevance) for row in phi]
