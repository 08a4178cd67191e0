"""Tagged bibliographic exports, as a table with a row a reference and a column a tag."""

import re
from typing import Any

import pandas as pd

from zoo.core.errors import InputError
from zoo.data.tables import Table

SIGNATURES = {
    "Web of Science": re.compile(r"\A\s*FN .*\nVR \d|\A\s*PT [A-Z]\n[A-Z][A-Z\d] "),
    "RIS": re.compile(r"^TY  - [A-Za-z]+ *\n+[A-Z][A-Z\d]  -", re.M),
    "MEDLINE": re.compile(r"\A\s*PMID- \d"),
    "BibTeX": re.compile(r"^@[A-Za-z]+ ?\{[^\s,]*,\s*[\w-]+\s*=", re.M),
    "EndNote": re.compile(r"\A\s*%0 .*\n%\S "),
    "Scopus plain-text": re.compile(r"\A\s*Scopus\s*\nEXPORT DATE"),
}
SIGNATURE_LENGTH = 2000  # characters searched; some providers write a preamble
# Each line of these tags is one item. The lines of any other tag are wrapped text.
LIST_TAGS = {"AU", "AF", "A1", "A2", "A3", "FAU", "KW", "MH", "OT", "CR", "C1", "AD", "PT", "UR"}


def identify_export(content: str) -> str | None:
    """Return the name of the bibliographic format that `content` starts with, or None."""
    start = content[:SIGNATURE_LENGTH]
    return next((name for name, pattern in SIGNATURES.items() if pattern.search(start)), None)


def parse_export(content: str, format_name: str) -> Table:
    """Parse a format that `identify_export` named. The abstract is the default text column."""
    import rispy

    class MedlineParser(rispy.RisParser):
        START_TAG, END_TAG = "PMID", ""  # a blank line ends a record

        def parse_line(self, line: str) -> tuple[str | None, str]:
            is_continuation = line.startswith(" ") and line.strip()
            return None if is_continuation else line[:4].strip(), line[6:].strip()

    parsers: dict[str, Any] = {
        "Web of Science": rispy.WokParser,
        "RIS": rispy.RisParser,
        "MEDLINE": MedlineParser,
    }
    if format_name not in parsers:
        raise InputError(
            f"It is a {format_name} export, which is not supported. Export the references as RIS "
            "or CSV."
        )
    parser = parsers[format_name]
    content = content.replace("\ufeff", "") + "\n\n"  # concatenated exports repeat the mark
    # Every tag keeps its name and all its lines: by default, rispy discards a repeated tag.
    tags = {*re.findall(r"^[A-Z][A-Z\d]{1,3}", content, re.M), parser.UNKNOWN_TAG}
    mapping = {tag: tag for tag in tags}
    options = {"list_tags": tags - {parser.START_TAG}, "delimiter_tags_mapping": {}}
    records = parser(mapping=mapping, skip_unknown_tags=True, **options).parse(content)
    record_count = len(re.findall(rf"^{parser.START_TAG}[ -]", content, re.M))
    if len(records) != record_count:
        raise InputError(
            f"The {format_name} export starts {record_count:,} records but ends {len(records):,}. "
            "It is truncated or damaged."
        )
    rows = [{tag: _join_lines(tag, lines) for tag, lines in record.items()} for record in records]
    frame = pd.DataFrame(rows, dtype=str).fillna("")
    if "N2" in frame:  # RIS has two tags for the abstract
        frame["AB"] = (
            frame["AB"].mask(frame["AB"] == "", frame["N2"]) if "AB" in frame else frame["N2"]
        )
    return Table(frame, [f"Read as a {format_name} export."], text_column="AB")


def _join_lines(tag: str, lines: str | list[str]) -> str:
    if isinstance(lines, str):
        return lines
    return ("; " if tag in LIST_TAGS else " ").join(filter(None, lines))
