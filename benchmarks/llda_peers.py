"""Labeled LDA on Reuters-21578 (ModApte split, 5,000 words, all labels), beside its peers.

One core: set RAYON_NUM_THREADS=1. Every tool's topics get one scorer, which does not read the test
labels: a test story's proportions have a Dirichlet prior whose concentrations are the labels'
relative frequencies. A story is given the labels with at least half of its largest share.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import zoo
from benchmarks import peers, shared
from benchmarks.labels import compute_f1, create_classifiers, read_reuters, threshold_shares
from benchmarks.peers import tomotopy, topica
from zoo.core.arrays import Floats
from zoo.data.corpus import Corpus
from zoo.models.llda import BACKGROUND_NAME
from zoo.numerics.fold_in import infer_document_counts

TOMOTOPY_SWEEPS = 200
TOPICA_ITERATIONS = {"sparse": 1000, "cvb0": 40}  # its default, and about as many as ours


def fit_tools(train: Corpus) -> Iterator[tuple[str, float, pd.DataFrame]]:
    """Yield each tool's name, its seconds, and its topics, indexed by label."""
    for background in (True, False):
        fit, row = shared.time_fit(zoo.LLDA(labels="topics", background=background), train)
        yield f"{row['tool']}, {background=}", row["seconds"], fit.topics
    labels = train.meta["topics"].str.split("|").tolist()
    for peer in (tomotopy.PLDAModel(latent_topics=1, seed=1), tomotopy.LLDAModel(seed=1)):
        peers.add_tomotopy_documents(peer, train.counts, labels=labels)
        _, seconds = shared.time_call(partial(peer.train, TOMOTOPY_SWEEPS, workers=1))
        phi = peers.get_tomotopy_topics(peer, peer.k, len(train.vocab))
        names = [*peer.topic_label_dict, BACKGROUND_NAME][: peer.k]
        yield f"tomotopy {type(peer).__name__}", seconds, pd.DataFrame(phi, names)
    for sampler, iterations in TOPICA_ITERATIONS.items():
        peer = topica.LabeledLDA(sampler=sampler)
        name, seconds, phi = peers.fit_topica(
            peer, train, labels, keep_theta_draws=False, iters=iterations
        )
        yield f"{name}, {sampler}", seconds, pd.DataFrame(phi, peer.labels)


def score_labels(scores: Floats, truth: pd.DataFrame) -> dict[str, float]:
    """Return precision at 1, and F1 over the labels that have a test story."""
    has_label, is_tested = truth.to_numpy(), truth.any().to_numpy()
    precision = has_label[np.arange(len(truth)), scores.argmax(axis=1)].mean()
    predictions = threshold_shares(scores)[:, is_tested]
    return {"precision at 1": precision} | compute_f1(has_label[:, is_tested], predictions)


if __name__ == "__main__":
    corpus, is_training = read_reuters(shared.create_data_parser(__doc__).parse_args().data)
    is_training = is_training[corpus.lengths > 0]
    corpus = corpus.select(corpus.lengths > 0)
    train, test = corpus.select(is_training), corpus.select(~is_training)
    y, rows = train.labels("topics") > 0, []
    truth = (test.labels("topics") > 0).reindex(columns=y.columns, fill_value=False)
    for tool, seconds, topics in fit_tools(train):
        phi, alpha = topics.to_numpy(), y.mean().reindex(topics.index, fill_value=1).to_numpy()
        counts = infer_document_counts(test.counts, phi, alpha) + alpha
        rows.append(
            {"tool": tool, "seconds": seconds}
            | {"perplexity": shared.compute_completion_perplexity(test.counts, phi, alpha)}
            | score_labels(counts[:, topics.index.get_indexer(y.columns)], truth)
        )
    classifier = create_classifiers()["logistic regression"]
    _, seconds = shared.time_call(partial(classifier.fit, train.counts, y))
    scores = score_labels(classifier.predict_proba(test.counts), truth)
    shared.print_table([*rows, {"tool": "logistic regression", "seconds": seconds} | scores])
