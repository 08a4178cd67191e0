"""Splitting a model and its corpus into two independent halves with comparable axes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zoo.core.arrays import Floats, Ints
from zoo.core.errors import InputError
from zoo.data import columns
from zoo.data.corpus import Corpus
from zoo.data.links import find_pair_rows
from zoo.data.timeline import Timeline, parse_continuous_times
from zoo.inference.bootstrap.halves import draw_half_samples
from zoo.inference.fitting import build_axis_labels
from zoo.models._base import Model
from zoo.models._composed import ComposedModel
from zoo.models._dynamic import DynamicModel
from zoo.models._labelled import LabelledModel
from zoo.models.rtm import RTM
from zoo.models.tot import TOT

MAX_SPLIT_ATTEMPTS = 20


@dataclass(frozen=True)
class Half:
    """Half of the documents, and the model restricted to them."""

    model: Model
    corpus: Corpus


def fix_time_axis(model: Model, corpus: Corpus) -> tuple[Model, Corpus]:
    """Return `model` with the periods or the span of the whole corpus as explicit settings.

    The time column of the returned corpus holds parsed values, which every subset reads alike.
    """
    if isinstance(model, DynamicModel):
        periods = model.assign_periods(corpus)
        edges, is_dated = periods.grid.edges, periods.grid.is_dated
        times = (edges[:-1] + np.diff(edges) / 2 * (not is_dated))[periods.indices]
        model = replace(model, period=_restore_times(edges, is_dated))
    elif isinstance(model, TOT):
        column = parse_continuous_times(columns.get_column(corpus, model.time), model.date_order)
        timeline, _ = Timeline.from_times(column, model.span)
        times, ends, is_dated = column.values, timeline.ends, timeline.is_dated
        if is_dated:  # a span names its first and last days
            ends = np.floor(ends + np.array([0.5, -0.5]))
        model = replace(model, span=_restore_times(ends, is_dated))
    else:
        return model, corpus
    meta = corpus.meta.copy(deep=False)
    meta[columns.get_column(corpus, model.time).name] = _restore_times(times, is_dated)
    return replace(model, date_order=None), replace(corpus, meta=meta)


def draw_split(
    model: Model, corpus: Corpus, clusters: Ints, rng: np.random.Generator
) -> tuple[Half, Half]:
    """Draw a stratified split whose halves are valid inputs, with as many topics as possible.

    Parameters
    ----------
    model, corpus : Model, Corpus
        The results of `fix_time_axis`.
    clusters : (document,) array
        A cluster lies in one half.
    rng : Generator

    Raises
    ------
    InputError
        If the model rejects a half of each of `MAX_SPLIT_ATTEMPTS` splits.
    """
    strata = np.zeros(len(corpus), int)
    if isinstance(model, ComposedModel):
        strata = model.build_spec(corpus).get_strata(len(corpus))
    strata = np.where(corpus.lengths > 0, strata, strata.max() + 1)
    topic_count, best_count, best_split, reason = len(model.axes(corpus)["topic"]), 0, None, ""
    for _ in range(MAX_SPLIT_ATTEMPTS):
        masks = draw_half_samples(clusters, strata, 1, rng)
        try:
            first, second = (_select_half(model, corpus, mask) for mask in masks)
            topics = [set(build_axis_labels(h.model, h.corpus)["topic"]) for h in (first, second)]
        except InputError as error:
            reason = f" {error}"
            continue
        if (shared_count := len(topics[0] & topics[1])) > best_count:
            best_count, best_split = shared_count, (first, second)
        if best_count == topic_count:
            break
    if best_split is None:
        raise InputError(
            f"None of {MAX_SPLIT_ATTEMPTS} random splits gave two halves that "
            f"{type(model).__name__} can fit with a topic in common.{reason}"
        )
    return best_split


def _select_half(model: Model, corpus: Corpus, is_included: NDArray[np.bool_]) -> Half:
    if isinstance(model, RTM):
        pairs = {}
        for name in ("links", "unknown"):
            rows = find_pair_rows(name, getattr(model, name), corpus.ids)
            pairs[name] = corpus.ids.to_numpy()[rows[is_included[rows].all(axis=1)]]
        model = replace(model, links=pairs["links"], unknown=pairs["unknown"])
    elif isinstance(model, LabelledModel):  # with the whole corpus's spellings and separator
        signs, names = model.encode_labels(corpus)
        cells = columns.get_column(corpus, model.labels)
        separator = columns.parse_column(
            cells, "labels", separator=model.separator
        ).format.separator
        classes = [names[index] for index in np.flatnonzero((signs[is_included] > 0).any(axis=0))]
        model = replace(model, classes=classes or names, separator=separator)
    return Half(model, corpus.select(is_included))


def _restore_times(values: Floats, is_dated: bool) -> Any:
    """Return numbers unchanged, and days since 1970 as dates."""
    return values.astype(np.int64).astype("M8[D]") if is_dated else values
