"""The built-in models. `zoo/models/NAME.py` declares the model of `stan/NAME.stan`."""

import os
import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING, Any

import simulate
from simulate._loading import import_module_from_path
from zoo.core.errors import InputError, as_input_error

if TYPE_CHECKING:
    from zoo.models._base import Model


def list_model_names() -> list[str]:
    """Return the built-in models' names in lower case, without importing their modules."""
    return [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]


def resolve_model_reference(model: Any) -> str:
    """Return a built-in model's name, or the absolute path of a user-defined model's file.

    Parameters
    ----------
    model : str, path or subclass of Model
        A name in any letter case, a .py file, or a class.

    Raises
    ------
    InputError
        If the name is unknown, or the class is defined in `__main__`.
    """
    if isinstance(model, type) and hasattr(model, "wrapper"):
        model_class: Any = model
        if model_class.__module__ == "__main__":
            raise InputError(
                f"Define {model_class.__name__} in a file of its own, not in __main__."
            )
        return str(
            model_class.__name__.lower() if model_class.is_built_in() else model_class.wrapper()
        )
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"model must be a name, class or file, not {model!r}.")
    if (name := os.fspath(model)).lower() in list_model_names():
        return name.lower()
    if not name.endswith(".py"):
        raise InputError(simulate.describe_unknown_model(name))
    return os.path.abspath(name)


def find_model_class(model: Any) -> type[Model]:
    """Import a model's module, and return the one subclass of `Model` that it defines.

    Parameters
    ----------
    model : str, path or subclass of Model
        As for `resolve_model_reference`.

    Raises
    ------
    InputError
        If the import fails, or the module does not define exactly one concrete model.
    """
    from zoo.models._base import Model

    name = resolve_model_reference(model)
    with as_input_error():
        module = (
            import_module(f"zoo.models.{name}")
            if name in list_model_names()
            else import_module_from_path(name)
        )
    classes = {
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, Model)
        and value.__module__ == module.__name__
    }
    if len(classes) != 1:
        raise InputError(f"{name} must define one subclass of zoo.kit.Model, not {len(classes)}.")
    (model_class,) = classes
    if missing := sorted(model_class.__abstractmethods__):
        raise InputError(f"{model_class.__name__} must define {', '.join(missing)}.")
    return model_class
