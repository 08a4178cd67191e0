"""Studies whose corpora are simulated from a user's fit, at other sizes."""

from collections.abc import Mapping
from dataclasses import fields, replace
from inspect import signature
from typing import Any, cast

import numpy as np

import simulate
from simulate._dependence import Dependence
from simulate._draw import LOG_LENGTH_SD, make_names
from simulate._flags import get_default_arguments
from zoo import models
from zoo.core.arrays import normalise_rows
from zoo.core.errors import InputError, as_input_error
from zoo.inference.selection import select_fastest_method
from zoo.models._base import Model
from zoo.results import compact
from zoo.results.fit import Fit
from zoo.results.merging import refuse_merged
from zoo.studies.cases import BOOTSTRAP_OPTIONS, FIT_ONLY_PREFIX, build_cases
from zoo.studies.study import StudyOptions, run_cases
from zoo.studies.table import Study

SIZE_AXES = {"k": "topic", "docs": "document", "words": "word", "periods": "time"}
SIZE_FACTORS = 0.25, 0.5, 1, 2, 4  # multiples of the fit's document count
# Settings that describe the user's files and units, and so do not apply to a simulated corpus.
INPUT_SETTINGS = {"period", "date_order", "separator", "span", "unknown", "vectors"}


def study_like(fit: Fit, method: Any = None, **grid: Any) -> Study:
    """Run a `study` whose true values are one draw from a fit, with its sizes and settings.

    Parameters
    ----------
    fit : Fit
    method : str or list of str, optional
        By default the model's fastest.
    **grid
        `docs`, `length`, `burstiness`, `authors`, `author_strength`, `fit_` settings and the
        options of `study`. The defaults are 0.25 to 4 times the fit's documents, and 5
        replicates.

    Returns
    -------
    Study
        Its `data_needed` gives the size for a target error.
    """
    if fit is not fit.unmerged:
        refuse_merged("study_like")
    options, model = StudyOptions.pop_from(grid, replicates=5), cast(Model, fit.model)
    name = models.resolve_model_reference(type(model))
    with as_input_error():
        simulator = simulate.find_simulator(name)
    if "known" not in signature(simulator.simulate).parameters:
        raise InputError("study_like needs this model's simulator to accept the argument known.")
    truth = _get_last_draw(fit) | model.get_simulation_inputs(fit)
    sizes = compute_simulator_sizes(
        model, dict(fit.stored.sizes), fit.record["word_count"].values.sum()
    )
    sizes |= {key: float(value) for key, value in truth.items() if not np.ndim(value)}
    sizes = {key: value for key, value in sizes.items() if key in get_default_arguments(simulator)}
    sizes = {key: value for key, value in sizes.items() if isinstance(value, str) or value > 0}
    variable_keys = {"docs", "length", *(field.name for field in fields(Dependence))}
    variable_keys |= {FIT_ONLY_PREFIX + field.name for field in fields(model)}
    for key in (grid.keys() & {*get_default_arguments(simulator), *truth}) - variable_keys:
        raise InputError(
            f"The fit determines {key}. study_like can vary docs, length, burstiness, authors, "
            "author_strength and fit_ settings."
        )
    grid = {
        "docs": sorted({max(round(scale * sizes["docs"]), 10) for scale in SIZE_FACTORS})
    } | grid
    if method is None and not BOOTSTRAP_OPTIONS.keys() & grid.keys():
        method = select_fastest_method(model).name
    cases = build_cases(
        name,
        method,
        None,
        None,
        False,
        {"length": sizes["length"]} | grid,
    )
    settings = _select_settings(
        fit, simulator.simulate(options.seed, **sizes, known=truth).settings
    )
    fitted_cases = [
        replace(
            case,
            sizes=case.sizes | sizes | {key: case.sizes[key] for key in ("docs", "length")},
            settings=settings | case.settings,
            known=truth,
            labels=case.labels | {key: sizes[key] for key in ("k", "words")},
        )
        for case in cases
    ]
    return run_cases(fitted_cases, options)[0]


def compute_simulator_sizes(
    model: Model, axes: Mapping[Any, int], token_count: float
) -> dict[str, Any]:
    """Return a simulator's arguments for corpora that resemble a given one.

    Parameters
    ----------
    model : Model
        Its scalar settings are included.
    axes : mapping
        The length of each axis.
    token_count : float
        Of the corpus, from which the log-normal median document length is computed.
    """
    settings = {field.name: getattr(model, field.name) for field in fields(model)}
    sizes = {name: value for name, value in settings.items() if np.isscalar(value)}
    sizes |= {name: axes[axis] for name, axis in SIZE_AXES.items() if axis in axes}
    if keywords := settings.get("keywords"):
        sizes["keyword_topics"] = len(keywords)
    if "dimensions" in sizes:
        sizes["dimensions"] = min(model.dimensions, axes["word"] - 1)  # type: ignore[attr-defined]
    median_length = token_count / axes["document"] / np.exp(LOG_LENGTH_SD**2 / 2)
    return sizes | {"length": round(float(median_length), 2)}


def _get_last_draw(fit: Fit) -> dict[str, Any]:
    """Return the last draw of each corpus-level quantity. A mean would be too smooth."""
    last_draw, truth = fit.stored.isel(chain=[-1], draw=[-1]), {}
    for quantity in fit.model.quantities:
        if "document" not in quantity.axes:
            value = (
                compact.get_draws(last_draw, quantity.name, fit.run["seed"])
                .values[0, 0]
                .astype(float)
            )
            truth[quantity.name] = normalise_rows(value) if quantity.simplex else value
    return truth


def _select_settings(fit: Fit, sample_settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fit's settings, without those that the simulator supplies."""
    fitted_settings = {field.name: getattr(fit.model, field.name) for field in fields(fit.model)}
    settings = {
        name: value
        for name, value in fitted_settings.items()
        if name not in {*sample_settings, *INPUT_SETTINGS}
    }
    if "vectors" in fitted_settings:  # keyed by the simulator's words; None learns them
        words = dict(zip(fit.vocab, make_names("w", len(fit.vocab)), strict=True))
        settings["vectors"] = fitted_settings["vectors"] and {
            words[word]: row for word, row in fitted_settings["vectors"].items()
        }
    return settings
