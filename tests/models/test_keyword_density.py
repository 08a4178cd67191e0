"""stan/lda_keywords.stan against an oracle, and its posterior against an exact one."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import betaln, comb, gammaln, softmax

import zoo
from tests import oracle
from tests.corpora import DENSE, SPARSE
from zoo.components.topic_priors.keywords import build_empty_keyword_data

KEYWORDS = {"first": ["0", "2"], "second": ["0", "1", "2"], "third": ["1"]}


def split_topic(point, words, start):
    """Map phi and a topic's keyword_raw to keyword_weight, keyword_phi and regular_phi."""
    regular, u = point[: -len(words)].copy(), start + point[-len(words) :]
    keyword = regular[words] / (1 + np.exp(-u - u**3))
    regular[words] /= 1 + np.exp(u + u**3)
    return keyword.sum(), keyword / keyword.sum(), regular / regular.sum()


def compute_keyword_log_prior(data, phi, beta, keyword_raw):
    """Return the log prior of phi and `keyword_raw`, minus that of phi under Dirichlet(beta)."""
    log_density, concentration = 0, np.full(phi.shape[1], beta)
    for topic, row in enumerate(phi[: data["J"]]):
        is_member = data["KeywordTopic"] == topic + 1
        arguments = data["KeywordWord"][is_member] - 1, data["keyword_start"][is_member]
        point = np.append(row, keyword_raw[is_member])
        weight, keyword, regular = split_topic(point, *arguments)
        log_density += stats.beta.logpdf(weight, 1, 1)
        log_density += stats.dirichlet.logpdf(keyword, np.full(len(keyword), 0.1))
        log_density += stats.dirichlet.logpdf(regular, concentration)
        log_density -= stats.dirichlet.logpdf(row, concentration)
        # Complex-step derivatives, because a finite step would exceed the smallest probabilities.
        # Each simplex omits its largest element, which is 1 minus the others.
        steps = np.delete(np.eye(len(point)), row.argmax(), axis=0)
        steps[: len(row) - 1, row.argmax()] = -1
        shifted = np.array([np.hstack(split_topic(point + 1e-60j * h, *arguments)) for h in steps])
        omitted = 1 + keyword.argmax(), 1 + len(keyword) + regular.argmax()
        jacobian = np.delete(1e60 * shifted.imag, omitted, axis=1)
        log_density += np.linalg.slogdet(jacobian)[1]
    return log_density


def assert_keyword_density(model, data, counts):
    def compute_log_density(keyword_raw, **raw):
        theta, phi, prior = oracle.transform_lda_parameters(data, **raw)
        beta = oracle.transform_positive(data, "beta", raw["beta_raw"], 0.1)[0]
        prior += compute_keyword_log_prior(data, phi, beta, keyword_raw)
        return prior + oracle.compute_word_log_likelihood(counts, theta, phi)

    shapes = oracle.get_lda_shapes(data) | {"keyword_raw": data["M"]}
    oracle.assert_same_density(model, data, shapes, compute_log_density)


@pytest.mark.stan
@pytest.mark.parametrize(("k", "priors"), [(3, {"alpha": 0.8, "beta": 0.6}), (4, {})])
def test_density_matches_the_generative_model(k, priors):
    model = zoo.LDA(k=k, keywords=KEYWORDS, **priors)
    data = model.stan_data(zoo.Corpus.from_counts(DENSE))
    data["keyword_start"] /= 4  # the oracle's determinant is imprecise for extreme fractions
    assert_keyword_density(model, data, DENSE)


@pytest.mark.stan
def test_density_without_keyword_topics_is_that_of_lda():
    data = zoo.LDA(k=3).stan_data(zoo.Corpus.from_counts(SPARSE)) | build_empty_keyword_data()
    assert_keyword_density(zoo.LDA(k=3, keywords=KEYWORDS), data, SPARSE)


def compute_exact_topic(counts, words, beta):
    """Return one topic's posterior mean, summed over the tokens' mixture components."""
    log_weights, means = [], []
    for split in product(*(range(count + 1) for count in counts[words])):
        keyword_counts = np.zeros(len(counts))
        keyword_counts[words] = split
        keyword, regular = np.add(split, 0.1), counts - keyword_counts + beta
        totals = sum(split) + 1, counts.sum() - sum(split) + 1
        log_weights.append(
            np.log(comb(counts[words], split)).sum()
            + betaln(*totals)
            + sum(gammaln(shapes).sum() - gammaln(shapes.sum()) for shapes in (keyword, regular))
        )
        mean = totals[1] * regular / regular.sum()
        mean[words] += totals[0] * keyword / keyword.sum()
        means.append(mean / sum(totals))
    return softmax(log_weights) @ np.array(means)


@pytest.mark.parametrize(
    ("method", "tolerance"), [pytest.param("nuts", 0.005, marks=pytest.mark.stan), ("em", 0.02)]
)
def test_one_topic_has_its_exact_posterior_mean(method, tolerance):
    counts, beta = np.array([9, 4, 0, 6, 3, 1, 1, *[0] * 23]), 0.8
    model = zoo.LDA(k=1, alpha=1, beta=beta, keywords={"only": ["0", "1", "2"]})
    options = {"draws": 2000, "adapt_delta": 0.9} if method == "nuts" else {}
    fit = model.fit(zoo.Corpus.from_counts(counts[None]), method, verbose=False, **options)
    expected = compute_exact_topic(counts, [0, 1, 2], beta)
    assert expected[0] - (counts[0] + beta) / (counts + beta).sum() > 0.1  # LDA's differs
    np.testing.assert_allclose(fit.topics.loc["only"], expected, atol=tolerance)
