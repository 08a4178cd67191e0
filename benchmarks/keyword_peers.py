"""LDA with 11 keyword topics of K = 20 on poliblog5k, against topica and tomotopy.

One core, and CPU seconds. The peers run at their defaults, with the same words as keywords. Every
tool's topics get one scorer: document completion with alpha 0.1, and NPMI. `kept` counts the named
topics in which their keywords are more probable than in any other topic.
Set RAYON_NUM_THREADS=1 to limit topica to one core.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import zoo
from benchmarks import peers, shared
from benchmarks.structured_peers import BLOG_K, read_blogs, score_topics
from zoo.core.arrays import Floats
from zoo.data.corpus import Corpus

KEYWORDS = {  # spelt as the corpus's stems
    "economy": "tax*, job*, economi, wage, unemploy*",
    "iraq": "iraq*, troop, surg, baghdad",
    "afghanistan": "afghan*, taliban, pakistan*",
    "energy": "oil, energi, drill, gas",
    "health": "health*, insur, medic*, doctor",
    "courts": "court, judg, suprem, constitut",
    "religion": "church, christian, god, religi*",
    "immigration": "immigr*, border, illeg",
    "education": "school, student, educ, teacher",
    "israel": "israel*, hama, palestinian",
    "climate": "climat, warm, emiss",
}
# The last three are topica's KeyATM with weights="none" and at its default, and its SeededLDA.
TOOLS = "em", "bootstrap", "tomotopy", "keyatm-unweighted", "keyatm", "seeded"
TOMOTOPY_KEYWORD_PRIOR = 1.0  # pseudo-counts of a keyword in its topic, against 0.01 elsewhere


def fit_tomotopy(train: Corpus, keywords: dict[str, list[str]]) -> Floats:
    """Return phi of tomotopy's LDA, with a word prior for each keyword."""
    peer = peers.tomotopy.LDAModel(k=BLOG_K, seed=1)
    for topic, words in enumerate(keywords.values()):
        for word in words:
            is_own_topic = np.arange(BLOG_K) == topic
            peer.set_word_prior(word, np.where(is_own_topic, TOMOTOPY_KEYWORD_PRIOR, peer.eta))
    peers.train_tomotopy(peer, train.counts)
    return peers.get_tomotopy_topics(peer, BLOG_K, len(train.vocab))


def fit_topica(peer: Any, train: Corpus, **options: Any) -> Floats:
    """Return phi of a topica model."""
    return peers.fit_topica(peer, train, keep_theta_draws=False, **options)[2]


if __name__ == "__main__":
    parser = shared.create_data_parser(__doc__)
    parser.add_argument("--documents", type=int, default=1000, help="of the 4,500 for training")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS[:4])
    flags = parser.parse_args()
    train, test = read_blogs(flags.data)
    train = train.select(np.random.default_rng(0).permutation(len(train))[: flags.documents])
    vocab = np.array(train.vocab)[train.word_counts > 0].tolist()
    train, test = train.in_vocabulary(vocab), test.in_vocabulary(vocab)
    model = zoo.LDA(k=BLOG_K, keywords=KEYWORDS)
    mask = model.build_topic_prior(train).keyword_mask
    assert mask is not None
    keywords = {
        name: np.flatnonzero(row).astype(str).tolist()
        for name, row in zip(KEYWORDS, mask, strict=True)
    }
    fit_ours = partial(model.fit, train, threads=1, verbose=False)
    fit_ours("em", iterations=16)  # loads Numba's cache
    create_keyatm = partial(peers.topica.KeyATM, keywords, num_topics=BLOG_K)
    tools: dict[str, Callable[[], Floats]] = {
        "em": lambda: fit_ours("em").mean("phi"),
        "bootstrap": lambda: fit_ours("bootstrap").mean("phi"),
        "tomotopy": lambda: fit_tomotopy(train, keywords),
        "keyatm": lambda: fit_topica(create_keyatm(), train),
        "keyatm-unweighted": lambda: fit_topica(create_keyatm(), train, weights="none"),
        "seeded": lambda: fit_topica(
            peers.topica.SeededLDA(keywords, residual=BLOG_K - len(keywords)), train
        ),
    }
    for name in flags.tools:
        start_time = time.process_time()
        phi = tools[name]()
        row = {"tool": name, "seconds": time.process_time() - start_time}
        kept_count = ((mask @ phi.T).argmax(axis=1) == np.arange(len(mask))).sum()
        shared.print_table([row | score_topics(phi, train, test) | {"kept": kept_count}])
