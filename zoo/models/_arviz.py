"""The groups of `Fit.to_arviz` that depend on the fitted documents."""

from typing import TYPE_CHECKING

import numpy as np

from zoo.core.errors import InputError
from zoo.core.protocols import Record
from zoo.data.corpus import Corpus
from zoo.inference.registry import BOOTSTRAP, METHODS
from zoo.models import _pointwise
from zoo.models._prior_particles import find_prior_quantities
from zoo.results.fit import Fit
from zoo.results.identity import match_documents

if TYPE_CHECKING:
    import xarray as xr

MAX_DEFAULT_SECONDS = 15  # the estimated time of a group that was not requested
USER_LOG_LIKELIHOOD = "log_lik"  # the quantity in which a user's Stan program gives its own


def build_arviz_groups(
    fit: Fit,
    corpus: Corpus | None,
    log_likelihood: bool | None,
    posterior_predictive: bool | None,
) -> dict[str, xr.Dataset]:
    """Return the groups by name. The attributes of the root, "/", explain each omission.

    `Fit.to_arviz` describes the parameters.
    """
    import xarray as xr

    requests = {"log_likelihood": log_likelihood, "posterior_predictive": posterior_predictive}
    for name, request in requests.items():
        if not isinstance(request, bool | None):
            raise InputError(f"{name} must be True, False or None, not {request!r}.")
    groups, omissions = {}, {}
    if corpus is not None:
        corpus = _sort_fitted_documents(fit, corpus)
        observed = _pointwise.summarise_counts(fit, corpus.counts)
        groups["observed_data"] = _build_dataset(fit, observed)
    for name, request in requests.items():
        if request is False:
            continue
        if reason := _find_obstacle(fit, corpus, name, bool(request)):
            if request:
                raise InputError(f"Cannot compute {name}: {reason}")
            omissions[f"{name}_omitted"] = reason
            continue
        assert corpus is not None
        if name == "log_likelihood":
            groups[name] = _build_log_likelihood(fit, corpus)
        else:
            groups[name] = _build_dataset(fit, _pointwise.draw_replicated_data(fit, corpus))
    return {"/": xr.Dataset(attrs=omissions)} | groups


def _sort_fitted_documents(fit: Fit, corpus: Corpus) -> Corpus:
    """Return `corpus` in the fit's vocabulary and order, or raise InputError if it differs."""
    corpus = fit.in_vocabulary(corpus)
    match = match_documents(fit, corpus)
    if not match.is_fitted_corpus or (match.stored_rows < 0).any():
        raise InputError(
            "corpus must have exactly the documents that were fitted, with the same counts and "
            "metadata, in any order."
        )
    return corpus.select(np.argsort(match.stored_rows, kind="stable"))


def _find_obstacle(fit: Fit, corpus: Corpus | None, group: str, is_requested: bool) -> str | None:
    """Return the reason to omit `group`, or None."""
    is_likelihood, is_built_in = group == "log_likelihood", fit.model.is_built_in()
    if fit.method == BOOTSTRAP.name or not METHODS[fit.method].has_draws:
        return (
            f"the method {fit.method} gives no posterior draws. Fit by MCMC, or use "
            "zoo.perplexity and zoo.predictive_checks."
        )
    if is_likelihood and fit.run.get("update") in ("alone", "joint"):
        return 'the topics are not the posterior given every document. Update with how="all".'
    if is_likelihood and not is_built_in and USER_LOG_LIKELIHOOD not in fit.stored:
        return (
            f"only the Stan program defines this model's likelihood. Generate "
            f"{USER_LOG_LIKELIHOOD} there, as a quantity with the axis document."
        )
    names = find_prior_quantities(fit) if is_likelihood and is_built_in else ("theta",)
    if withheld := [name for name in fit.withheld if name in ("phi", *names)]:
        return f"this fit withholds the intervals of {', '.join(withheld)}, which are unreliable."
    if corpus is None:
        return "a loaded or large fit does not hold its documents. Pass them as corpus."
    if is_requested or (is_likelihood and not is_built_in):
        return None
    if not is_built_in:
        return f"it assumes that the word probabilities are theta . phi. If so, pass {group}=True."
    if is_likelihood:
        seconds = _pointwise.estimate_log_likelihood_seconds(fit, corpus)
    else:
        seconds = _pointwise.estimate_replication_seconds(fit, corpus)
    if seconds > MAX_DEFAULT_SECONDS:
        return f"it takes about {seconds:,.0f} seconds. Pass {group}=True."
    return None


def _build_log_likelihood(fit: Fit, corpus: Corpus) -> xr.Dataset:
    if fit.model.is_built_in():
        values = _pointwise.compute_pointwise_log_likelihood(fit, corpus)
        dataset = _build_dataset(fit, {"words": ((*_pointwise.DRAW_AXES, "document"), values)})
    else:
        dataset = fit.posterior[[USER_LOG_LIKELIHOOD]]
    # An empty document's likelihood is constant, so its Pareto k is undefined.
    is_included = _pointwise.find_likelihood_documents(fit, corpus)
    return dataset.isel(document=is_included, missing_dims="ignore")


def _build_dataset(fit: Fit, variables: Record) -> xr.Dataset:
    import xarray as xr

    dataset = xr.Dataset(variables)
    return dataset.assign_coords({axis: fit.stored[axis] for axis in dataset.dims})
