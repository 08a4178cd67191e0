from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

import zoo
from simulate import rtm
from tests import oracle
from tests.corpora import DENSE, FISH, SPARSE, TREES
from zoo.data.links import decode_pairs, encode_pairs, sample_non_links
from zoo.evaluation.recovery import compare_with_truth
from zoo.io.lists import read_links


@pytest.mark.stan
@pytest.mark.parametrize("counts", [DENSE, SPARSE], ids=["dense", "sparse"])
def test_density_matches_enumerated_shares(counts):
    model = zoo.RTM(k=2, links=[(0, 2), (2, 0), (1, 3)], unknown=[(3, 0)])
    data = model.stan_data(zoo.Corpus.from_counts(counts))

    def compute_log_density(link_raw, **raw):
        theta, phi, total = oracle.transform_lda_parameters(data, **raw)
        intercept, *eta = data["link_start"] + data["link_start_factor"] @ link_raw
        total += stats.norm.logpdf(intercept, -5, 3) + stats.norm.logpdf(eta, 5, 10).sum()
        zbar = theta.copy()
        for doc in (0, 2, 3):
            shares, joint = oracle.enumerate_assignments(counts[doc], theta[doc], phi)
            zbar[doc] = joint @ shares / joint.sum()
        for pair in set(combinations(range(4), 2)) - {(0, 3)}:
            probability = expit(intercept + zbar[list(pair)].prod(axis=0) @ eta)
            total += stats.bernoulli.logpmf(pair in ((0, 2), (1, 3)), probability)
        return total + oracle.compute_word_log_likelihood(counts, theta, phi)

    oracle.assert_same_density(
        model, data, oracle.get_lda_shapes(data) | {"link_raw": 3}, compute_log_density
    )


@given(st.sets(st.integers(0, 27)), st.integers(1, 40))
def test_sampled_nonlinks_exclude_given_pairs(excluded, max_count):
    excluded = np.array(sorted(excluded), int)
    sampled, sampled_fraction = sample_non_links(excluded, 8, max_count, np.random.default_rng(0))
    assert len(set(sampled) - set(excluded)) == len(sampled) == min(max_count, 28 - len(excluded))
    assert sampled_fraction * (28 - len(excluded)) == pytest.approx(len(sampled))
    assert (decode_pairs(sampled) < 8).all()
    np.testing.assert_array_equal(encode_pairs(decode_pairs(sampled)), sampled)


@pytest.mark.stan
def test_intercept_is_recovered_with_subsampled_nonlinks():
    sample = rtm.simulate(1, docs=500, base_odds=0.002)
    corpus, model = zoo.Corpus.from_counts(sample.counts), zoo.RTM(**sample.settings)
    assert model.stan_data(corpus)["nonlink_sampling_rate"] < 0.1
    intercept = compare_with_truth(model.fit(corpus, "advi", verbose=False), sample.truth)[
        "intercept"
    ]
    assert intercept.mean == pytest.approx(intercept.truth, abs=0.4)


@pytest.mark.stan
def test_links_are_predicted_for_fitted_and_new_documents():
    ids = [f"{doc:03}" for doc in range(12)]
    links = [pair for half in (ids[:6], ids[6:]) for pair in combinations(half, 2)]
    corpus = zoo.Corpus.from_texts([TREES] * 6 + [FISH] * 6, ids=ids)
    fit = zoo.RTM(k=2, links=links, unknown=[ids[:2]]).fit(corpus, "advi", verbose=False)
    within, across = fit.link_probabilities([("000", "001"), ("000", "011")]).probability
    assert within > 0.8 and across < 0.2
    assert (fit.predict(["oak elm fir"]).loc[0] > 0.5).tolist() == [True] * 6 + [False] * 6


@pytest.mark.parametrize(
    ("links", "cause"),
    [
        ([(0, 1), (2, 9)], "Row 2 of links: column 'target' names document 9"),
        ([(None, 1)], "column 'source' is blank, beside document 1"),
        ([(2, 2)], "both document 2"),
        ([0, 1, 2], r"\(n, 2\)"),
        ([], "at least one link"),
    ],
)
def test_invalid_links_are_rejected(links, cause):
    with pytest.raises(zoo.InputError, match=cause):
        zoo.RTM(k=2, links=links).fit(zoo.Corpus.from_counts(DENSE))


def test_links_file_requires_a_header(tmp_path):
    path = tmp_path / "links.csv"
    path.write_text("Citations\nTarget;Source\n007;2\n")
    assert read_links(path) == [["2", "007"]]
    path.write_text("0,1\n2,3\n")
    with pytest.raises(zoo.InputError, match="header row"):
        read_links(path)
