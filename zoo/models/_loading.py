"""Building a Fit from a saved file, which names its model."""

from typing import Any, cast

from zoo import models
from zoo.core.errors import InputError
from zoo.core.files import FilePath
from zoo.results import format_1
from zoo.results.fit import Fit
from zoo.results.merging import decode_merge
from zoo.results.serialization import (
    USER_MODEL_PREFIX,
    get_saved_name,
    read_saved_fit,
    report_damage,
)
from zoo.text.pipeline import Tokenizer


def load(path: FilePath, tokenizer: Tokenizer | None = None, model: Any = None) -> Fit:
    """Load a fit that `Fit.save` wrote. The file is read only as data, and is then closed.

    Parameters
    ----------
    path : str or Path
    tokenizer : callable, optional
        The custom tokenizer of the fitted corpus, if the fit is to accept raw text.
    model : class, str or Path, optional
        The class or .py file of a model that is not built in.

    Returns
    -------
    Fit

    Raises
    ------
    InputError
        If the file is damaged, is not a saved fit, or is not a fit of `model`.
    """
    saved = read_saved_fit(path)
    with report_damage(path):
        fitted_model = _find_model_class(path, saved.model_name, model)(**saved.settings)
        fit = Fit(
            fitted_model, saved.posterior, saved.sample_stats, saved.record, saved.run, tokenizer
        )
        if saved.format_version == 1:  # it has no checksum
            format_1.verify_invariants(fit)
        return cast(Fit, decode_merge(fit))


def _find_model_class(path: FilePath, saved_name: str, model: Any) -> Any:
    """A file never selects code to run, so the caller must supply a user's model."""
    is_user_model = saved_name.startswith(USER_MODEL_PREFIX)
    if not (is_user_model or saved_name in models.list_model_names()):
        raise InputError(f"{path} was saved by a newer topic-zoo. Upgrade to open it.")
    if model is None and is_user_model:
        raise InputError(
            f"{path} is a fit of your own model, {saved_name.removeprefix(USER_MODEL_PREFIX)!r}. "
            "Pass its .py file as model= (--model)."
        )
    is_class = hasattr(model, "is_built_in")
    model_class = model if is_class else models.find_model_class(model or saved_name)
    if (name := get_saved_name(model_class)) != saved_name:
        raise InputError(f"{path} is a fit of {saved_name!r}, not of {name!r}.")
    return model_class
