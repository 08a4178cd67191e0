"""The cases of a study's grid: each is a simulator, a model and a method, with their settings."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

import simulate
from simulate._flags import get_default_arguments, resolve_arguments
from simulate._sample import Sample
from zoo import models
from zoo.core.errors import InputError, ZooWarning, as_input_error
from zoo.core.protocols import Shapes
from zoo.data.corpus import Corpus
from zoo.evaluation.recovery import corpus_of
from zoo.inference.planning import Options
from zoo.inference.registry import BOOTSTRAP, METHODS
from zoo.models._base import Model
from zoo.studies.hyperparameters import (
    find_hyperparameter_shapes,
    is_used_by_simulator,
    simulate_from_hyperpriors,
)

FIT_ONLY_PREFIX = "fit_"  # of a setting that goes to the model and not to the simulator
# By grid key. A study's own `replicates` counts its corpora, so the fit's takes the prefix.
BOOTSTRAP_OPTIONS = {FIT_ONLY_PREFIX + "replicates": "replicates", "cluster_by": "cluster_by"}
FIT_OPTIONS = {option.name for option in fields(Options)} | BOOTSTRAP_OPTIONS.keys()
FIT_OPTIONS -= {"seed", "threads", "verbose", "replicates"}
MAX_CASES = 10_000


@dataclass(frozen=True)
class Case:
    """One combination of a study's grid. It holds only plain values, to be sent to any worker.

    Attributes
    ----------
    model, simulator : str
        Results of `zoo.models.resolve_model_reference`.
    method : str or None
        None selects the default.
    sizes : dict
        The simulator's arguments.
    settings : dict
        The model's settings, in addition to those of the sample.
    options : dict
        For `Model.fit`.
    true_priors : bool
        Whether the model receives the priors from which the true values were drawn.
    computes_ranks : bool
        Whether a run also returns rank statistics, for calibration.
    known : dict
        True values that all replicates share.
    hyperparameter_shapes : dict
        Of the concentrations that each replicate draws from their hyperpriors.
    labels : dict
        The values of the grid's columns in the table.
    """

    model: str
    simulator: str
    method: str | None
    sizes: dict[str, Any]
    settings: dict[str, Any]
    options: dict[str, Any]
    true_priors: bool
    computes_ranks: bool = False
    known: dict[str, Any] = field(default_factory=dict)
    hyperparameter_shapes: Shapes = field(default_factory=dict)
    labels: dict[str, Any] = field(default_factory=dict)

    def add_hyperparameters(self, seed: int) -> Case:
        """Return a copy that draws each concentration that is learned by default and not given.

        The sample of `seed` gives their shapes. One that the simulator ignores is not drawn, with
        a ZooWarning.
        """
        sample, _, model = self.build_replicate(seed)
        simulator, shapes = simulate.find_simulator(self.simulator), {}
        for name, shape in find_hyperparameter_shapes(model, sample).items():
            if name in self.labels:  # the grid gives its value
                continue
            with as_input_error():
                is_used = is_used_by_simulator(simulator, seed, self.sizes, name, shape)
            if is_used:
                shapes[name] = shape
            else:
                warnings.warn(
                    f"{name} is not drawn from its hyperprior, because the simulator "
                    f"{self.labels['simulator']} ignores known[{name!r}].",
                    ZooWarning,
                    stacklevel=3,
                )
        return replace(self, hyperparameter_shapes=shapes)

    def build_replicate(self, seed: int) -> tuple[Sample, Corpus, Model]:
        """Simulate the sample for `seed`, and return it with its corpus and the model to fit."""
        known = {"known": self.known} if self.known else {}
        with as_input_error():
            simulator = simulate.find_simulator(self.simulator)
            sample = simulate_from_hyperpriors(
                simulator, seed, self.sizes | known, self.hyperparameter_shapes
            )
        model_class = models.find_model_class(self.model)
        values = {"k": sample.truth["phi"].shape[-2]} | sample.settings
        values |= (sample.priors if self.true_priors else {}) | self.settings
        settings = {}
        for setting in fields(model_class):
            if setting.name in values:
                settings[setting.name] = values[setting.name]
            elif setting.default is MISSING:
                raise InputError(
                    f"{model_class.__name__} needs the setting {setting.name}, which the simulator "
                    f"{self.labels['simulator']} does not supply."
                )
        return sample, corpus_of(sample), model_class(**settings)


def build_cases(
    model: Any,
    method: Any,
    simulator: Any,
    preset: str | tuple[str, ...] | None,
    true_priors: bool,
    grid: Mapping[str, Any],
) -> list[Case]:
    """Return a case for each combination of the arguments, which are those of `zoo.study`.

    A value of `grid` goes to the simulator and to the model, if they accept it. If `preset` is a
    tuple, the first that the simulator has is used.
    """
    model_names = dict.fromkeys(map(models.resolve_model_reference, _list_values("model", model)))
    simulator_names = [
        value and models.resolve_model_reference(value)
        for value in _list_values("simulator", simulator)
    ]
    pairs = [(name, source or name) for source in simulator_names for name in model_names]
    axes = {name: _list_values(name, values) for name, values in grid.items()}
    methods = _list_values("method", method)
    if BOOTSTRAP_OPTIONS.keys() & axes.keys():  # also for the cases in which the option is None
        methods = [name or BOOTSTRAP.name for name in methods]
    if prod(map(len, [pairs, methods, *axes.values()])) > MAX_CASES:
        raise InputError(f"A study is limited to {MAX_CASES:,} combinations.")
    _validate_grid(axes, methods, pairs)
    cases: dict[str, Case] = {}
    for (name, source), method_name, *values in product(pairs, methods, *axes.values()):
        if _is_supported(method_name, models.find_model_class(name)):
            point = dict(zip(axes, values, strict=True))
            case = _build_case(name, source, method_name, preset, true_priors, point)
            cases.setdefault(repr((name, source, case.labels)), case)
    return list(cases.values())


def _list_values(name: str, argument: Any) -> list[Any]:
    """Return one value or an iterable of them as a list, without NumPy scalars."""
    is_iterable = isinstance(argument, Iterable) and not isinstance(argument, str | Mapping)
    if not (values := list(argument) if is_iterable else [argument]):
        raise InputError(f"{name} needs at least one value.")
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _is_supported(method_name: str | None, model_class: Any) -> bool:
    return method_name is None or METHODS[method_name].supports(model_class)


def _build_case(
    model_name: str,
    simulator_name: str,
    method_name: str | None,
    preset: str | tuple[str, ...] | None,
    true_priors: bool,
    point: dict[str, Any],
) -> Case:
    simulator = simulate.find_simulator(simulator_name)
    setting_names = models.find_model_class(model_name).__dataclass_fields__
    if isinstance(preset, tuple):
        preset = next((name for name in preset if name in getattr(simulator, "PRESETS", ())), None)
    with as_input_error():
        sizes = resolve_arguments(simulator, preset, point)
    settings = {key: value for key, value in point.items() if key in setting_names}
    settings |= {
        key: point[FIT_ONLY_PREFIX + key] for key in setting_names if FIT_ONLY_PREFIX + key in point
    }
    options = {key: value for key, value in point.items() if key in FIT_OPTIONS}
    if method_name != BOOTSTRAP.name:
        options = {key: value for key, value in options.items() if key not in BOOTSTRAP_OPTIONS}
    used_keys = {*sizes, *settings, *options, *(FIT_ONLY_PREFIX + key for key in setting_names)}
    options = {BOOTSTRAP_OPTIONS.get(key, key): value for key, value in options.items()}
    Options(**options)  # validates them before any fit
    labels = {
        "model": Path(model_name).stem,
        "simulator": Path(simulator_name).stem,
        "method": method_name,
    }
    labels |= {key: sizes[key] for key in ("k", "docs", "words", "length") if key in sizes}
    labels |= {
        key: ("none" if key in BOOTSTRAP_OPTIONS else "learned") if value is None else value
        for key, value in point.items()
        if key in used_keys
    }
    return Case(
        model_name,
        simulator_name,
        method_name,
        sizes,
        settings,
        options,
        true_priors,
        labels=labels,
    )


def _validate_grid(names: Iterable[str], methods: list[Any], pairs: list[tuple[str, str]]) -> None:
    """Raise InputError for a name or method that no (model, simulator) pair accepts."""
    model_classes = [models.find_model_class(name) for name, _ in pairs]
    settings = {setting.name for model_class in model_classes for setting in fields(model_class)}
    with as_input_error():
        sizes = {
            size
            for _, source in pairs
            for size in get_default_arguments(simulate.find_simulator(source))
        }
    for name in names:
        if name not in sizes | FIT_OPTIONS and name.removeprefix(FIT_ONLY_PREFIX) not in settings:
            available = ", ".join(sorted(sizes | settings | FIT_OPTIONS))
            raise InputError(f"A study cannot vary {name!r}. It can vary: {available}.")
        if name in BOOTSTRAP_OPTIONS and BOOTSTRAP.name not in methods:
            raise InputError(f"{name} is an option of the method bootstrap, not {methods[0]}.")
    supported = dict.fromkeys(name for model_class in model_classes for name in model_class.methods)
    for method in methods:
        if method not in (None, *supported):
            raise InputError(
                f"These models have no method {method!r}. They have: {', '.join(supported)}."
            )
    for model_class in model_classes:
        if not any(_is_supported(method, model_class) for method in methods):
            raise InputError(
                f"{model_class.__name__} needs one of the methods {', '.join(model_class.methods)}."
            )
