"""sLDA's bootstrap with very large counts, and with responses in few clusters."""

import numpy as np
import pytest

import zoo
from simulate import lda
from zoo.core.errors import InputError
from zoo.inference.bootstrap.halves import draw_half_samples

SAMPLE = lda.simulate(1, k=3, docs=160, words=60, length=20)
CLUSTERS = np.arange(160) % 20


def build_sparse_response_spec(cluster_count):
    y = np.where(cluster_count > CLUSTERS, np.arange(160), np.nan)
    return zoo.SLDA(k=3, response="y").build_spec(
        zoo.Corpus.from_counts(SAMPLE.counts, meta={"y": y})
    )


@pytest.mark.parametrize("coefficient", [10, 14, 20])
def test_large_poisson_counts_give_stable_coefficients(coefficient):
    y = np.random.default_rng(0).poisson(np.exp(coefficient * SAMPLE.truth["theta"][:, 0]))
    corpus = zoo.Corpus.from_counts(SAMPLE.counts, meta={"y": y})
    model = zoo.SLDA(k=3, response="y", family="poisson")
    table = model.fit(corpus, "bootstrap", replicates=8, threads=1, verbose=False).summary("eta")
    np.testing.assert_allclose(np.sort(table["mean"]), [0, 0, coefficient], atol=coefficient / 8)
    assert (table["upper"] - table["lower"]).max() < coefficient / 4


def test_every_half_sample_has_half_of_the_clusters_with_responses():
    strata = build_sparse_response_spec(4).get_strata(len(CLUSTERS))
    masks = draw_half_samples(CLUSTERS, strata, 16, np.random.default_rng(0))
    assert (masks[:, :4].sum(axis=1) == 2).all()


def test_responses_in_fewer_than_four_clusters_are_rejected():
    build_sparse_response_spec(4).observations[0].check_clusters(CLUSTERS)
    with pytest.raises(InputError, match="column 'y' has them in 3"):
        build_sparse_response_spec(3).observations[0].check_clusters(CLUSTERS)
