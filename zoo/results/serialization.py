"""Saved fits: netCDF groups for the arrays, and JSON attributes for the settings."""

import io
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from zoo.core.errors import InputError
from zoo.core.files import FilePath, is_same_file, lock_file, replace_atomically, require_writable
from zoo.results import integrity

FORMAT_VERSION = 5  # which adds keywords, groups and content levels
USER_MODEL_PREFIX = "own:"  # of the saved name of a model that is not built in
# The key, in a record's encoding, of the files that the fit or one that it updates was loaded from
# or saved to: {resolved path: FileVersion at that time}. The encoding is not saved.
FILE_VERSIONS_KEY = "file_versions"
GROUPS = "posterior", "sample_stats", "record"
# What h5py, xarray, json and a model's constructor raise on unexpected content.
PARSING_ERRORS = (
    OSError,
    AttributeError,
    LookupError,
    OverflowError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True)
class SavedFit:
    """The content of a fit's file.

    Attributes
    ----------
    model_name : str
        From `get_saved_name`.
    settings : dict
        The arguments of the model's constructor.
    posterior, sample_stats, record : xarray.Dataset
        `Fit.stored`, `Fit.sample_stats` and `Fit.record`.
    run : dict
        `Fit.run`.
    format_version : int
    """

    model_name: str
    settings: dict[str, Any]
    posterior: xr.Dataset
    sample_stats: xr.Dataset
    record: xr.Dataset
    run: dict[str, Any]
    format_version: int = FORMAT_VERSION


class FileVersion(NamedTuple):
    """The fields of a file's status that change when it is replaced."""

    inode: int
    size: int
    modified_ns: int


def write_saved_fit(saved: SavedFit, path: FilePath) -> None:
    """Write `saved` to `path` atomically, and note the file's version in the record's encoding.

    Raises
    ------
    InputError
        If the fit was loaded from or saved to `path`, and the file has since gained documents
        that the fit lacks.
    """
    require_writable(path)
    tree = xr.DataTree.from_dict({group: getattr(saved, group) for group in GROUPS})
    tree.attrs = {
        "topic_zoo_format": saved.format_version,
        "model": saved.model_name,
        "settings": json.dumps(saved.settings, default=lambda value: np.asarray(value).tolist()),
        "run": json.dumps(saved.run),
    }
    # Written to memory first, because HDF5 crashes if the disk fills during a write.
    tree.to_netcdf(image := io.BytesIO(), engine="h5netcdf")
    integrity.append_checksum(image)
    versions = saved.record.encoding.get(FILE_VERSIONS_KEY, {})
    expected = [version for source, version in versions.items() if is_same_file(path, source)]
    with ExitStack() as stack:
        if expected and Path(path).is_file():
            stack.enter_context(lock_file(path))
            if _get_file_version(os.stat(path)) not in expected:
                _require_no_lost_update(saved, path)
        staged_path = stack.enter_context(replace_atomically(path))
        staged_path.write_bytes(image.getvalue())  # a view would outlive an error, in its traceback
        version = _get_file_version(staged_path.stat())  # which the rename preserves
    # A new mapping, because fits that derive from one another share the old one.
    saved.record.encoding[FILE_VERSIONS_KEY] = versions | {Path(path).resolve(): version}


def read_saved_fit(path: FilePath) -> SavedFit:
    """Read a fit's file, and note the file's version in the record's encoding.

    Raises
    ------
    InputError
        If the file is missing, damaged, not a saved fit, or in a newer format.
    """
    if not Path(path).is_file():
        raise InputError(f"Cannot read {path}: there is no such file.")
    with report_damage(path), open(path, "rb") as file:
        has_checksum = integrity.verify_file(file)
        with xr.open_datatree(file, engine="h5netcdf") as tree:
            attributes = tree.attrs
            if (format_version := int(attributes["topic_zoo_format"])) > FORMAT_VERSION:
                raise InputError(f"{path} was saved by a newer topic-zoo. Upgrade to open it.")
            if format_version != 1 and not has_checksum:
                raise ValueError("its checksum is missing")
            posterior, sample_stats, record = (tree[group].to_dataset().load() for group in GROUPS)
        version = _get_file_version(os.fstat(file.fileno()))
        record.encoding[FILE_VERSIONS_KEY] = {Path(path).resolve(): version}
        settings, run = json.loads(attributes["settings"]), json.loads(attributes["run"])
        return SavedFit(
            attributes["model"], settings, posterior, sample_stats, record, run, format_version
        )


@contextmanager
def report_damage(path: FilePath) -> Iterator[None]:
    """Convert an error from interpreting the content of `path` into an InputError."""
    try:
        yield
    except InputError:
        raise
    except PARSING_ERRORS as error:
        raise InputError(f"{path} is not a saved fit, or is damaged ({error}).") from None


def get_saved_name(model_class: Any) -> str:
    """Return the name by which a file identifies `model_class`."""
    name: str = model_class.__name__
    return name.lower() if model_class.is_built_in() else USER_MODEL_PREFIX + name


def _get_file_version(status: os.stat_result) -> FileVersion:
    return FileVersion(status.st_ino, status.st_size, status.st_mtime_ns)


def _require_no_lost_update(saved: SavedFit, path: FilePath) -> None:
    try:
        current = read_saved_fit(path)
    except InputError:
        return  # an unreadable file is not an update of this fit
    if current.model_name != saved.model_name:
        return
    # A document from format 1 has the fingerprint 0.
    new_fingerprints, current_fingerprints = (
        fit.record.get("fingerprint", np.zeros(fit.posterior.sizes["document"], np.uint64))
        for fit in (saved, current)
    )
    is_superset = np.isin(current_fingerprints, new_fingerprints).all()
    if len(new_fingerprints) < len(current_fingerprints) or not is_superset:
        raise InputError(
            f"Cannot write {path}: since this fit was loaded from it or saved to it, it has gained "
            "documents that would be lost. Load it and update it again, or save to another path."
        )
