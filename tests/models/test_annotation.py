import numpy as np
import pytest
from scipy.special import expit, logit

import simulate.annotation
import zoo
from tests import oracle
from tests.corpora import DENSE, FISH, SPARSE, TREES
from zoo.evaluation.recovery import corpus_of


@pytest.mark.stan
@pytest.mark.parametrize(("counts", "fixed_relevance"), [(DENSE, None), (SPARSE, 1)])
def test_density_matches_enumeration_with_one_tag_per_document(counts, fixed_relevance):
    model, tags = (
        zoo.Annotation(k=2, tags="y", gamma=0.3, relevance=fixed_relevance),
        [1, 0, None, 2],
    )
    data = model.stan_data(zoo.Corpus.from_counts(counts, meta={"y": ["b", "a", "", "c"]}))

    def compute_log_density(relevance_raw, sources_raw, **raw):
        theta, phi, total = oracle.transform_lda_parameters(data, **raw)
        tag_distributions, sources_density = oracle.transform_dirichlet_rows(
            data, "sources", sources_raw, 0.3
        )
        centre, scale = data["relevance_start"], data["relevance_start_sd"]
        relevance = fixed_relevance or expit(logit(centre) + scale * relevance_raw[0])
        total += sources_density + (0 if fixed_relevance else np.log(relevance * (1 - relevance)))
        for row, proportions, tag in zip(counts, theta, tags, strict=True):
            shares, probabilities = oracle.enumerate_assignments(row, proportions, phi)
            tag_probabilities = (
                relevance * (shares if row.any() else proportions[None]) @ tag_distributions[:2]
            )
            tag_probabilities += (1 - relevance) * tag_distributions[2]
            total += np.log(
                probabilities.sum() if tag is None else probabilities @ tag_probabilities[:, tag]
            )
        return total

    shapes = oracle.get_lda_shapes(data) | {
        "relevance_raw": int(not fixed_relevance),
        "sources_raw": (3, 3),
    }
    oracle.assert_same_density(model, data, shapes, compute_log_density)


def test_background_tags_have_lowest_relevance_and_are_not_predicted():
    sample = simulate.annotation.simulate(4)
    corpus, background_tags = corpus_of(sample), {"tag20", "tag21", "tag22", "tag23"}
    fit = zoo.Annotation(**sample.settings).fit(corpus, "em", verbose=False)
    assert set(fit.tag_relevance().nsmallest(4, "mean")["tag"]) == background_tags
    scores = fit.tag_scores(corpus)
    assert len(scores) == 4 * len(corpus)
    relevant = scores.groupby(scores["tag"].isin(background_tags))["relevant"].mean()
    assert relevant[True] < 0.35 and relevant[False] > 0.9
    assert not fit.predict(corpus, n=2)["tag"].isin(background_tags).any()


def test_predict_returns_topic_tags_and_fixed_relevance_gives_corr_lda():
    meta = {"y": ["wood; read later"] * 6 + [["sea", "Read later"]] * 6}
    corpus = zoo.Corpus.from_texts([TREES] * 6 + [FISH] * 6, meta)
    fit = zoo.Annotation(k=2, tags="y").fit(corpus, "em", verbose=False)
    assert fit.predict(["elm oak", "cod eel"], n=1)["tag"].tolist() == ["wood", "sea"]
    assert fit.tag_relevance().set_index("tag")["mean"].idxmin() == "Read later"
    corr_lda = zoo.Annotation(k=2, tags="y", relevance=1).fit(corpus, "em", verbose=False)
    np.testing.assert_allclose(corr_lda.tag_relevance()["mean"], 1)


@pytest.mark.parametrize(("relevance", "expected_gamma"), [(0.75, 0.1), (None, 0.7)])
def test_the_simulator_reports_the_gamma_that_it_draws_with(relevance, expected_gamma):
    assert simulate.annotation.simulate(relevance=relevance).priors["gamma"] == expected_gamma
