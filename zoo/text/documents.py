"""Validation of the documents that a pipeline receives: strings or token lists."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from zoo.core.errors import InputError
from zoo.text.tokens import Tokens

UNSERIALISABLE_CHARACTER = re.compile("[\0\ud800-\udfff]")


def index_token_lists(documents: Sequence[Any]) -> Tokens:
    """Validate and index lists of tokens."""
    for document in documents:
        if isinstance(document, str) or not isinstance(document, Iterable):
            raise InputError(f"A tokenizer must return a list of words, not {document!r:.40}.")
    tokens = Tokens.from_documents(documents)
    for word in tokens.words:
        if not isinstance(word, str) or UNSERIALISABLE_CHARACTER.search(word):
            raise InputError(f"A token must be a string of Unicode text, not {word!r:.40}.")
    return tokens


def is_raw_text(documents: Sequence[Any]) -> bool:
    """Return True if all `documents` are strings, and False if all are token lists.

    Raises
    ------
    InputError
        If a document has another type than the first.
    """
    is_text = not len(documents) or not isinstance(documents[0], list | tuple)
    for index, document in enumerate(documents):
        if not isinstance(document, str if is_text else list | tuple):
            expected = "text" if is_text else "a list of tokens"
            raise InputError(
                f"Document {index} (counting from 0) is {document!r:.40}, not {expected}."
            )
    return is_text
