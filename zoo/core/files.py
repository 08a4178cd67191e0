"""The locations of the Stan programs and the cache, and writes that never destroy data."""

import errno
import hashlib
import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from zoo.core.errors import InputError, ZooError

FilePath = str | os.PathLike[str]

_PACKAGE = Path(__file__).parents[1]
STAN_DIRECTORY = _PACKAGE / "stan" if (_PACKAGE / "stan").is_dir() else _PACKAGE.parent / "stan"
FIFO_TIMEOUT_SECONDS = 5  # for a reader to open the FIFO

_protected_inputs: set[Path] = set()


def get_cache_directory() -> Path:
    """Return $ZOO_CACHE, or else the platform's cache directory for this package."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("ZOO_CACHE") or user_cache_dir("topic-zoo")).absolute()


def protect_inputs(*sources: Any) -> None:
    """Refuse, for the rest of this process, to write onto or inside the paths in `sources`."""
    paths = (source for source in sources if isinstance(source, str | os.PathLike))
    _protected_inputs.update(Path(path).resolve() for path in paths)


def is_same_file(first: FilePath, second: FilePath) -> bool:
    """Return whether two paths, which need not exist, name one file through any links."""
    try:
        return os.path.samefile(first, second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


def is_inside(path: FilePath, directory: FilePath) -> bool:
    """Return whether `path` is `directory`, is below it, or is linked to a file below it."""
    if not os.path.isdir(directory):
        return False
    resolved = Path(path).resolve()
    ancestors = resolved, *resolved.parents, Path(path).parent
    if any(is_same_file(ancestor, directory) for ancestor in ancestors):
        return True
    if not resolved.is_file():
        return False
    has_hard_links = resolved.stat().st_nlink > 1
    return any(
        (has_hard_links or member.info.is_symlink()) and is_same_file(resolved, member)
        for member in Path(directory).rglob("*")
    )


def is_open_as(path: FilePath, descriptor: int) -> bool:
    """Return whether `path` names the file of an open descriptor, as /dev/stdout does for 1."""
    try:
        return os.path.samestat(os.stat(path), os.fstat(descriptor))
    except OSError:
        return False


def is_stream(path: FilePath) -> bool:
    """Return whether `path` must be written through, because renaming would destroy it."""
    path = Path(path)
    return path.is_fifo() or path.is_char_device() or is_open_as(path, 1) or is_open_as(path, 2)


def require_writable(path: FilePath) -> None:
    """Raise InputError unless writing the file `path` is permitted and destroys no input."""
    _require_path(path)
    target = Path(path).resolve()
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise InputError(f"Cannot write {path}: it is a directory. Give a file name.")
    if os.path.exists(path) and _is_read_only(path):
        raise InputError(f"Cannot write {path}: the file is read-only.")
    if is_stream(path):
        return
    if os.path.lexists(target) and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file, a FIFO or a terminal.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the directory {target.parent} does not exist.")
    if _is_read_only(target.parent):
        raise InputError(f"Cannot write {path}: the directory {target.parent} is read-only.")
    _require_unprotected(path)


def require_directory(path: FilePath) -> None:
    """Raise InputError unless the directory `path` is writable, or can be created."""
    _require_path(path)
    ancestors = Path(path, "file").resolve().parents
    nearest = next(ancestor for ancestor in ancestors if os.path.lexists(ancestor))
    if not nearest.is_dir():
        raise InputError(f"Cannot write into {path}: {nearest} is a file, not a directory.")
    if _is_read_only(nearest):
        raise InputError(f"Cannot write into {path}: {nearest} is read-only.")
    _require_unprotected(path)


@contextmanager
def replace_atomically(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path whose content becomes that of `path` if the block succeeds.

    A regular file is replaced atomically, and keeps its mode. A FIFO, a character device,
    standard output or standard error is written through.
    """
    with _stage_file(path) as staged_path:
        yield staged_path
        _commit_file(staged_path, path)


def replace_files(contents: Mapping[Path, bytes], stale_paths: Iterable[Path] = ()) -> None:
    """Write several files and delete others, so that a failure leaves all as they were.

    Parameters
    ----------
    contents : Mapping[Path, bytes]
        The bytes of each file to write.
    stale_paths : Iterable[Path]
        Files to delete.
    """
    with ExitStack() as cleanup, ExitStack() as rollback:
        staged_paths = {}
        for path in [*contents, *stale_paths]:
            staged_paths[path] = cleanup.enter_context(_stage_file(path))
            if path in contents:
                staged_paths[path].write_bytes(contents[path])
        for path, staged_path in staged_paths.items():
            target, backup = path.resolve(), staged_path.with_suffix(".backup")
            if target.is_file():
                if path in contents:
                    shutil.copymode(target, staged_path)
                rollback.callback(target.replace(backup).replace, target)
            elif not is_stream(path):
                rollback.callback(target.unlink, missing_ok=True)
            if path in contents:
                _commit_file(staged_path, path)
        rollback.pop_all()


@contextmanager
def lock_file(path: FilePath) -> Iterator[None]:
    """Hold a reentrant lock on `path` against other threads and processes."""
    from filelock import FileLock

    # Not beside `path`, because a lock file is never deleted. The key includes the user.
    key = os.fsencode(os.path.realpath(path) + os.path.expanduser("~"))
    name = f"zoo-{hashlib.sha256(key).hexdigest()[:24]}.lock"
    with FileLock(Path(tempfile.gettempdir(), name), is_singleton=True):
        yield


def _require_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a file path, not {type(path).__name__}.")


def _is_read_only(path: FilePath) -> bool:
    # The mode bits count too, because os.access is always true for root.
    write_bits = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    return not (os.stat(path).st_mode & write_bits and os.access(path, os.W_OK))


def _require_unprotected(path: FilePath) -> None:
    for source in tuple(_protected_inputs):
        if (source.is_file() and is_same_file(path, source)) or is_inside(path, source):
            raise InputError(
                f"Cannot write {path}: documents were read from {source}. Choose a path outside it."
            )


@contextmanager
def _stage_file(path: FilePath) -> Iterator[Path]:
    """Yield a path in a temporary directory, from which a rename onto `path` is atomic."""
    require_writable(path)
    target = Path(path).resolve()
    parent = None if is_stream(path) else target.parent
    try:
        with tempfile.TemporaryDirectory(prefix=".zoo-", dir=parent) as directory:
            yield Path(directory, target.name)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ZooError(f"Cannot write {path}: {error.strerror or error}.") from None


def _commit_file(staged_path: Path, path: FilePath) -> None:
    if is_stream(path):
        with open(staged_path, "rb") as source, open(_open_stream(path), "wb") as destination:
            shutil.copyfileobj(source, destination)
        return
    target = Path(path).resolve()
    with suppress(FileNotFoundError):
        shutil.copymode(target, staged_path)
    staged_path.replace(target)


def _open_stream(path: FilePath) -> int:
    """Return a new descriptor for `path`. A redirected standard stream keeps its offset."""
    for descriptor, stream in ((1, sys.stdout), (2, sys.stderr)):
        if is_open_as(path, descriptor):
            stream.flush()
            return os.dup(descriptor)
    if not Path(path).is_fifo():
        return os.open(path, os.O_WRONLY)
    deadline = time.monotonic() + FIFO_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno != errno.ENXIO:
                raise
            time.sleep(0.05)
        else:
            os.set_blocking(descriptor, True)
            return descriptor
    raise InputError(f"Cannot write {path}: no process is reading that FIFO.")
