import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import zoo
from simulate import pam
from tests import oracle
from tests.corpora import DENSE
from tests.jacobians import compute_log_jacobian
from zoo.core.arrays import compute_hellinger_distance, normalise_rows
from zoo.inference.alignment import align_chains, match_topics, relabel_draws


def transform_document(data, index, hierarchy, raw):
    """Return one document's supertheta, its branches and their redundant totals.

    `raw` is (supertopic, 1 + topic), and its first column is supertheta's.
    """
    u = data["supertheta_start"][index] + data["supertheta_start_sd"][index] * raw[:, 0]
    exponent = data["supertheta_tail_compression"] / data["alpha"]
    supertopic_weights = np.logaddexp(0, u) ** 2 * expit(u) ** exponent
    u = data["branch_start"][index].reshape(hierarchy.shape) + raw[:, 1:]
    u += np.sqrt(hierarchy / data["branch_total_rate"])
    weights = np.logaddexp(0, u) ** 2 * expit(u) ** (data["branch_tail_compression"] / hierarchy)
    paths = normalise_rows(supertopic_weights)[:, None] * normalise_rows(weights)
    ratios = data["theta_start"][index] / (data["theta_offset"][index] + paths.sum(axis=0))
    paths *= ratios ** data["theta_shrinkage"][index]
    totals = np.append(supertopic_weights.sum(), weights.sum(axis=1))
    return normalise_rows(paths.sum(axis=1)), normalise_rows(paths), totals


def compute_document_prior(data, index, hierarchy, raw):
    """Return the log prior density of one document's `raw`, with a finite-difference Jacobian."""

    def compute_coordinates(point):
        supertheta, branches, totals = transform_document(data, index, hierarchy, point)
        log_ratios = [np.log(row[1:] / row[0]) for row in (supertheta, *branches)]
        return np.concatenate([*log_ratios, totals])

    supertheta, branches, totals = transform_document(data, index, hierarchy, raw)
    total = compute_log_jacobian(compute_coordinates, raw)
    concentrations = np.full(len(hierarchy), data["alpha"]), *hierarchy
    for row, concentration in zip((supertheta, *branches), concentrations, strict=True):
        total += stats.dirichlet.logpdf(row, concentration) + np.log(row).sum()
    level = data["branch_total_level"][index] - 1
    shapes = data["branch_total_counts"][level] + hierarchy.sum(axis=1)
    total += stats.gamma.logpdf(totals[1:], shapes, scale=1 / data["branch_total_rate"]).sum()
    shape, rate = data["supertheta_total_shape"][index], data["supertheta_total_rate"][index]
    return total + stats.gamma.logpdf(totals[0], shape, scale=1 / rate)


@pytest.mark.stan
def test_density_matches_enumeration_of_both_levels():
    model = zoo.PAM(k=3, supertopics=2)
    data = model.stan_data(zoo.Corpus.from_counts(DENSE))
    # These documents are too short for the warm start to shrink them.
    data["theta_shrinkage"] = np.linspace(0, 0.7, 4)

    def compute_log_density(hierarchy_raw, beta_raw, supertheta_raw, branch_raw, phi_raw):
        phi, total = oracle.transform_topics(data, beta_raw, phi_raw)
        hierarchy, prior = oracle.transform_positive(data, "hierarchy", hierarchy_raw, 0.3)
        paths = []
        for index, raw in enumerate(np.dstack([supertheta_raw, branch_raw.reshape(4, 2, 3)])):
            supertheta, branches, _ = transform_document(data, index, hierarchy.reshape(2, 3), raw)
            total += compute_document_prior(data, index, hierarchy.reshape(2, 3), raw)
            paths.append((supertheta[:, None] * branches).ravel())
        log_likelihood = oracle.compute_word_log_likelihood(DENSE, paths, np.vstack([phi, phi]))
        return total + prior + log_likelihood

    shapes = {"hierarchy_raw": 6, "beta_raw": 1, "supertheta_raw": (4, 2)}
    shapes |= {"branch_raw": (4, 6), "phi_raw": (3, 4)}
    oracle.assert_same_density(model, data, shapes, compute_log_density, tolerance=1e-4)


def test_topics_and_supertopics_are_aligned():
    truth = pam.simulate(1, k=8, supertopics=3).truth
    topics, supertopics = np.roll(np.arange(8), 3), [2, 0, 1]
    permuted = {
        "phi": truth["phi"][topics],
        "theta": truth["theta"][:, topics],
        "hierarchy": truth["hierarchy"][supertopics][:, topics],
        "supertheta": truth["supertheta"][:, supertopics],
    }
    draws = {name: np.stack([truth[name], permuted[name]])[:, None] for name in truth}
    align_chains(draws, zoo.PAM.quantities)
    for name, values in draws.items():
        np.testing.assert_array_equal(values[1, 0], truth[name])


def test_supertopics_are_aligned_in_each_draw():
    truth, rng = pam.simulate(1, k=8, supertopics=3).truth, np.random.default_rng(0)
    orders = rng.permuted(np.tile(np.arange(3), (2, 50, 1)), axis=2)  # (chain, draw, supertopic)
    draws = {
        "phi": np.tile(truth["phi"], (2, 50, 1, 1)),
        "theta": np.tile(truth["theta"], (2, 50, 1, 1)),
        "hierarchy": truth["hierarchy"][orders] * rng.lognormal(0, 0.2, (2, 50, 3, 8)),
        "supertheta": truth["supertheta"].T[orders].mT,
    }
    assert relabel_draws(draws, zoo.PAM.quantities) > 50
    order = match_topics(truth["hierarchy"], draws["hierarchy"][0, 0], simplex=False)
    assert (draws["supertheta"][..., order] == truth["supertheta"]).all()
    mean = draws["hierarchy"].mean(axis=(0, 1))
    np.testing.assert_allclose(mean[order], truth["hierarchy"], rtol=0.1)


@pytest.mark.stan
def test_transform_matches_fitted_proportions():
    sample = pam.simulate(1, **pam.PRESETS["small"])
    corpus = zoo.Corpus.from_counts(sample.counts)
    fit = zoo.PAM(**sample.settings).fit(corpus, "nuts", chains=1, draws=300, verbose=False)
    assert (
        compute_hellinger_distance(
            fit.transform(corpus).to_numpy(), fit.proportions.to_numpy()
        ).mean()
        < 0.06
    )
