"""An ordinary `~` statement that replaces a prior must give the distribution that it names."""

import re
from dataclasses import asdict

import numpy as np
import pytest
from scipy import stats

import zoo
from tests.corpora import DENSE, ROOT
from tests.models.process_oracle import CORPUS, SETTINGS
from zoo import kit, models
from zoo.core.files import STAN_DIRECTORY
from zoo.inference.convergence import compute_cell_statistics
from zoo.inference.stan import programs

WRAPPER, DIFF = re.findall(r"(?s)```\w+\n(.*?)```", (ROOT / "docs" / "stan.md").read_text("utf-8"))
QUANTILES = np.array([0.1, 0.5, 0.9])
MAX_Z_SCORE = 4.5
# The functions of release 0.5.0, which users' programs may call.
RELEASED_FUNCTIONS = """
approximate_labels correlated_rows_jacobian dirichlet_rows_jacobian document_sums embedded_topics
exact_labels fixed_or_learned kernel_at kernel_matrix logistic_normal_walk_jacobian logs_by_period
mixed_words normal_mixed_glm normal_walk_jacobian pair_products process_basis process_softmax
process_topics process_weights_jacobian tied_softmax_jacobian token_shares topic_weights_jacobian
varying_dirichlet_rows_jacobian
"""


def read_code(path):
    """Return a program with its includes expanded, and without comments."""
    return re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", kit.source(path))


def write_model(directory, program, wrapper):
    """Write a user's model, and return its class."""
    (directory / "edited.stan").write_text(program)
    (directory / "edited.py").write_text(wrapper)
    return models.find_model_class(directory / "edited.py")


def sample_edited_prior(tmp_path, model, corpus, statements):
    """Return the draws of a copy of the program without its likelihood.

    `statements` maps the variable of each `~` statement to replace to its replacement.
    """
    text = model.program().read_text("utf-8")
    for name, statement in (statements | {"Freq": ""}).items():
        text, count = re.subn(rf"(?m)^  {name} ~ [^;]*;", statement, text)
        assert count == 1
    wrapper = WRAPPER.replace("zoo.LDA", f"zoo.{type(model).__name__}")
    model_class = write_model(tmp_path, text, wrapper)
    options = {"chains": 1, "draws": 3000, "warmup": 400, "adapt_delta": 0.9}
    return model_class(**asdict(model)).fit(corpus, "nuts", verbose=False, **options).posterior


def assert_distribution(draws, distribution):
    """Assert that (chain, draw, ...) `draws` have the quantiles of `distribution`, on average."""
    cells = np.asarray(draws, float).reshape(*draws.shape[:2], -1)
    fractions = (cells[..., None] < distribution.ppf(QUANTILES)).mean(axis=2)
    sample_sizes = compute_cell_statistics(fractions)[1]
    standard_errors = fractions.std(axis=(0, 1)) / np.sqrt(sample_sizes)
    assert standard_errors.max() < 0.025
    errors = np.abs(fractions.mean(axis=(0, 1)) - QUANTILES)
    np.testing.assert_array_less(errors, MAX_Z_SCORE * standard_errors)


@pytest.mark.stan
def test_edited_dirichlet_priors_have_their_stated_distributions(tmp_path):
    statements = {
        "alpha": "alpha ~ gamma(2, 4);",
        "beta": "beta ~ exponential(3);",
        "log_theta": "for (d in 1:D) theta[d] ~ dirichlet([1, 2, 3]);",
        "log_phi": "for (k in 1:K) phi[k] ~ dirichlet(rep_vector(2, V));",
    }
    corpus = zoo.Corpus.from_counts(DENSE)
    draws = sample_edited_prior(tmp_path, zoo.LDA(k=3), corpus, statements)
    assert_distribution(draws["alpha"], stats.gamma(2, scale=1 / 4))
    assert_distribution(draws["beta"], stats.expon(scale=1 / 3))
    assert_distribution(draws["theta"][..., 0], stats.beta(1, 5))
    assert_distribution(draws["phi"][..., 0], stats.beta(2, 6))


@pytest.mark.stan
@pytest.mark.filterwarnings("ignore::zoo.ZooWarning")
def test_edited_random_walk_priors_have_their_stated_distributions(tmp_path):
    statements = {
        "drift": "drift ~ gamma(20, 20);",
        "share_drift": "share_drift ~ gamma(20, 20);",
        "background": "background[1] ~ dirichlet(rep_vector(3, W));",
        "phi": "to_vector(phi) ~ gamma(2, 1);",  # on each simplex, this is dirichlet(2)
        "shares": "for (t in 1:T) shares[1, (t - 1) * K + 1:t * K] ~ dirichlet([2, 4]);",
        "theta": "theta[:, 1] ~ beta(3, 2);",
    }
    model = zoo.DTM(k=2, contrast=1, spread=1, **SETTINGS)
    draws = sample_edited_prior(tmp_path, model, CORPUS, statements)
    assert_distribution(draws["drift"], stats.gamma(20, scale=1 / 20))
    assert_distribution(draws["phi"][..., 0], stats.beta(2, 6))
    assert_distribution(draws["shares"][..., 0], stats.beta(2, 4))
    assert_distribution(draws["theta"][..., 0], stats.beta(3, 2))


@pytest.mark.parametrize("name", models.list_model_names())
def test_priors_are_statements_in_the_model_block(name):
    code = read_code(STAN_DIRECTORY / f"{name}.stan")
    before, model_block = code.split("\nmodel {")
    assert not re.search(r"~|\btarget\b", before)
    assert "tuple" not in code
    # A number in a prior would repeat a hyperparameter that Python defines. 0 is a neutral mean.
    for arguments in re.findall(r"~ (?:log)?normal\((.*)\);", model_block):
        assert not re.search(r"(^|, |\()([1-9]|0\.)[\d.]*($|,|\))", arguments)


def test_each_released_function_is_removed_with_an_upgrade_step():
    library = "".join(map(read_code, (STAN_DIRECTORY / "functions").iterdir()))
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8")
    for name in RELEASED_FUNCTIONS.split():
        assert not re.search(rf"\b{name}\(", library)
        assert f"`{name}`" in changelog


@pytest.mark.stan
def test_program_that_calls_a_removed_function_fails_to_compile(tmp_path):
    text = zoo.LDA.program().read_text("utf-8")
    call = "target += mixed_words(theta, phi, pairs);"
    (path := tmp_path / "outdated.stan").write_text(re.sub("Freq ~ .*", call, text))
    with pytest.raises(zoo.InputError, match="mixed_words|pairs"):
        programs.get_executable(path)


@pytest.mark.stan
def test_documented_edit_gives_its_stated_prior(tmp_path, two_themes):
    old, new = (line[1:] for line in DIFF.splitlines())
    program = zoo.LDA.program().read_text("utf-8")
    assert old in program
    model = write_model(tmp_path, program.replace(old, new), WRAPPER)(k=1)
    # With one topic, the words say nothing about alpha.
    fit = model.fit(two_themes, "nuts", verbose=False)
    assert_distribution(fit.posterior["alpha"], stats.gamma(2, scale=1 / 4))
