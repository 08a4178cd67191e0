"""The built site: its API reference, its navigation, and its independence of other hosts."""

import subprocess
import sys
from annotationlib import Format, get_annotations
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

import simulate
import zoo
from tests.corpora import ROOT
from tests.docs.pages import PAGES

pytest_plugins = ["tests.browser"]
pytestmark = pytest.mark.slow
# Each of these adds methods to a Fit.
OPTIONAL_SETTINGS = {
    "covariates": "party + (1 | author)",
    "content": "party",
    "keywords": {"war": ["army"]},
}


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "sphinx", "-q", "-W", "-c", "docs", ".", directory]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return directory


@pytest.fixture(scope="module")
def html_pages(site_directory):
    return {
        path: BeautifulSoup(path.read_text("utf-8"), "html.parser")
        for path in site_directory.rglob("*.html")
    }


def get_field_names(public_class):
    """Return the annotated attributes, which the class docstrings describe."""
    return {
        name
        for base in public_class.__mro__
        for name in get_annotations(base, format=Format.STRING)
    }


def list_public_names():
    names = [f"zoo.{name}" for name in {*zoo.__all__, "TopicTransformer"} - {"kit", "plots"}]
    names += [f"zoo.kit.{name}" for name in zoo.kit.__all__]
    names += [f"zoo.plots.{name}" for name in zoo.plots.__all__]
    names += [f"simulate.{name}.simulate" for name in simulate.list_simulator_names()]
    for model_class in map(zoo.models.find_model_class, zoo.models.list_model_names()):
        extras = model_class.extras
        if isinstance(extras, property):
            settings = OPTIONAL_SETTINGS.items()
            field_names = model_class.__dataclass_fields__
            extras = model_class(
                **{name: value for name, value in settings if name in field_names}
            ).extras
        names += [f"zoo.{model_class.__name__}.{name}" for name in ("predict", *extras)]
    for public_class in zoo.Fit, zoo.Corpus:
        members = (name for name in dir(public_class) if not name.startswith("_"))
        field_names = get_field_names(public_class)
        names += [
            f"zoo.{public_class.__name__}.{name}" for name in members if name not in field_names
        ]
    return names


def test_reference_describes_every_public_name(site_directory, html_pages):
    signatures = html_pages[site_directory / "docs" / "reference.html"].select("dt.sig[id]")
    described_names = {
        signature["id"]
        for signature in signatures
        if signature.find_next_sibling("dd").text.strip()
    }
    assert sorted(set(list_public_names()) - described_names) == []


def test_navigation_lists_every_page(site_directory, html_pages):
    links = html_pages[site_directory / "index.html"].select(".sidebar-tree a")
    expected = {page.relative_to(ROOT).with_suffix(".html").as_posix() for page in PAGES}
    assert expected - {link["href"] for link in links} == {"README.html"}


def test_links_resolve_and_every_resource_is_local(html_pages):
    ids = {path: {tag["id"] for tag in html.select("[id]")} for path, html in html_pages.items()}
    failures = []
    for path, html in html_pages.items():
        for tag in html.select("[href], [src]"):
            url = urlsplit(tag.get("href") or tag.get("src"))
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if url.scheme or url.netloc:
                is_valid = tag.name == "a"
            else:
                is_valid = url.fragment in ids[target] if url.fragment else target.exists()
            if not is_valid:
                failures.append((path.name, url.geturl()))
    assert failures == []


def test_pages_render_offline(site_directory, page):
    page.goto((site_directory / "index.html").as_uri())
    assert page.locator("article img").evaluate("image => image.naturalWidth") > 0
    page.locator(".sidebar-tree").get_by_text("API reference").click()
    page.wait_for_load_state()
    assert page.locator("[id='zoo.read']").is_visible()
