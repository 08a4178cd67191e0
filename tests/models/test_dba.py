from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import simulate.dba
import zoo
from tests import oracle
from tests.corpora import BIRDS, FISH, TREES
from zoo.evaluation.recovery import corpus_of
from zoo.numerics.kernels.instances import compute_label_probabilities

DOCUMENT_INDICES = np.array([0, 0, 0, 1, 2, 2, 3, 3, 3, 4, 4])
LABELS = np.array(["a|c", "b", "", "none", "a|b"])
Y = [[1, 0, 1], [0, 1, 0], None, [0, 0, 0], [1, 1, 0]]
COUNTS = np.random.default_rng(0).multinomial(3, [0.25] * 4, len(DOCUMENT_INDICES))


def enumerate_instance_classes(probabilities):
    """Return each assignment's zbar and probability, given (instance, class) probabilities."""
    assignments = np.array(list(product(range(probabilities.shape[1]), repeat=len(probabilities))))
    return np.eye(probabilities.shape[1])[assignments].mean(axis=1), probabilities[
        range(len(probabilities)), assignments
    ].prod(axis=1)


@pytest.mark.stan
@pytest.mark.parametrize("max_exact_instances", [3, 2, 0])
def test_density_matches_enumeration_or_its_moments(max_exact_instances, monkeypatch):
    monkeypatch.setattr(
        "zoo.components.observations.instance_labels.MAX_EXACT_INSTANCES", max_exact_instances
    )
    corpus = zoo.Corpus.from_counts(
        COUNTS, meta={"d": DOCUMENT_INDICES, "y": LABELS[DOCUMENT_INDICES]}
    ).grouped("d")
    model = zoo.DBA(labels="y", weight=2)
    data = model.stan_data(corpus)

    def compute_log_density(label_raw, **raw):
        theta, phi, total = oracle.transform_lda_parameters(data, **raw)
        intercept, log_slope = data["label_start"] + np.einsum(
            "kij,jk->ik", data["label_start_factor"], label_raw
        )
        total += (
            stats.norm.logpdf(intercept, -3) + stats.norm.logpdf(log_slope, np.log(10), 0.5)
        ).sum()
        for d, y in enumerate(Y):
            shares, joint = enumerate_instance_classes(
                theta[d] * np.exp(COUNTS[d == DOCUMENT_INDICES] @ np.log(phi.T))
            )
            logits = intercept + np.exp(log_slope) * shares
            if (d == DOCUMENT_INDICES).sum() > max_exact_instances:
                mean = np.average(logits, 0, joint)
                logits[:] = mean / np.sqrt(
                    1 + np.pi / 8 * np.average((logits - mean) ** 2, 0, joint)
                )
            total += np.log(joint.sum())
            if y is not None:
                probabilities = stats.bernoulli.pmf(y, expit(logits)).prod(axis=1)
                total += 2 * np.log(np.average(probabilities, weights=joint))
        return total

    oracle.assert_same_density(
        model, data, oracle.get_lda_shapes(data) | {"label_raw": (2, 3)}, compute_log_density
    )


def test_predicted_labels_match_enumeration():
    probabilities = np.random.default_rng(0).dirichlet([1, 1, 1], 5)
    label = np.array([[-3.0, -1, 0], [9, 4, 2]])
    shares, joint = enumerate_instance_classes(probabilities)
    expected = joint @ expit(label[0] + label[1] * shares)
    np.testing.assert_allclose(
        compute_label_probabilities(np.array([0, 5]), probabilities, label)[0], expected
    )


def test_instances_are_classified_when_every_document_has_two_labels():
    class_texts = {"trees": TREES.title(), "fish": FISH.title(), "birds": BIRDS.title()}
    pairs = [("trees", "fish"), ("fish", "birds"), ("birds", "trees")] * 5
    corpus = zoo.Corpus.from_texts(
        [f"{class_texts[a]}. {class_texts[b]}." for a, b in pairs], {"y": pairs}
    )
    fit = zoo.DBA(labels="y").fit(corpus, "em", verbose=False)
    new_texts = ["Elm and oak. The end! Cod or eel?", "Owl, jay."]
    table = fit.classify_instances(new_texts)
    assert table["text"].tolist() == ["Elm and oak.", "The end!", "Cod or eel?", "Owl, jay."]
    assert table["label"][[0, 2, 3]].tolist() == ["trees", "fish", "birds"]
    assert table["probability"][1] < 0.6
    assert (fit.predict(new_texts) > 0.5).to_dict("list") == {
        "birds": [False, True],
        "fish": [True, False],
        "trees": [True, False],
    }


def test_counts_without_instances_are_rejected():
    with pytest.raises(zoo.InputError, match="--group"):
        zoo.DBA(labels="y").fit(
            zoo.Corpus.from_counts(COUNTS, meta={"y": LABELS[DOCUMENT_INDICES]}), "em"
        )


def test_default_weight_exceeds_one_only_if_words_dominate_labels():
    sample = simulate.dba.simulate(1)
    assert zoo.DBA(labels="labels").fit(corpus_of(sample), "em", verbose=False).model.weight == 1
    # 60 words depend on a latent subject that is independent of y, and two words on y.
    rng = np.random.default_rng(0)
    subject, y = rng.integers(2, size=(2, 200))
    counts = np.hstack([np.eye(2)[subject].repeat(30, axis=1), np.eye(2)[y]])
    corpus = zoo.Corpus.from_counts(counts, meta={"d": range(200), "y": y}).grouped("d")
    fit = zoo.DBA(labels="y").fit(corpus, "em", verbose=False)
    assert fit.model.weight > 1 and "that weighted fit only" in fit.diagnostics.verdict
    assert np.mean((fit.predict(corpus)["1"] > 0.5) == y) > 0.95


def test_labels_that_differ_within_a_document_are_rejected():
    corpus = zoo.Corpus.from_counts(COUNTS, meta={"d": DOCUMENT_INDICES, "y": np.arange(11) % 2})
    with pytest.raises(zoo.InputError, match="one value for all the rows"):
        zoo.DBA(labels="y").fit(corpus.grouped("d"), "em")
