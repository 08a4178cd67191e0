"""The decorator that gives a simulator the keyword arguments of `Dependence`."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from simulate._dependence import Dependence
from simulate._sample import Sample

AUTHOR_COLUMN = "author"


def add_dependence_options(simulate: Callable[..., Sample]) -> Callable[..., Sample]:
    """Replace the parameter `dependence` of `simulate` by a keyword for each of its fields.

    With `authors`, the sample gains the metadata column `author`.
    """
    options = inspect.signature(Dependence).parameters

    @wraps(simulate)
    def simulate_with_options(*arguments: Any, **keywords: Any) -> Sample:
        dependence = Dependence(**{name: keywords.pop(name) for name in options.keys() & keywords})
        sample = simulate(*arguments, **keywords, dependence=dependence)
        if not dependence.authors:
            return sample
        if sample.group:  # the rows are instances
            document_indices = sample.meta[sample.group]
            authors = dependence.assign_authors(document_indices.max() + 1)[document_indices]
        else:
            authors = dependence.assign_authors(sample.counts.shape[0])
        return replace(sample, meta=sample.meta | {AUTHOR_COLUMN: authors}, cluster=AUTHOR_COLUMN)

    signature = inspect.signature(simulate)
    parameters = [item for item in signature.parameters.values() if item.name != "dependence"]
    parameters += [item.replace(kind=item.KEYWORD_ONLY) for item in options.values()]
    simulate_with_options.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return simulate_with_options
