"""Find the named entity in a search query, and its class, from a few seeds (Guo et al. 2009).

Run it with `python -m examples.entities`. An entity is a document, and its words are the
contexts in which it is searched for, such as "# lyrics". The log of queries is synthetic.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

import zoo

CONTEXTS = {
    "book": ["# novel", "# author", "read # online", "# paperback", "# review"],
    "game": ["# walkthrough", "# cheats", "play # free", "# release date", "# review"],
    "film": ["# trailer", "# cast", "watch # online", "# release date", "# review"],
}
ENTITIES = {
    "jane eyre": "book",
    "moby dick": "book",
    "war and peace": "book",
    "tetris": "game",
    "halo": "game",
    "super mario": "game",
    "casablanca": "film",
    "toy story": "film",
    "star wars": "film|game",
    "harry potter": "book|film|game",
    "little women": "book|film",
}
SEEDS = {name: ENTITIES[name] for name in ("jane eyre", "tetris", "casablanca", "little women")}


def simulate_query_log(query_count: int = 3000) -> list[str]:
    """Return `query_count` synthetic queries, each an entity in a context of one of its classes."""
    rng = np.random.default_rng(1)
    return [
        rng.choice(CONTEXTS[rng.choice(ENTITIES[name].split("|"))]).replace("#", name)
        for name in rng.choice(list(ENTITIES), query_count)
    ]


def iterate_segmentations(query: str) -> Iterator[tuple[str, str]]:
    """Yield every (entity, context) segmentation of `query`."""
    words = query.split()
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1):
            yield " ".join(words[start:end]), " ".join([*words[:start], "#", *words[end:]])


class Recogniser:
    """Named-entity recognition by weakly supervised LDA.

    Parameters
    ----------
    log : list of str
        The training queries.
    seeds : dict
        The classes of a few entities, separated by "|".
    """

    def __init__(self, log: list[str], seeds: dict[str, str]) -> None:
        # Any phrase that occurs in one of the seeds' contexts is a candidate entity.
        segmentations = [
            segmentation for query in log for segmentation in iterate_segmentations(query)
        ]
        contexts = {context for name, context in segmentations if name in seeds}
        documents = defaultdict(list)
        for name, context in segmentations:
            if context in contexts:
                documents[name].append(context)
        meta = {"class": [seeds.get(name, "") for name in documents]}
        corpus = zoo.Corpus.from_tokens(documents.values(), meta, list(documents))
        fit = zoo.WSLDA(labels="class").fit(corpus, "em", verbose=False)
        self.contexts = fit.topics  # p(context | class)
        self.entities = fit.proportions.mul(corpus.lengths, axis=0)  # p(entity, class), unscaled

    def __call__(self, query: str) -> tuple[str, str] | None:
        """Return the most probable (entity, class), or None if no segmentation is known."""
        scores = {
            (name, entity_class): score
            for name, context in iterate_segmentations(query)
            if name in self.entities.index and context in self.contexts
            for entity_class, score in (self.entities.loc[name] * self.contexts[context]).items()
        }
        return max(scores, key=scores.__getitem__, default=None)


if __name__ == "__main__":
    recognise = Recogniser(simulate_query_log(), SEEDS)
    for query in ("harry potter cheats", "harry potter trailer", "moby dick review", "halo review"):
        print(f"{query:24}{recognise(query)}")
