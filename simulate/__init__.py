"""Simulators of corpora with known parameters. `simulate/<name>.py` samples that model.

Each module has a function `simulate(seed, **arguments)` that returns a `Sample`, and may have
`PRESETS`, named sets of arguments. In the docstrings, d indexes documents, k topics and t periods,
Normal takes a standard deviation, and zbar[d] is the share of document d's tokens in each topic.
The simulators share these parameters.

Parameters
----------
seed : int
k, docs, words : int
    The numbers of topics, documents and vocabulary words.
length : float
    The median token count of a document. Lengths are log-normal.
alpha, beta : float
    The symmetric Dirichlet concentrations of theta and phi.
known : mapping
    Parameter values, by quantity name, that replace the sampled ones.
burstiness : float, default 0
    At least 0 and below 1. Each document draws its own version of topic k from Dirichlet(c phi[k]),
    where c = 1 / burstiness - 1. Its mean is phi[k].
authors : int, default 0
    The number of authors in whom the documents are nested, with the metadata column `author`.
author_strength : float, default 0.3
    At least 0 and below 1. The correlation, within an author, of the normal scores that determine
    the documents' proportions. Each document's marginal distribution remains the model's.
"""

import pkgutil
from importlib import import_module
from types import ModuleType

from simulate._loading import import_module_from_path


def list_simulator_names() -> list[str]:
    """Return the names of the built-in simulators."""
    return [
        module_info.name
        for module_info in pkgutil.iter_modules(__path__)
        if module_info.name[0] != "_"
    ]


def find_simulator(name: str) -> ModuleType:
    """Import a built-in simulator by its name, or a custom one by the path of its .py file.

    Raises
    ------
    ValueError
        If `name` is unknown, or the file has no `simulate` function.
    """
    if name.lower() in list_simulator_names():
        return import_module(f"simulate.{name.lower()}")
    if not name.endswith(".py"):
        raise ValueError(describe_unknown_model(name))
    if not callable(getattr(module := import_module_from_path(name), "simulate", None)):
        raise ValueError(f"{name} has no function named simulate, so it needs data to fit.")
    return module


def describe_unknown_model(name: str) -> str:
    """Return the error message for the unknown model `name`."""
    names = ", ".join(list_simulator_names())
    return f"There is no model {name!r}. Give one of {names}, or your own NAME.py."
