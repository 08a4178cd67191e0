"""Reading the corpus, the tokenizer, the model settings and the fit's edits that flags specify."""

import argparse
import pkgutil
from collections.abc import Container
from dataclasses import dataclass, fields
from typing import Any

from zoo.cli.options import CORPUS_FLAGS, get_specified
from zoo.core.errors import InputError
from zoo.core.progress import log_status
from zoo.data.corpus import Corpus
from zoo.data.weights import parse_weights
from zoo.io.lists import read_synonyms, read_topic_names, read_words
from zoo.io.read import read
from zoo.io.stream import stream
from zoo.models._base import Model
from zoo.results.fit import Fit
from zoo.results.survey_weights import apply_weights
from zoo.text.pipeline import Pipeline, Tokenizer

EDIT_FLAGS = "names", "merge", "weights"
WORD_LIST_READERS = {
    "stop_words": read_words,
    "more_stop_words": read_words,
    "synonyms": read_synonyms,
}


def read_corpus(flags: argparse.Namespace, path: str, pipeline: Pipeline | None = None) -> Any:
    """Read the documents at `path` with the options in `flags`.

    Parameters
    ----------
    pipeline : Pipeline, optional
        A saved fit's text pipeline, which then tokenizes the documents.

    Returns
    -------
    Corpus
        With --stream, the result of `zoo.stream` instead.
    """
    options = get_specified(flags, CORPUS_FLAGS)
    options |= {"tokenizer": resolve_tokenizer(flags), "pipeline": pipeline}
    for name, list_path in get_specified(flags, WORD_LIST_READERS).items():
        options[name] = WORD_LIST_READERS[name](list_path, **get_specified(flags, ["encoding"]))
    return (stream if get_specified(flags, ["stream"]) else read)(path, **options)


def log_corpus_summary(corpus: Corpus) -> None:
    """Log the size of `corpus` and the words that were dropped from it."""
    log_status(f"{corpus}. {corpus.dropped}".strip())


def resolve_tokenizer(flags: argparse.Namespace) -> Tokenizer | None:
    """Import the function that --tokenizer names, or raise InputError if it does not exist."""
    if flags.tokenizer is None:
        return None
    try:
        tokenizer: Tokenizer = pkgutil.resolve_name(flags.tokenizer)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot import --tokenizer {flags.tokenizer!r} as MODULE:FUNCTION: {error}."
        ) from None
    return tokenizer


def read_settings(flags: argparse.Namespace, model_class: type[Model]) -> dict[str, Any]:
    """Return keyword arguments for `model_class`, loading those that `flags` gives as files."""
    settings = get_specified(flags, [field.name for field in fields(model_class)])
    for field in fields(model_class):
        if "load" in field.metadata and field.name in settings:
            load, path = field.metadata["load"], settings[field.name]
            settings[field.name] = load(path, **get_specified(flags, ["encoding"]))
    return settings


@dataclass(frozen=True)
class FitEdits:
    """The changes to a fit that --names, --merge and --weights request.

    Attributes
    ----------
    names : dict
        By topic id.
    groups : dict
        Topic ids by the name of their group.
    weight_column : str or None
    """

    names: dict[str, str]
    groups: dict[str, list[str]]
    weight_column: str | None

    @classmethod
    def from_flags(cls, flags: argparse.Namespace, setting_names: Container[str] = ()) -> FitEdits:
        """Read the tables. A flag in `setting_names` belongs to the model, and is ignored."""
        values = get_specified(flags, (name for name in EDIT_FLAGS if name not in setting_names))
        names, group_names = (
            read_topic_names(values[name], **get_specified(flags, ["encoding"]))
            if values.get(name)
            else {}
            for name in ("names", "merge")
        )
        groups: dict[str, list[str]] = {}
        for topic, name in group_names.items():
            if name:
                groups.setdefault(name, []).append(topic)
        if "merge" in values and not groups:
            raise InputError(f"--merge {values['merge']} gives no topic a name.")
        return cls(names, groups, values.get("weights"))

    def validate_weights(self, corpus: Corpus) -> None:
        """Raise InputError if the weight column of `corpus` is invalid."""
        if self.weight_column is not None:
            parse_weights(corpus, self.weight_column)

    def apply_to_fit(self, fit: Fit, corpus: Corpus) -> Fit:
        """Return `fit` with the weights of `corpus`, the names and the merges."""
        if self.weight_column is not None:
            fit = apply_weights(fit, corpus, self.weight_column)
        # A table that the report of a merged fit saved has the groups' ids too.
        group_names = {topic: name for topic, name in self.names.items() if topic in self.groups}
        if names := {topic: name for topic, name in self.names.items() if topic not in self.groups}:
            fit = fit.named(names)
        return fit.merge_topics(self.groups).named(group_names) if self.groups else fit
