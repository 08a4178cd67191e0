"""A fitted model: its aligned posterior draws, and their summaries."""

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import Field, dataclass, fields, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np
import pandas as pd

from zoo.core.arrays import Floats, Ints, compute_reported_interval
from zoo.core.errors import InputError, ZooWarning
from zoo.core.files import FilePath
from zoo.core.protocols import Estimates
from zoo.core.quantity import Quantity
from zoo.data.corpus import Corpus
from zoo.data.ids import describe_documents
from zoo.data.new_documents import convert_to_corpus
from zoo.results import compact, merging
from zoo.results.diagnostics import Diagnostics
from zoo.results.frex import LABEL_EXCLUSIVITY_WEIGHT
from zoo.results.stored_draws import StoredDraws
from zoo.results.topic_groups import find_topic_indices
from zoo.results.word_rankings import rank_words
from zoo.text.pipeline import Pipeline, Tokenizer

if TYPE_CHECKING:
    import xarray as xr


class FittedModel(Protocol):
    """What a Fit and its consumers read from a model. `zoo.kit.Model` documents each member."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    @property
    def is_single_topic(self) -> bool: ...
    @property
    def extras(self) -> tuple[str, ...]: ...
    @property
    def tables(self) -> tuple[str, ...]: ...
    @property
    def name(self) -> str: ...
    @property
    def quantities(self) -> tuple[Quantity, ...]: ...
    @classmethod
    def is_built_in(cls) -> bool: ...
    def is_fixed(self, name: str) -> bool: ...
    def prepare_corpus(self, corpus: Corpus) -> Corpus: ...
    def prior_means(self, corpus: Corpus) -> Estimates: ...
    def fold_in(self, fit: Fit, corpus: Corpus) -> Floats: ...
    def predict(self, fit: Fit, corpus: Corpus) -> pd.DataFrame: ...
    def get_period_indices(self, fit: Fit, corpus: Corpus) -> Ints: ...
    def get_simulation_inputs(self, fit: Fit) -> dict[str, Any]: ...
    def find_undercovered_quantities(self, run: Mapping[str, Any]) -> set[str]: ...
    def diagnose_fit(self, fit: Fit) -> Diagnostics: ...
    def build_arviz_groups(
        self, fit: Fit, corpus: Corpus | None, **requests: bool | None
    ) -> dict[str, xr.Dataset]: ...


@dataclass(frozen=True, eq=False, repr=False)
class Fit(StoredDraws):
    """The result of `Model.fit` or `zoo.load`. The model's `extras` are methods of it too.

    Attributes
    ----------
    model : Model
    stored : xarray.Dataset
        Each quantity as aligned (chain, draw, ...) values, or as `zoo.results.compact` describes.
    sample_stats : xarray.Dataset
        The sampler's statistics for NUTS, and empty for other methods.
    record : xarray.Dataset
        `stability` and `topic_size` by topic, `word_count` by word, `elbo`, the documents'
        fingerprints, and any data that the model needs after fitting.
    run : dict
        The method, the seed, the other options, and the duration in seconds.
    tokenizer : callable, optional
        A custom tokenizer, which is not saved.
    retained_corpus : Corpus, optional
        A small fitted corpus, for `to_arviz`. It is neither saved nor pickled.
    """

    model: FittedModel
    stored: xr.Dataset
    sample_stats: xr.Dataset
    record: xr.Dataset
    run: dict[str, Any]
    tokenizer: Tokenizer | None = None
    retained_corpus: Corpus | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"retained_corpus": None}

    def __repr__(self) -> str:
        sizes = self.stored.sizes
        return (
            f"{self.model_name} by {self.method.upper()}: {sizes['topic']} topics, "
            f"{sizes['document']:,} documents, {sizes['word']:,} words. {self.diagnostics}"
        )

    def __getattr__(self, name: str) -> Any:
        if name not in ("model", "unmerged") and name in self.unmerged.model.extras:
            return partial(getattr(self.model, name), self)
        raise AttributeError(f"This fit has no attribute {name!r}.")

    @property
    def model_name(self) -> str:
        """The name of the fitted model's class."""
        return type(self.unmerged.model).__name__

    @cached_property
    def pipeline(self) -> Pipeline | None:
        """The pipeline that tokenized the fitted text, or None if the input was counts."""
        saved = self.record.attrs.get("pipeline")
        if not saved:
            return None
        # New text takes the spellings of these words, including those that an update added.
        words = [*self.vocab, *(self.get_note("unwanted") or ())]
        return Pipeline.from_json(saved, self.tokenizer, words)

    def named(self, names: Mapping[Any, str] | Sequence[str]) -> Fit:
        """Return a copy of this fit with topic names. The topic ids do not change.

        Parameters
        ----------
        names : mapping or sequence of str
            Names for some topics by id, or for all topics in order.
        """
        topics = self.labels("topic")
        if not isinstance(names, Mapping | pd.Series):
            if isinstance(names, str) or len(names) != len(topics):
                raise InputError(
                    f"names must be a sequence of {len(topics)} names in the order of the topics, "
                    "or a mapping from topic to name."
                )
            names = dict(zip(topics, names, strict=True))
        updated = self.names.tolist()
        for topic, name in names.items():
            updated[find_topic_indices(topics, [topic])[0]] = " ".join(str(name).split())
        return self.with_notes(names=updated)

    def merge_topics(self, groups: Mapping[str, Iterable[Any]]) -> Fit:
        """Return a fit in which each group of topics is one topic, with intervals for the group.

        Parameters
        ----------
        groups : mapping
            Topic ids by group name, such as {"war": [3, 7]}. The name becomes the group's id, and
            the other topics keep their ids, as text.
        """
        merged: Fit = merging.merge_topics(self, groups)
        return merged

    @property
    def unmerged(self) -> Fit:
        """The fit before `merge_topics`, or else this fit."""
        return self.model.source if isinstance(self.model, merging.MergedModel) else self

    def sum_merged_topics(self, values: Floats) -> Floats:
        """Convert the last axis of `values` from the topics of `unmerged` to those of this fit."""
        if isinstance(self.model, merging.MergedModel):
            return self.model.groups.sum_topics(values)
        return values

    def with_notes(self, **notes: Any) -> Fit:
        """Return a copy of this fit with JSON-serialisable values that are saved with it."""
        encoded = {name: json.dumps(value) for name, value in notes.items()}
        return replace(self, record=self.record.assign_attrs(encoded))

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """The method's convergence and the topics' stability."""
        return self.model.diagnose_fit(self)

    def warn_if_unreliable(self) -> Fit:
        """Issue a ZooWarning if the method did not converge, and return this fit."""
        if not self.diagnostics.reliable:
            warnings.warn(self.diagnostics.verdict, ZooWarning, stacklevel=3)
        return self

    def summary(self, name: str, level: float = 0.9, **indexers: Any) -> pd.DataFrame:
        """Summarise each element of a quantity.

        Parameters
        ----------
        name : str
        level : float
            The probability of the central interval.
        **indexers : list of int or str
            For an axis, the indices or the text labels to select.

        Returns
        -------
        DataFrame
            A column for each axis, then `mean`, `lower` and `upper`. An interval is NaN if it is
            withheld or has zero width.
        """
        draws = self._get_draws(name, **self._resolve_labels(indexers))
        axes = [draws.get_index(axis) for axis in draws.dims[2:]]
        return build_summary_table(self.mask_withheld_draws(draws.values, name), axes, level)

    @cached_property
    def withheld(self) -> list[str]:
        """The estimated quantities whose 90% intervals by this method cover under 80%."""
        undercovered = self.model.find_undercovered_quantities(self.run)
        names = (quantity.name for quantity in self.unmerged.model.quantities)
        return [name for name in names if name in undercovered and not self.model.is_fixed(name)]

    def withholds(self, *names: str) -> bool:
        """Return whether any of the quantities `names` is in `withheld`."""
        return not set(names).isdisjoint(self.withheld)

    def mask_withheld_draws(self, draws: Floats, *names: str) -> Floats:
        """Return `draws`, or if they are withheld their mean as one draw, which has no interval.

        Parameters
        ----------
        draws : (chain, draw, ...) array
        *names : str
            The quantities from which `draws` were computed.
        """
        return draws.mean((0, 1), float, keepdims=True) if self.withholds(*names) else draws

    def top_words(
        self,
        n: int = 10,
        level: float = 0.9,
        relevance: float = 1,
        rank_by: str = "probability",
        exclusivity_weight: float = LABEL_EXCLUSIVITY_WEIGHT,
    ) -> pd.DataFrame:
        """List each topic's highest-ranked words.

        Parameters
        ----------
        n : int
            The maximum number of words for each topic.
        level : float
            The probability of the central intervals.
        relevance : float
            The weight of Sievert and Shirley (2014). 1 ranks by probability, and 0 by its ratio to
            the word's marginal probability. 0.6 favours words that distinguish the topics.
        rank_by : {"probability", "frex"}
            "frex" favours words that are both frequent in the topic and exclusive to it, as
            `labelTopics` of R's stm does. It cannot be combined with `relevance`.
        exclusivity_weight : float
            For "frex", the weight of exclusivity. That of frequency is 1 minus this.

        Returns
        -------
        DataFrame
            Columns `topic`, `rank`, `word`, `probability`, `lower` and `upper`.
        """
        rankings, tables = rank_words(self, n, relevance, rank_by, exclusivity_weight), []
        for topic_index, (topic, means) in enumerate(self.topics.iterrows()):
            word_indices = rankings[topic_index]
            draws = compact.get_word_draws(self.stored, topic_index, word_indices, self.run["seed"])
            lower, upper = compute_reported_interval(self.mask_withheld_draws(draws, "phi"), level)
            columns = {
                "topic": topic,
                "rank": np.arange(1, len(word_indices) + 1),
                "word": means.index[word_indices],
            }
            estimates = {
                "probability": means.to_numpy()[word_indices],
                "lower": lower,
                "upper": upper,
            }
            tables.append(pd.DataFrame(columns | estimates))
        return pd.concat(tables, ignore_index=True)

    def transform(self, documents: Corpus | list[str]) -> pd.DataFrame:
        """Infer the proportions of new documents under the posterior mean topics.

        Parameters
        ----------
        documents : Corpus, list of texts or token lists, or (document, word) matrix

        Returns
        -------
        DataFrame
            Document by topic.
        """
        corpus = self.encode_documents(documents)
        return pd.DataFrame(self.model.fold_in(self, corpus), corpus.ids, self.labels("topic"))

    def predict(self, documents: Corpus | list[str], **options: Any) -> pd.DataFrame:
        """Predict the model's target for new documents. The model's page defines the columns.

        Parameters
        ----------
        documents : Corpus, list of texts or token lists, or (document, word) matrix
        **options
            For the model's `predict`.
        """
        return self.model.predict(self, self.encode_documents(documents), **options)

    def as_corpus(self, documents: Corpus | list[str]) -> Corpus:
        """Return `documents` as a Corpus, with any text tokenized by this fit's pipeline."""
        return convert_to_corpus(documents, self.vocab, self.pipeline)

    def in_vocabulary(self, documents: Corpus | list[str]) -> Corpus:
        """Return `documents` as a Corpus with this fit's vocabulary."""
        return self.model.prepare_corpus(self.as_corpus(documents)).in_vocabulary(self.vocab)

    def encode_documents(self, documents: Corpus | list[str]) -> Corpus:
        """Return `in_vocabulary`, with a warning that names any document with no known word."""
        corpus = self.in_vocabulary(documents)
        if len(corpus.empty):
            warnings.warn(
                f"The fit knows no word of {describe_documents(corpus.empty)}. The result for "
                "such a document is that of the prior.",
                ZooWarning,
                stacklevel=3,
            )
        return corpus

    def to_arviz(
        self,
        corpus: Corpus | None = None,
        *,
        log_likelihood: bool | None = None,
        posterior_predictive: bool | None = None,
    ) -> xr.DataTree:
        """Return the draws and the data as a DataTree, for ArviZ's `loo`, `compare` and plots.

        Parameters
        ----------
        corpus : Corpus, optional
            The fitted documents, in any order. A loaded or large fit needs them for
            `observed_data` and for the two groups below.
        log_likelihood : bool, optional
            Whether to add that of each document's words given its length, with theta marginalised.
        posterior_predictive : bool, optional
            Whether to add a replicate of the words for each draw, given each document's theta.

        Returns
        -------
        DataTree
            By default it has each group that is valid and quick, and `attrs` explains the rest.

        Raises
        ------
        InputError
            If `corpus` is not the fitted one, or a requested group is invalid for this fit.
        """
        import xarray as xr

        groups = {"posterior": self.posterior, "sample_stats": self.sample_stats}
        groups = {name: data for name, data in groups.items() if data}
        groups |= self.model.build_arviz_groups(
            self,
            self.unmerged.retained_corpus if corpus is None else corpus,
            log_likelihood=log_likelihood,
            posterior_predictive=posterior_predictive,
        )
        return xr.DataTree.from_dict(groups)

    def save(self, path: FilePath) -> None:
        """Write a netCDF file for `zoo.load`. A failure leaves any existing file unchanged.

        Parameters
        ----------
        path : str or Path

        Raises
        ------
        InputError
            If `path` is not writable, or if this fit was loaded from it or saved to it and the
            file has since gained documents that this fit lacks.
        """
        from zoo.results.serialization import SavedFit, get_saved_name, write_saved_fit

        fit = merging.encode_merge(self)
        name = get_saved_name(type(fit.model))
        settings = {field.name: getattr(fit.model, field.name) for field in fields(fit.model)}
        saved = SavedFit(name, settings, fit.stored, fit.sample_stats, fit.record, fit.run)
        write_saved_fit(saved, path)
        self.record.encoding = saved.record.encoding  # which has the file's new version


def build_summary_table(draws: Floats, axes: list[pd.Index], level: float) -> pd.DataFrame:
    """Return each element's labels, `mean`, `lower` and `upper`.

    Parameters
    ----------
    draws : (chain, draw, ...) array
    axes : list of Index
        The named labels of each axis after `draw`.
    level : float
        The probability of the central interval.
    """
    lower, upper = compute_reported_interval(draws, level)
    estimates = {"mean": draws.mean(axis=(0, 1), dtype=float), "lower": lower, "upper": upper}
    table = pd.DataFrame({column: np.ravel(cells) for column, cells in estimates.items()})
    return table.set_axis(pd.MultiIndex.from_product(axes)).reset_index() if axes else table
