"""Libraries that only some features need."""

from importlib import import_module
from types import ModuleType

from zoo.core.errors import ZooError


def import_optional(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or raise a ZooError that names the `extra` to install for `purpose`."""
    try:
        return import_module(module)
    except ImportError:
        raise ZooError(
            f"{purpose} needs {module}, from the extra '{extra}'. "
            f"In a clone of topic-zoo: pip install '.[{extra}]'."
        ) from None
