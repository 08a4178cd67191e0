import numpy as np
import pytest

import zoo
from examples import entities
from tests import oracle
from tests.corpora import DENSE, FISH, TREES

CORPUS = zoo.Corpus.from_counts(DENSE, meta={"y": ["a|b", "a", "", "b"]})


@pytest.mark.stan
def test_density_matches_label_factor_by_enumeration():
    model, y = (
        zoo.WSLDA(labels="y", weight=2.5, extra=1),
        [[1, 1, 0], [1, 0, 0], [0, 0, 0], [0, 1, 0]],
    )
    data = model.stan_data(CORPUS)

    def compute_log_density(**raw):
        theta, phi, total = oracle.transform_lda_parameters(data, **raw)
        for row, proportions, labels in zip(DENSE, theta, y, strict=True):
            shares, probabilities = oracle.enumerate_assignments(row, proportions, phi)
            total += np.log(probabilities @ np.exp(2.5 * shares @ labels))
        return total

    oracle.assert_same_density(model, data, oracle.get_lda_shapes(data), compute_log_density)


@pytest.mark.stan
def test_density_with_zero_weight_equals_lda():
    model = zoo.WSLDA(labels="y", weight=0)
    data = model.stan_data(CORPUS)

    def compute_lda_log_density(**raw):
        return oracle.compute_stan_log_density(zoo.LDA(), data, raw)["lp__"]

    oracle.assert_same_density(model, data, oracle.get_lda_shapes(data), compute_lda_log_density)


@pytest.mark.parametrize("labels", [("trees", "fish"), ("fish", "trees")])
def test_one_label_per_class_identifies_the_topics(labels):
    meta = {"y": [labels[0], *[None] * 10, labels[1]]}
    corpus = zoo.Corpus.from_texts([TREES] * 6 + [FISH] * 6, meta)
    fit = zoo.WSLDA(labels="y").fit(corpus, "em", verbose=False)
    assert fit.predict(["elm fir", "eel"])["label"].tolist() == list(labels)
    assert fit.proportions.idxmax(axis=1).tolist() == np.repeat(labels, 6).tolist()


def test_entity_example_recognises_non_seed_entities():
    recognise = entities.Recogniser(entities.simulate_query_log(), entities.SEEDS)
    assert recognise("harry potter cheats") == ("harry potter", "game")
    assert recognise("watch harry potter online") == ("harry potter", "film")
    assert recognise("war and peace review") == ("war and peace", "book")
    assert recognise("weather today") is None


@pytest.mark.parametrize(
    ("column", "classes", "message"),
    [
        ([""] * 4, None, "gives no document a label"),
        (["a", "b", "a", ""], {"a", "c"}, "No document has the label 'c'"),
        (["a", "b", "a", ""], "a,A", "lists the label 'a' twice"),
    ],
)
def test_invalid_labels_are_rejected(column, classes, message):
    with pytest.raises(zoo.InputError, match=message):
        zoo.WSLDA(labels="y", classes=classes).fit(
            zoo.Corpus.from_counts(DENSE, meta={"y": column})
        )
