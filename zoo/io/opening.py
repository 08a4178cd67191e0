"""Opening input files, with size limits and with errors that name the path."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from zoo.core.errors import InputError
from zoo.core.files import FilePath

MAX_BYTES = 2_000_000_000  # of a file that is read whole, before and after decompression
SIZE_LIMIT_MESSAGE = (
    "The file is larger than the limit of 2 GB. Split it, and --stream the directory."
)


@contextmanager
def read_whole_text(path: FilePath, encoding: str = "utf-8") -> Iterator[str]:
    """Yield a file's whole text, without a byte-order mark. Errors in the block name `path`."""
    with open_text(path, encoding) as file:
        require_within_size_limit(path)
        chunks = []
        while chunk := file.read(2**26):
            chunks.append(chunk)
            if sum(map(len, chunks)) > MAX_BYTES:  # a pipe's size is unknown until it is read
                raise InputError(SIZE_LIMIT_MESSAGE)
        content = "".join(chunks).removeprefix("\ufeff")
        del chunks
        if not content.strip():
            raise InputError("The file is empty.")
        if "\0" in content[:4]:  # UTF-16 without its mark is also valid UTF-8
            raise UnicodeError
        yield content


@contextmanager
def open_text(path: FilePath, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Yield `path` in text mode, decompressed if it is .gz. Errors in the block name `path`."""
    opener: Any = gzip.open if _is_gzip(path) else open
    try:
        codecs.lookup(encoding)
    except LookupError as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    with attribute_errors_to(path, encoding), opener(path, "rt", encoding=encoding) as file:
        yield file


@contextmanager
def attribute_errors_to(path: FilePath, encoding: str = "utf-8") -> Iterator[None]:
    """Convert I/O, decoding and parsing errors in the block to an InputError that names `path`."""
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text. Name its encoding, such as cp1252, cp932, cp949 or "
            "utf-16, with --encoding (encoding= in Python)."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from None
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None


def require_within_size_limit(path: FilePath) -> None:
    """Raise InputError if the file is larger than `MAX_BYTES`, before or after decompression."""
    size = Path(path).stat().st_size
    if size <= MAX_BYTES and _is_gzip(path) and Path(path).is_file():
        # The trailer has only the last member's size, modulo 2**32. Seeking decompresses in
        # constant memory, and stops at the end of the data.
        with gzip.open(path) as file:
            size = file.seek(MAX_BYTES + 1)
    if size > MAX_BYTES:
        raise InputError(SIZE_LIMIT_MESSAGE)


def get_uncompressed_suffix(path: FilePath) -> str:
    """Return the suffix of `path` in lower case, ignoring a final .gz."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _is_gzip(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".gz"
