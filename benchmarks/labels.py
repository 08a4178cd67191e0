"""The models of tags and labels on Reuters-21578 (ModApte split, 5,000 words), on one core.

`tags` gives each story one noise tag. The others take the stories of the ten largest classes.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import zoo
from benchmarks import shared
from benchmarks.shared import Row, time_fit
from zoo.core.arrays import Floats
from zoo.data.corpus import Corpus

LABELS_PER_CLASS, REPEAT_COUNT = 5, 5


def read_reuters(data_directory: Path) -> tuple[Corpus, Any]:
    """Return the Reuters corpus, and the mask of its training documents."""
    corpus = zoo.read(
        data_directory / "reuters21578" / "reuters21578.csv.gz", min_docs=5, max_words=5000
    )
    return corpus, (corpus.meta["split"] == "train").to_numpy()


def evaluate_tags(data_directory: Path, method: str) -> list[Row]:
    """Score how well Annotation separates true tags from noise tags."""
    (corpus, is_training), rows = read_reuters(data_directory), []
    for noise_tag_count in (10, 100):
        noise = np.random.default_rng(0).integers(noise_tag_count, size=len(corpus)).astype(str)
        noisy = replace(
            corpus, meta=corpus.meta.assign(tags=corpus.meta["topics"] + "|noise" + noise)
        )
        for relevance in (None, 1):
            model = zoo.Annotation(k=30, tags="tags", relevance=relevance)
            fit, row = time_fit(model, noisy.select(is_training), method)
            use_table, tag_table = fit.tag_scores(noisy.select(~is_training)), fit.tag_relevance()
            row |= {"noise tags": noise_tag_count, "background": relevance is None}
            for name, table, score in (
                ("uses", use_table, "relevant"),
                ("tags", tag_table, "mean"),
            ):
                is_true_tag = ~table["tag"].str.startswith("noise")
                row[f"AUC of {name}"] = roc_auc_score(is_true_tag, table[score].round(9))
            rows.append(row | {"tag perplexity": np.exp(-np.log(use_table["probability"]).mean())})
    return rows


def select_largest_classes(data_directory: Path) -> tuple[Corpus, Corpus, list[str], Any, Any]:
    """Return the training and test corpora, the class names, and both label matrices."""
    corpus, is_training = read_reuters(data_directory)
    y = corpus.labels("topics") > 0
    names = y[is_training].sum().nlargest(10).index.tolist()
    y = y[names].to_numpy()
    train_mask, test_mask = is_training & y.any(axis=1), ~is_training & y.any(axis=1)
    return corpus.select(train_mask), corpus.select(test_mask), names, y[train_mask], y[test_mask]


def compute_f1(truth: Any, predictions: Any) -> dict[str, float]:
    """Return the micro and macro F1 of (document, class) predictions."""
    return {
        f"{average} F1": f1_score(truth, predictions, average=average)
        for average in ("micro", "macro")
    }


def threshold_shares(shares: Floats) -> Any:
    """Return the mask of the classes with at least half of the largest share in their row."""
    return shares >= shares.max(axis=1, keepdims=True) / 2


def create_classifiers() -> dict[str, Any]:
    """Return scikit-learn's unfitted baselines, by name."""
    regression = OneVsRestClassifier(LogisticRegression(alpha=0.1, max_iter=1000))
    return {
        "naive Bayes": OneVsRestClassifier(MultinomialNB()),
        "logistic regression": make_pipeline(TfidfTransformer(sublinear_tf=True), regression),
    }


def evaluate_classification(data_directory: Path, method: str) -> list[Row]:
    """Score multi-label classification, with all training labels."""
    (train, test, names, y, truth), rows = select_largest_classes(data_directory), []
    for weight in (None, 1)[: 1 + (method == "em")]:
        fit, row = time_fit(zoo.DBA(labels="topics", classes=names, weight=weight), train, method)
        assert isinstance(fit.model, zoo.DBA)
        rows.append(row | {"weight": fit.model.weight} | compute_f1(truth, fit.predict(test) > 0.5))
    fit, row = time_fit(zoo.WSLDA(labels="topics", classes=names), train, method)
    rows.append(row | compute_f1(truth, threshold_shares(fit.transform(test).to_numpy())))
    for name, peer in create_classifiers().items():
        _, seconds = shared.time_call(partial(peer.fit, train.counts, y))
        rows.append(
            {"tool": name, "seconds": seconds} | compute_f1(truth, peer.predict(test.counts))
        )
    return rows


def evaluate_few_labels(data_directory: Path, method: str) -> list[Row]:
    """Score classification from `LABELS_PER_CLASS` labelled documents for each class.

    LDA's topics are matched to the classes on the same labelled documents.
    """
    (train, test, names, y, truth), rows = select_largest_classes(data_directory), []
    for seed in range(1, REPEAT_COUNT + 1):
        rng, is_labelled = np.random.default_rng(seed), np.zeros(len(train), bool)
        for members in y.T:
            is_labelled[rng.choice(np.flatnonzero(members), LABELS_PER_CLASS, replace=False)] = True
        partly_labelled = replace(
            train, meta=train.meta.assign(topics=train.meta["topics"].where(is_labelled))
        )
        fit = zoo.WSLDA(labels="topics", classes=names).fit(
            partly_labelled, method, seed=seed, verbose=False
        )
        lda = zoo.LDA(k=10).fit(train, "cvb0", seed=seed, starts=4, verbose=False)
        order = linear_sum_assignment(
            y[is_labelled].T @ lda.mean("theta")[is_labelled], maximize=True
        )[1]
        predictions = {"WS-LDA": fit.transform(test), "LDA, matched": lda.transform(test)[order]}
        for name, peer in create_classifiers().items():
            predictions[name] = peer.fit(train.counts[is_labelled], y[is_labelled]).predict_proba(
                test.counts
            )
        rows += [
            {"tool": name, "seed": seed} | compute_f1(truth, threshold_shares(np.asarray(shares)))
            for name, shares in predictions.items()
        ]
    return rows


if __name__ == "__main__":
    cases = {
        "tags": evaluate_tags,
        "classes": evaluate_classification,
        "few_labels": evaluate_few_labels,
    }
    parser = shared.create_data_parser(__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("--method", default="advi", choices=["advi", "em"])
    flags = parser.parse_args()
    shared.print_table(cases[flags.case](flags.data, flags.method))
