"""A fit with merged topics. It keeps the original fit, to which its model delegates.

A merged fit is saved as the original, with a note from which loading repeats the merge.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn

import pandas as pd

from zoo.core.arrays import Floats, Ints
from zoo.core.errors import InputError
from zoo.core.protocols import Estimates
from zoo.core.quantity import ALPHA, Quantity
from zoo.data.corpus import Corpus
from zoo.results.diagnostics import Diagnostics
from zoo.results.topic_groups import TOPIC_AXES, TopicGroups

type AnyFit = Any  # `zoo.results.fit.Fit`, whose module imports this one

MERGE_NOTE = "merged_topics"
# Methods are identified by qualified name, so that an override or a new method is refused.
# These accept a merged fit.
MERGE_AWARE_METHODS = {
    *("RegressionModel.effects", "RegressionModel.contrast", "RegressionModel.expected_shares"),
    *("DynamicModel.trajectories", "DynamicModel.forecast"),
    *("STM.content_words", "LLDA.predict"),
}
# The results of these have no topic axis, so the original fit gives them.
TOPIC_FREE_METHODS = {
    *("SLDA.predict", "TOT.predict", "RTM.predict", "RTM.link_probabilities"),
    *("Annotation.predict", "Annotation.tag_relevance", "Annotation.tag_scores"),
}
# These return each document's largest topic and its proportion, in these columns.
LARGEST_TOPIC_COLUMNS = {
    "Model.predict": ("topic", "share"),
    "UM.predict": ("topic", "probability"),
    "NB.predict": ("label", "probability"),
}


@dataclass(frozen=True, eq=False, repr=False)
class MergedModel:
    """The model of a merged fit. `zoo.kit.Model` documents each member.

    Attributes
    ----------
    source : Fit
        The original fit.
    groups : TopicGroups
        Of the topics of `source`.
    """

    source: AnyFit
    groups: TopicGroups

    def __repr__(self) -> str:
        return repr(self.source.model)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name == "source" or name not in self.source.model.extras:
            raise AttributeError(f"{name!r} is not available here. See fit.unmerged.model.")
        method, qualified_name = getattr(self.source.model, name), self._get_qualified_name(name)
        if qualified_name in TOPIC_FREE_METHODS:
            return lambda fit, *arguments, **options: method(self.source, *arguments, **options)
        return method if qualified_name in MERGE_AWARE_METHODS else partial(refuse_merged, name)

    @property
    def name(self) -> str:
        return str(self.source.model.name)

    @property
    def is_single_topic(self) -> bool:
        return bool(self.source.model.is_single_topic)

    @property
    def extras(self) -> tuple[str, ...]:
        supported = MERGE_AWARE_METHODS | TOPIC_FREE_METHODS
        names = self.source.model.extras
        return tuple(name for name in names if self._get_qualified_name(name) in supported)

    @property
    def tables(self) -> tuple[str, ...]:
        return tuple(name for name in self.source.model.tables if name in self.extras)

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        return tuple(
            quantity
            for quantity in self.source.model.quantities
            if quantity.name == "phi"
            or _is_additive(quantity)
            or set(quantity.axes).isdisjoint(TOPIC_AXES)
        )

    @classmethod
    def is_built_in(cls) -> bool:
        return True

    def is_fixed(self, name: str) -> bool:
        return bool(self.source.model.is_fixed(name))

    def prepare_corpus(self, corpus: Corpus) -> Corpus:
        prepared: Corpus = self.source.model.prepare_corpus(corpus)
        return prepared

    def prior_means(self, corpus: Corpus) -> Estimates:
        refuse_merged("A recovery check")

    def get_simulation_inputs(self, fit: AnyFit) -> dict[str, Any]:
        refuse_merged("Simulation")

    def fold_in(self, fit: AnyFit, corpus: Corpus) -> Floats:
        return self.groups.sum_topics(self.source.model.fold_in(self.source, corpus))

    def predict(self, fit: AnyFit, corpus: Corpus, **options: Any) -> pd.DataFrame:
        qualified_name = self._get_qualified_name("predict")
        if qualified_name in TOPIC_FREE_METHODS | MERGE_AWARE_METHODS:
            target = fit if qualified_name in MERGE_AWARE_METHODS else self.source
            table: pd.DataFrame = self.source.model.predict(target, corpus, **options)
            return table
        if qualified_name not in LARGEST_TOPIC_COLUMNS:
            refuse_merged("predict")
        theta = self.fold_in(fit, corpus, **options)
        values = fit.labels("topic")[theta.argmax(axis=1)], theta.max(axis=1)
        columns = dict(zip(LARGEST_TOPIC_COLUMNS[qualified_name], values, strict=True))
        return pd.DataFrame(columns, corpus.ids)

    def get_period_indices(self, fit: AnyFit, corpus: Corpus) -> Ints:
        indices: Ints = self.source.model.get_period_indices(self.source, corpus)
        return indices

    def find_undercovered_quantities(self, run: Mapping[str, Any]) -> set[str]:
        names: set[str] = self.source.model.find_undercovered_quantities(run)
        return names | {"phi"} if "theta" in names else names  # theta weights the members of phi

    def diagnose_fit(self, fit: AnyFit) -> Diagnostics:
        original: Diagnostics = self.source.diagnostics
        source_ids, members = self.source.labels("topic"), self.groups.members
        merges = "; ".join(
            f"{name} = {' + '.join(source_ids[indices].astype(str))}"
            for name, indices in members.items()
            if [name] != list(source_ids[indices].astype(str))
        )
        is_unstable = self.groups.select_unmerged(source_ids.isin(original.unstable_topics), False)
        return replace(
            original,
            verdict=f"{original.verdict} These topics were then merged: {merges}.",
            stability=self.groups.select_unmerged(original.stability, None),
            unstable_topics=fit.labels("topic")[is_unstable].tolist(),
        )

    def build_arviz_groups(
        self, fit: AnyFit, corpus: Corpus | None, **requests: bool | None
    ) -> Any:
        return self.source.model.build_arviz_groups(self.source, corpus, **requests)

    def _get_qualified_name(self, method_name: str) -> str:
        """Return the method's class and name, or "" if this library does not define it."""
        method = getattr(self.source.model, method_name)
        return method.__qualname__ if method.__module__.startswith("zoo.") else ""


def refuse_merged(operation: str, *arguments: Any, **options: Any) -> NoReturn:
    """Raise InputError for an `operation` that merged topics do not support."""
    raise InputError(f"{operation} is not defined for merged topics. Use fit.unmerged.")


def merge_topics(fit: AnyFit, groups: Mapping[str, Iterable[Any]]) -> AnyFit:
    """Return `Fit.merge_topics`, which documents the parameters."""
    partition = TopicGroups.from_mapping(groups, fit.labels("topic"))
    names = partition.select_unmerged(fit.names, "")
    if isinstance(fit.model, MergedModel):
        partition = fit.model.groups.merge_groups(partition)
    return decode_merge(_attach_merge_note(fit, partition, names))


def encode_merge(fit: AnyFit) -> AnyFit:
    """Return the original of a merged fit with a note of the merge, or else `fit` itself."""
    if not isinstance(fit.model, MergedModel):
        return fit
    return _attach_merge_note(fit, fit.model.groups, fit.names.tolist())


def decode_merge(fit: AnyFit) -> AnyFit:
    """Invert `encode_merge`."""
    if (note := fit.get_note(MERGE_NOTE)) is None:
        return fit
    source, groups = fit.with_notes(**{MERGE_NOTE: None}), TopicGroups(note["members"])
    additive_names = [item.name for item in source.model.quantities if _is_additive(item)]
    stored = groups.merge_stored(source.stored, source.record, additive_names)
    record = groups.merge_record(source.record)
    record.encoding = source.record.encoding
    merged = replace(source, model=MergedModel(source, groups), stored=stored, record=record)
    return merged.with_notes(names=note["names"])


def _attach_merge_note(fit: AnyFit, groups: TopicGroups, names: list[str]) -> AnyFit:
    """Return `fit.unmerged` with its own topic names, the other notes of `fit`, and the merge."""
    source = fit.unmerged
    notes = {"names": source.get_note("names"), MERGE_NOTE: {"members": groups.members}}
    notes[MERGE_NOTE]["names"] = names
    encoded_notes = {name: json.dumps(value) for name, value in notes.items()}
    record = source.record.assign_attrs(fit.record.attrs | encoded_notes)
    record.encoding = fit.record.encoding
    return replace(source, record=record)


def _is_additive(quantity: Quantity) -> bool:
    """Return whether a group's value is its members' sum, as for proportions and their alpha."""
    return quantity == ALPHA or (quantity.simplex and quantity.axes[-1] == "topic")
