"""Labelling an inference method's arrays with their axes, to build a Fit."""

import json
from typing import Any

import numpy as np

from zoo.core.protocols import AxisLabels, Record
from zoo.data.documents import Documents
from zoo.inference.result import Posterior
from zoo.results.fit import Fit, FittedModel
from zoo.results.identity import build_identity_record


def assemble_fit(
    model: FittedModel,
    corpus: Documents,
    labels: AxisLabels,
    posterior: Posterior,
    record: Record,
    run: dict[str, Any],
) -> Fit:
    """Return the Fit of a finished run.

    Parameters
    ----------
    model : Model
        With its resolved settings.
    corpus : Corpus or Stream
    labels : dict
        The coordinates of each axis.
    posterior : Posterior
    record : dict
        Further (axes, values) for `Fit.record`.
    run : dict
        Becomes `Fit.run`.
    """
    import xarray as xr

    draw_axes = {"chain": np.arange(run["chains"]), "draw": np.arange(run["draws"])}
    variables: dict[str, Any] = {}
    for quantity in model.quantities:
        if quantity.name in posterior.compact:
            values, concentration = posterior.compact[quantity.name]
            variables[quantity.name] = quantity.axes, values, {"concentration": concentration}
        else:
            variables[quantity.name] = (*draw_axes, *quantity.axes), posterior.draws[quantity.name]
    if posterior.period_ratios:
        variables |= posterior.period_ratios.build_variables()
    stored = xr.Dataset(variables, draw_axes | labels)
    statistics = {name: (tuple(draw_axes), values) for name, values in posterior.sampler.items()}
    totals = {"word_count": ("word", corpus.word_counts), "elbo": ("check", posterior.elbo)}
    record = totals | record | build_identity_record(model, corpus)
    record_dataset = xr.Dataset(record, {axis: stored[axis] for axis in ("topic", "word")})
    record_dataset.attrs["unwanted"] = json.dumps(corpus.excluded_words)
    if corpus.pipeline:
        record_dataset.attrs["pipeline"] = corpus.pipeline.to_json(
            [*corpus.vocab, *corpus.excluded_words]
        )
    sampler = xr.Dataset(statistics, draw_axes if statistics else None)
    tokenizer = corpus.pipeline.tokenizer if corpus.pipeline else None
    fit = Fit(model, stored, sampler, record_dataset, run, tokenizer)
    if "topic_size" not in record_dataset:
        record_dataset["topic_size"] = "topic", corpus.lengths @ fit.mean("theta")
    return fit
