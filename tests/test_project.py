"""The links of the Markdown files, when they are read as plain files."""

import re

from tests.corpora import ROOT


def test_links_in_the_docs_resolve():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("notebooks/*.md")]:
        for file, part in re.findall(r"\]\(([^):#]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.M) if part else []
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            if not target.exists() or (part and part not in anchors):
                broken.append((page.name, file, part))
    assert broken == []
