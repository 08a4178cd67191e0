"""The Markdown pages of the documentation, and their fenced code blocks."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from tests.corpora import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
MARKER_PATTERN = re.compile(r"<!-- test: (?:(stan|output)|(skip) \(.+\)) -->")


@dataclass(frozen=True)
class CodeBlock:
    """A fenced block. `marker` is "stan", "output", "skip" or None, from the preceding comment."""

    page: Path
    line_number: int
    language: str
    marker: str | None
    source: str


def get_page_id(page):
    return page.relative_to(ROOT).as_posix()


def parse_code_blocks(page):
    """Return the `CodeBlock`s of the Markdown file `page`, in order."""
    blocks, marker = [], None
    for token in MarkdownIt().parse(page.read_text("utf-8")):
        if token.type == "fence":
            blocks.append(CodeBlock(page, token.map[0] + 1, token.info, marker, token.content))
        marker = None
        if token.type == "html_block" and token.content.startswith("<!-- test"):
            match = MARKER_PATTERN.fullmatch(token.content.strip())
            assert match, f"{page}:{token.map[0] + 1} has an invalid marker: {token.content}"
            marker = match[1] or match[2]
    return blocks
