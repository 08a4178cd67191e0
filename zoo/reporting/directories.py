"""Recognising existing files, so that an output replaces only an earlier output."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from zoo.core.errors import InputError, ZooError
from zoo.core.files import FilePath, is_stream, replace_files, require_directory, require_writable

PREFIX_BYTES = 4096


@dataclass(frozen=True)
class DirectoryFormat:
    """The files of one type of output directory, recognised by their name and first bytes.

    Parameters
    ----------
    name_pattern : str
        A regular expression that matches every possible file name.
    required_names : tuple of str
        The files that are written for every fit.
    has_signature : callable
        Takes a path and its first `PREFIX_BYTES` bytes, and returns whether it is such an output.
    """

    name_pattern: str
    required_names: tuple[str, ...]
    has_signature: Callable[[Path, bytes], bool]

    def list_candidates(self, directory: FilePath) -> list[Path]:
        """Return the paths in `directory` that a write always creates or may replace."""
        names = {path.name for path in Path(directory).glob("*")}.union(self.required_names)
        return [
            Path(directory, name) for name in sorted(names) if re.fullmatch(self.name_pattern, name)
        ]

    def check_directory(self, directory: FilePath) -> None:
        """Raise InputError if writing into `directory` would fail for every fit."""
        require_directory(directory)
        for path in self.list_candidates(directory):
            if path.exists() and (path.name in self.required_names or self._is_output(path)):
                self._require_replaceable(path)

    def write_files(self, directory: FilePath, contents: Mapping[str, bytes]) -> None:
        """Replace the outputs in `directory` by `contents`, keyed by file name: all or none."""
        require_directory(directory)
        files = {Path(directory, name): content for name, content in contents.items()}
        for path, content in files.items():
            # An equal header row identifies the tables of a custom model.
            is_same_table = path.suffix == ".csv" and (
                decode_header(_read_prefix(path)) == decode_header(content)
            )
            if path.exists() and not is_same_table:
                self._require_replaceable(path)
        stale_paths = [
            path
            for path in self.list_candidates(directory)
            if path not in files and not path.is_symlink() and self._is_output(path)
        ]
        create_directory(directory)
        replace_files(files, stale_paths)

    def _is_output(self, path: Path) -> bool:
        return self.has_signature(path, _read_prefix(path))

    def _require_replaceable(self, path: Path) -> None:
        require_writable(path)
        if not (is_stream(path) or self._is_output(path) or path.stat().st_size == 0):
            raise InputError(
                f"Cannot write {path}: that file exists and is not an earlier output. Move it, "
                "or choose another directory."
            )


def create_directory(directory: FilePath) -> None:
    """Create `directory` and its missing parents, or raise ZooError with the cause."""
    try:
        Path(directory).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ZooError(f"Cannot create the directory {directory}: {error.strerror}.") from None


def decode_header(content: bytes) -> str:
    """Return the header row of a CSV file, without its byte-order mark, quotes and line ending.

    Spreadsheets, pandas and Git change those three when they save a table.
    """
    header = re.split(rb"[\r\n]", content[:PREFIX_BYTES], maxsplit=1)[0]
    return header.decode("utf-8-sig", "replace").replace('"', "")


def require_no_saved_fit(path: FilePath) -> None:
    """Raise InputError if `path` is an HDF5 file, as every saved fit is."""
    if os.path.isfile(path):
        import h5py

        if h5py.is_hdf5(path):
            raise InputError(
                f"Cannot write {path}: it is a saved fit or another HDF5 file. Choose another path."
            )


def _read_prefix(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(PREFIX_BYTES)
