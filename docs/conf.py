"""Sphinx configuration. Build from the repository's root: sphinx-build -W -c docs . build/site

The source directory is the repository, so that a relative link has the same target in a plain file
and on the site. The pages contain no Sphinx syntax: `expand_page` adds it during the build.
"""

import inspect
import re
import shutil
import sys
from pathlib import Path

from pygments.lexers.special import TextLexer

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

import simulate  # noqa: E402
import zoo  # noqa: E402
from zoo.data.documents import Documents  # noqa: E402
from zoo.results.diagnostics import Diagnostics  # noqa: E402

project = "Topic zoo"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**.md", "notebooks/**.md"]
exclude_patterns = [".*", "**/.*", "build"]
default_role = "code"
highlight_language = "none"
smartquotes = False
toc_object_entries_show_parents = "hide"

myst_enable_extensions = ["strikethrough"]
myst_heading_anchors = 4
suppress_warnings = ["myst.strikethrough"]  # that only the HTML builder supports it

autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings have the types
napoleon_use_ivar = True
napoleon_use_rtype = False

html_theme = "furo"
html_title = project
html_show_copyright = False
html_copy_source = False

MODEL_INDEX_PAGE, MODEL_PAGE_PREFIX = "docs/choosing", "docs/models/"


def find_public_objects():
    """Return {section key: {dotted name: object}} for the API reference.

    The key is the namespace for `zoo.plots`, `zoo.kit` and `simulate`. For a name in `zoo`, or a
    class that one uses or returns, it is the defining package, such as "zoo.results".
    """
    namespaces = {"zoo.plots": zoo.plots, "zoo.kit": zoo.kit}
    sections = {
        key: {f"{key}.{name}": getattr(module, name) for name in module.__all__}
        for key, module in namespaces.items()
    }
    sections["simulate"] = {
        f"simulate.{name}.simulate": simulate.find_simulator(name).simulate
        for name in simulate.list_simulator_names()
    }
    model_classes = map(zoo.models.find_model_class, zoo.models.list_model_names())
    objects = {f"zoo.{model_class.__name__}": model_class for model_class in model_classes}
    for name in [*zoo.__all__, "TopicTransformer"]:
        if f"zoo.{name}" not in namespaces:
            objects[f"zoo.{name}"] = getattr(zoo, name)
    functions = filter(inspect.isfunction, list(objects.values()))
    return_types = [function.__annotations__["return"] for function in functions]
    for result_type in [Documents, Diagnostics, *return_types]:
        module_name = getattr(result_type, "__module__", "")
        if module_name.startswith("zoo.") and result_type not in objects.values():
            objects[f"{module_name}.{result_type.__name__}"] = result_type
    for name, value in objects.items():
        sections.setdefault(".".join(value.__module__.split(".")[:2]), {})[name] = value
    return sections


def list_fit_methods(model_class):
    """Return `predict`, and the names of the methods that `model_class` can add to a Fit.

    They are found by signature, because a model's `extras` can depend on its settings.
    """
    return ["predict"] + [
        name
        for name, method in inspect.getmembers(model_class, inspect.isfunction)
        if method.__code__.co_varnames[1:2] == ("fit",)
        and not (name.startswith("_") or hasattr(zoo.kit.Model, name))
    ]


def format_autodoc_directive(name, value):
    """Return the reStructuredText that documents the object `value` as `name`."""
    if inspect.isfunction(value):
        return f".. autofunction:: {name}"
    if isinstance(value, zoo.kit.Quantity):
        description = f"The quantity `{value.name}`, with the axes `{value.axes}`: {value.meaning}."
        return f".. py:data:: {name}\n\n   {description}"
    options = [":members:"]
    if value in (zoo.Fit, zoo.Corpus):
        options.append(":inherited-members:")
    elif issubclass(value, zoo.kit.Model) and not name.startswith("zoo.kit."):
        options = [f":members: {', '.join(list_fit_methods(value))}"]
    return "\n   ".join([f".. autoclass:: {name}", *options])


def format_api_section(match):
    """Return the entries that replace the comment `<!-- api: KEY... -->` of `match`."""
    sections = find_public_objects()
    directives = [
        format_autodoc_directive(name, value)
        for key in match[1].split()
        for name, value in sections[key].items()
    ]
    return "\n\n".join(["```{eval-rst}", *directives, "```"])


def format_toctree(page_names, caption=""):
    """Return a hidden table of contents, which appears in the sidebar."""
    options = [":hidden:", f":caption: {caption}"] if caption else [":hidden:"]
    return "\n".join(["\n```{toctree}", *options, *(f"/{name}" for name in page_names), "```\n"])


def format_navigation(readme, page_names):
    """Return a table of contents for each subsection of "Docs" in the text `readme`.

    The last also gets each of `page_names` that no subsection lists.
    """
    subsections = re.findall(r"(?ms)^### (.*?)\n(.*?)(?=^#|\Z)", readme.partition("\n## Docs\n")[2])
    groups = {
        caption: re.findall(r"(?m)^\| \[.*?\]\((.*?)\.md\)", table)
        for caption, table in subsections
    }
    unlisted_names = page_names.difference([root_doc], *groups.values())
    groups[subsections[-1][0]] += sorted(unlisted_names)
    return "".join(format_toctree(names, caption) for caption, names in groups.items())


def expand_page(app, page_name, source):
    """Add the navigation and the API entries to `source`, a list that holds a page's Markdown."""
    directory = (ROOT / page_name).parent
    # The site has no directory listings, so a link to a directory becomes its text.
    text = re.sub(
        r"\[([^]]*)\]\(([^)]+)\)",
        lambda link: link[1] if (directory / link[2]).is_dir() else link[0],
        source[0],
    )
    text = re.sub(r"(?m)^<!-- api: (.*) -->$", format_api_section, text)
    model_pages = {name for name in app.env.found_docs if name.startswith(MODEL_PAGE_PREFIX)}
    if page_name == MODEL_INDEX_PAGE:
        text += format_toctree(sorted(model_pages))
    elif page_name == root_doc:
        text += format_navigation(text, app.env.found_docs - model_pages)
    source[0] = text


def write_index_page(app, error):
    """Copy the README's page to index.html, which web servers use as the default."""
    if error is None:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    """Register the hooks. Sphinx calls this function by name."""
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", expand_page)
    app.connect("build-finished", write_index_page)
