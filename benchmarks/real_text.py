"""Each model on real text against its peers: quality and seconds, on one core.

Perplexity is by document completion on a tenth of the documents, with the same tokens for
every tool. Our models run at their defaults, by their fastest method.
Set RAYON_NUM_THREADS=1 to limit topica to one core.
"""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import NMF
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score, r2_score, roc_auc_score
from sklearn.naive_bayes import MultinomialNB

import zoo
from benchmarks import shared
from benchmarks.peers import (
    build_token_lists,
    fit_tomotopy_lda,
    fit_topica,
    get_tomotopy_topics,
    tomotopy,
    topica,
    train_tomotopy,
)
from benchmarks.shared import (
    Row,
    compute_perplexity,
    select_frequent_words,
    split_documents,
    split_tokens,
    time_call,
    time_fit,
)
from zoo.components.document_priors import pachinko
from zoo.core.arrays import Floats, normalise_rows
from zoo.data import links
from zoo.data.corpus import Corpus
from zoo.numerics.fold_in import infer_document_counts

SEEDS = range(1, 6)


def average_over_seeds(case: Callable[[Path, int], list[Row]]) -> Callable[[Path], list[Row]]:
    """Wrap a seed-sensitive `case` to return its means and standard errors over `SEEDS`."""

    @wraps(case)
    def run_seeds(data_directory: Path) -> list[Row]:
        tools = pd.DataFrame([row for seed in SEEDS for row in case(data_directory, seed)]).groupby(
            "tool"
        )
        return tools.mean().join(tools.sem().add_suffix(" error")).reset_index().to_dict("records")

    return run_seeds


def evaluate_completion(model: Any, train: Corpus, test: Corpus, seed: int = 1) -> Row:
    """Fit `model`, and return its completion perplexity, with theta from its own `transform`."""
    fit, row = time_fit(model, train, seed=seed)
    observed, held_out = split_tokens(test.counts)
    theta = fit.transform(Corpus.from_counts(observed, test.vocab)).to_numpy()
    return row | {"perplexity": compute_perplexity(held_out, theta, fit.mean("phi"))}


def compute_lda_features(corpus: Corpus, k: int) -> tuple[Floats, float]:
    """Return the (document, topic) token shares under tomotopy's LDA, and its seconds."""
    phi, alpha, seconds = fit_tomotopy_lda(corpus.counts, k, 0.1, 0.05, learn_alpha=True)
    return normalise_rows(infer_document_counts(corpus.counts, phi, alpha) + 1e-9), seconds


def read_newsgroups(data_directory: Path, part: str) -> Corpus:
    """Return the "train" or "test" part of 20 Newsgroups."""
    directory = data_directory / "newsgroups20"
    files: dict[str, Any] = {
        "vocab": directory / "vocab.txt",
        "meta": directory / f"{part}_labels.csv",
    }
    return zoo.read(directory / f"{part}.ldac.gz", **files)


def read_ap(data_directory: Path) -> tuple[Corpus, Corpus]:
    """Return the training and test documents of AP."""
    return split_documents(zoo.read(data_directory / "ap" / "ap.dat.gz"))


def compare_nb(data_directory: Path) -> list[Row]:
    """Compare classification accuracy on 20 Newsgroups."""
    train, test = read_newsgroups(data_directory, "train"), read_newsgroups(data_directory, "test")
    truth = test.meta["label"].to_numpy()
    fit, row = time_fit(zoo.NB(label="label", beta=0.1), train)
    peer, seconds = time_call(
        lambda: MultinomialNB(alpha=0.1).fit(train.counts, train.meta["label"])
    )
    return [
        row | {"accuracy": np.mean(fit.predict(test)["label"].to_numpy() == truth)},
        {"tool": "MultinomialNB", "seconds": seconds, "accuracy": peer.score(test.counts, truth)},
    ]


@average_over_seeds
def compare_um(data_directory: Path, seed: int) -> list[Row]:
    """Compare the perplexity of mixtures of unigrams on AP."""
    train, test = read_ap(data_directory)
    tool, seconds, phi = fit_topica(peer := topica.GSDMM(20, seed=seed), train)
    observed, held_out = split_tokens(test.counts)
    score = compute_perplexity(held_out, peer.transform(build_token_lists(observed)), phi)
    peer_row = {"tool": tool, "seconds": seconds, "perplexity": score}
    return [evaluate_completion(zoo.UM(k=20), train, test, seed), peer_row]


@average_over_seeds
def compare_um_clusters(data_directory: Path, seed: int) -> list[Row]:
    """Compare clusters with the 20 Newsgroups labels, on the words of rank 201 to 5,200."""
    posts = select_frequent_words(read_newsgroups(data_directory, "train"), 5000, skip_count=200)
    posts = posts.select(posts.lengths > 0)
    fit, row = time_fit(zoo.UM(k=20), posts, seed=seed)
    tool, seconds, _ = fit_topica(peer := topica.GSDMM(20, seed=seed), posts)
    return [
        tool_row | {"NMI": normalized_mutual_info_score(posts.meta["label"], clusters)}
        for tool_row, clusters in (
            (row, fit.mean("theta").argmax(axis=1)),
            ({"tool": tool, "seconds": seconds}, peer.doc_cluster),
        )
    ]


def compare_pam(data_directory: Path) -> list[Row]:
    """Compare the perplexity of pachinko allocation on AP."""
    train, test = read_ap(data_directory)
    peer = tomotopy.PAModel(k1=3, k2=20, eta=0.05, seed=1)
    seconds = train_tomotopy(peer, train.counts)
    phi = get_tomotopy_topics(peer, 20, len(train.vocab))
    observed, held_out = split_tokens(test.counts)
    priors = np.asarray(peer.alpha, float), np.asarray(peer.subalpha, float)
    score = compute_perplexity(
        held_out, pachinko.infer_pachinko_proportions(observed, phi, *priors), phi
    )
    tool, topica_seconds, phi = fit_topica(
        topica.PA(3, 20, beta=0.05), train, keep_theta_draws=False
    )
    topica_score = shared.compute_completion_perplexity(test.counts, phi, np.full(20, 0.1))
    return [
        evaluate_completion(zoo.PAM(k=20, supertopics=3), train, test),
        {"tool": "tomotopy PAModel", "seconds": seconds, "perplexity": score},
        {"tool": tool, "seconds": topica_seconds, "perplexity": topica_score},
    ]


def compare_gap(data_directory: Path) -> list[Row]:
    """Compare GaP with NMF, whose topics have zeros and get the best smoothing for the test set."""
    train, test = read_ap(data_directory)
    peer = NMF(20, beta_loss="kullback-leibler", solver="mu", init="nndsvda", random_state=1)
    loadings, seconds = time_call(lambda: peer.fit_transform(train.counts.astype(float)))
    counts = peer.components_ * loadings.sum(axis=0)[:, None]
    score = min(
        shared.compute_completion_perplexity(
            test.counts, normalise_rows(counts + beta), np.full(20, 0.1)
        )
        for beta in (0.01, 0.03, 0.1, 0.3)
    )
    return [
        evaluate_completion(zoo.GaP(k=20), train, test),
        {"tool": "NMF, KL loss", "seconds": seconds, "perplexity": score},
    ]


@average_over_seeds
def compare_slda(data_directory: Path, seed: int) -> list[Row]:
    """Compare five-fold predictions of the rating, at K = 10. Seconds are for one fold."""
    directory = data_directory / "poliblog"
    corpus = zoo.read(directory / "poliblog.ldac", meta=directory / "meta.csv")
    y = corpus.meta["rating"].to_numpy() / 100
    fold = np.random.default_rng(0).permutation(len(y)) % 5
    predictions, seconds = np.empty((3, len(y))), np.zeros(3)
    for is_test in (fold == index for index in range(5)):
        train, test = corpus.select(~is_test), corpus.select(is_test)
        fit, row = time_fit(zoo.SLDA(k=10, response="rating"), train, seed=seed)
        predictions[0, is_test] = fit.predict(test)["mean"] / 100
        peer = tomotopy.SLDAModel(k=10, vars="l", eta=0.05, seed=seed)
        tomotopy_seconds = train_tomotopy(peer, train.counts, y=[[value] for value in y[~is_test]])
        documents = [peer.make_doc(tokens) for tokens in build_token_lists(test.counts)]
        peer.infer(documents, workers=1)
        predictions[1, is_test] = [peer.estimate(document)[0] for document in documents]
        tool, topica_seconds, _ = fit_topica(
            peer := topica.SupervisedLDA(10, seed=seed), train, y[~is_test]
        )
        predictions[2, is_test] = peer.predict(build_token_lists(test.counts))
        seconds += np.array([row["seconds"], tomotopy_seconds, topica_seconds]) / 5
    tools = row["tool"], "tomotopy SLDAModel", tool
    return [
        {"tool": tool, "seconds": s, "R2": r2_score(y, p), "accuracy": np.mean(np.sign(p) == y)}
        for tool, s, p in zip(tools, seconds, predictions, strict=True)
    ]


def compare_rtm(data_directory: Path) -> list[Row]:
    """Compare predictions of a held-out fifth of the links, and as many non-links, at K = 10."""
    corpus = zoo.read(data_directory / "cora" / "cora.ldac")
    link_codes = links.encode_pairs(pd.read_csv(data_directory / "cora" / "links.csv").to_numpy())
    rng = np.random.default_rng(0)
    nonlink_codes = rng.permutation(
        links.sample_non_links(link_codes, len(corpus), 5 * len(link_codes), rng)[0]
    )
    test_link_count = len(link_codes) // 5
    test_links, train_links = np.split(
        links.decode_pairs(rng.permutation(link_codes)), [test_link_count]
    )
    test_nonlinks, train_nonlinks = np.split(links.decode_pairs(nonlink_codes), [test_link_count])
    test, truth = (
        np.vstack([test_links, test_nonlinks]),
        np.arange(2 * test_link_count) < test_link_count,
    )
    fit, row = time_fit(zoo.RTM(k=10, links=train_links, unknown=test), corpus)
    shares, seconds = compute_lda_features(corpus, 10)
    train = np.vstack([train_links, train_nonlinks])
    peer = LogisticRegression(alpha=0.01, max_iter=1000)
    peer.fit(shares[train].prod(axis=1), np.arange(len(train)) < len(train_links))
    peer_auc = roc_auc_score(truth, peer.decision_function(shares[test].prod(axis=1)))
    tool, topica_seconds, _ = fit_topica(
        joint := topica.RTM(10), corpus, list(map(tuple, train_links))
    )
    probabilities = [joint.predict_link(*pair) for pair in test]
    return [
        row | {"AUC": roc_auc_score(truth, fit.link_probabilities(test)["probability"])},
        {"tool": "tomotopy LDA, then regression", "seconds": seconds, "AUC": peer_auc},
        {"tool": tool, "seconds": topica_seconds, "AUC": roc_auc_score(truth, probabilities)},
    ]


if __name__ == "__main__":
    cases: dict[str, Callable[[Path], list[Row]]] = {
        "nb": compare_nb,
        "um": compare_um,
        "um_labels": compare_um_clusters,
        "pam": compare_pam,
        "gap": compare_gap,
        "slda": compare_slda,
        "rtm": compare_rtm,
    }
    parser = shared.create_data_parser(__doc__)
    parser.add_argument("model", choices=cases)
    flags = parser.parse_args()
    shared.print_table(cases[flags.model](flags.data))
