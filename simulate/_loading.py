"""Import of a user's Python file, which defines a custom model and its simulator."""

import hashlib
import sys
import traceback
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from threading import RLock
from types import ModuleType

_IMPORT_LOCK = RLock()  # the threads of a cluster worker share sys.modules


def import_module_from_path(file: str) -> ModuleType:
    """Import `file`, once per distinct content. Its directory is appended to `sys.path`.

    Raises
    ------
    ValueError
        If the file does not exist or raises an exception.
    """
    if not (path := Path(file).resolve()).is_file():
        raise ValueError(f"Cannot read {file}: there is no such file.")
    name = f"own_{hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:16]}"
    with _IMPORT_LOCK:
        if name not in sys.modules:
            _execute_module(name, path)
        return sys.modules[name]


def _execute_module(name: str, path: Path) -> None:
    spec = spec_from_file_location(name, path)
    assert spec and spec.loader
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    sys.modules[name] = module_from_spec(spec)
    try:
        # Bypass the bytecode cache, which misses a same-size edit within one second.
        exec(compile(path.read_bytes(), path, "exec"), vars(sys.modules[name]))
    except Exception as error:
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise ValueError(
            f"{path.name}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
        ) from None
