"""Imports point one way, and the public names have types."""

import ast
import subprocess
import sys
from dataclasses import fields
from graphlib import TopologicalSorter

import pytest

import zoo
from tests.corpora import ROOT
from zoo.inference.planning import FitOptions, Options

# A package may import those before it. The modules at the top of zoo are entry points.
LAYERS = [
    *("core", "text", "data", "io", "numerics", "results", "components", "inference", "models"),
    *("evaluation", "studies", "plots", "integrations", "reporting", "cli"),
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("zoo", "simulate")
    for path in (ROOT / package).rglob("*.py")
}


def find_imports(module):
    """Return our modules that `module` imports, also in functions and for type checking."""
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            submodules = (f"{node.module}.{alias.name}" for alias in node.names)
            names.update(name if name in MODULES else node.module for name in submodules)
    return names & MODULES.keys()


def get_layer(module):
    if not module.startswith("zoo"):
        return -1  # simulate imports nothing of zoo
    package = module.partition(".")[2].partition(".")[0]
    return LAYERS.index(package) if package in LAYERS else len(LAYERS)


def test_every_package_has_a_layer():
    assert {path.parent.name for path in ROOT.glob("zoo/*/__init__.py")} == set(LAYERS)


def test_no_module_imports_a_higher_layer():
    upward = [
        (module, imported)
        for module in MODULES
        for imported in find_imports(module)
        if get_layer(imported) > get_layer(module)
    ]
    assert upward == []


def test_there_is_no_import_cycle():
    graph = {module: find_imports(module) for module in MODULES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_importing_zoo_loads_no_numerical_library():
    code = "import sys, zoo; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "zoo" in modules and not {"numpy", "pandas", "numba"}.intersection(modules)


def test_every_name_in_the_stub_resolves():
    assert "LDA" in zoo.__all__ and all(getattr(zoo, name) for name in zoo.__all__)


def test_the_typed_options_are_those_that_fit_validates():
    assert FitOptions.__annotations__ == {field.name: field.type for field in fields(Options)}


@pytest.mark.slow
def test_mypy_sees_the_public_signatures(tmp_path):
    program = (
        "import zoo\n"
        "fit = zoo.DMR(k=3, covariates='age').fit(zoo.read('a.csv'), 'em', seed=2)\n"
        "reveal_type(fit)\n"
        "zoo.LDA(topics=3)\n"
        "zoo.LDA().fit(zoo.read('a.csv'), sead=2)\n"
        "zoo.raed\n"
    )
    (tmp_path / "usage.py").write_text(program)
    command = [sys.executable, "-m", "mypy", tmp_path / "usage.py"]
    lines = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.splitlines()
    assert any("zoo.results.fit.Fit" in line for line in lines)
    assert [line.split(":")[1] for line in lines if ": error:" in line] == ["4", "5", "6"]
