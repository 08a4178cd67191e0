"""Bayesian topic models in Stan.

__init__.pyi lists the public names. Each imports its libraries on first use.
"""

from typing import Any

import lazy_loader

from zoo import models

_get_listed_name, _, _listed_names = lazy_loader.attach_stub(__name__, __file__)
# help() and `import *` load every name, and this one needs an extra.
__all__ = [name for name in _listed_names if name != "TopicTransformer"]


def __getattr__(name: str) -> Any:
    if name not in _listed_names and name.lower() in models.list_model_names():
        model_class = models.find_model_class(name)  # a new model works before the stub lists it
        if model_class.__name__ == name:
            return model_class
    return _get_listed_name(name)


def __dir__() -> list[str]:
    return list(__all__)
