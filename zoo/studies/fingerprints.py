"""Hashes of all that a study's runs depend on, so that a stale result is never reused."""

import ast
import hashlib
import json
import site
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import simulate
from zoo import models
from zoo.inference.stan import sources
from zoo.studies.cases import Case

PACKAGE_DIRECTORIES = Path(__file__).parents[1], Path(simulate.__file__).parent
DISTRIBUTIONS = "topic-zoo", "numba", "numpy", "scipy"  # whose versions can change a result


def fingerprint_cases(cases: list[Case]) -> list[str]:
    """Return a hash of each case's values and of the code that runs it.

    The code is all of `zoo` and `simulate`, the Stan program with its includes, a user's model and
    simulator with the local modules that they import, and the versions of `DISTRIBUTIONS`. It is
    read on every call, because each study's worker processes import it again.
    """
    versions = [version(name) for name in DISTRIBUTIONS]
    library_paths = {path for directory in PACKAGE_DIRECTORIES for path in directory.rglob("*.py")}
    library_hashes = _hash_files(library_paths)

    @cache
    def hash_code(model_name: str, simulator_name: str) -> str:
        model_class = models.find_model_class(model_name)
        simulator_path = Path(str(simulate.find_simulator(simulator_name).__file__))
        user_paths = _find_local_sources([model_class.wrapper(), simulator_path], library_paths)
        path = model_class.program()  # some settings select a variant, such as lda_keywords.stan
        variants = sorted(path.parent.glob(f"{path.stem}_*.stan")) * model_class.is_built_in()
        program = "".join(map(sources.source, [path, *variants]))
        names = model_class.__name__, simulator_path.name
        return _hash_json([versions, library_hashes, names, program, _hash_files(user_paths)])

    # Paths and labels are excluded, so that a study can be moved or given further values.
    excluded = dict.fromkeys(["model", "simulator", "labels"])
    return [
        _hash_json([hash_code(case.model, case.simulator), vars(case) | excluded]) for case in cases
    ]


def _hash_json(value: object) -> str:
    text = json.dumps(value, sort_keys=True, default=lambda array: np.asarray(array).tolist())
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def _hash_files(paths: set[Path]) -> list[tuple[str, str]]:
    return sorted((path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in paths)


def _find_local_sources(roots: list[Path], excluded: set[Path]) -> set[Path]:
    """Return `roots` and the files that they import, transitively, other than installed ones."""
    installed = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
    paths: set[Path] = set()
    pending = list(roots)
    while pending:
        if (path := pending.pop()) in paths or path in excluded:
            continue
        paths.add(path)
        for location in _find_imported_locations(path):
            if not any(map(location.is_relative_to, installed)):
                pending += location.rglob("*.py") if location.is_dir() else [location]
    return paths


def _find_imported_locations(path: Path) -> Iterator[Path]:
    """Yield the source file or directory of each top-level module that `path` imports."""
    names: set[str] = set()
    with suppress(SyntaxError):  # a file that cannot be parsed cannot import anything
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.add(node.module)
    for name in {name.partition(".")[0] for name in names} - {"__main__"}:
        if (spec := find_spec(name)) is None:
            continue
        yield from map(Path, spec.submodule_search_locations or ())
        if spec.origin and spec.origin.endswith(".py"):
            yield Path(spec.origin)
