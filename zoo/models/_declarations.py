"""A class attribute of a model whose value, on an instance, depends on the settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class SettingDependent[Item]:
    """A property that is `default` on the class, so that a subclass can extend `DMR.quantities`.

    Attributes
    ----------
    default : tuple
        The value for typical settings.
    compute : callable
        Returns the value for a model.
    """

    default: tuple[Item, ...]
    compute: Callable[[Any], tuple[Item, ...]]

    def __get__(self, model: Any, owner: type | None = None) -> tuple[Item, ...]:
        return self.default if model is None else self.compute(model)
