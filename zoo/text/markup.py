"""Removal of HTML, entities, URLs, e-mail addresses and placeholder texts, in linear time.

An HTML parser would read the plain text `a<b and c>d` or `<IBM>` as a tag, so tags are matched
by a stricter grammar. Every unbounded repetition is possessive, and none is rescanned.
"""

import html
import re
from collections.abc import Sequence
from functools import cache
from html.entities import html5

SEPARATOR = " . "  # replaces what is removed, so that no phrase crosses it

MAX_PLACEHOLDER_LENGTH = 60
PLACEHOLDER = r"""(?ix) \W* (?:
    n[/.]?a | nan | nat | null | nil | none | undefined | not\ (?:available|applicable)
  | no\ (?:abstract|summary|description|text|title|content)
    (?:\ (?:is\ )?(?:available|provided|found))? (?:\ for\ this\ \w+)?
  | (?:an\ )?(?:abstract|summary|description|text|content)\ (?:is\ )?
    (?:not\ (?:available|provided)|unavailable|missing)
  | (?:this\ )?(?:message|comment|post|tweet)\ (?:was|has\ been|is)
    \ (?:deleted|removed|unavailable)
  | you\ deleted\ this\ message | (?:media|image|video|audio|sticker|gif)\ omitted
  | (?<=[\[(<]) \ ? (?:(?:comment\ |post\ )?(?:deleted|removed)(?:\ by\ \w+)? | redacted | blank
    | empty | missing | unavailable | no\ (?:answer|response|comment|subject))
  | (?<=\#) (?:name|value|ref|num|div/0)(?=[!?])
  # The same messages of Excel, Reddit and WhatsApp in other locales.
  | (?<=[\#¿¡]) (?: (?:wert|bezug|zahl|nombre|nome?|naam|valore?|valeur|waarde|rif)(?=[!?])
    | (?:nv|n/[bd])$ )
  | (?<=[\[<]) (?: gelöscht | entfernt | supprimé | (?:elimin|borr|apag|exclu|remov)[aií]do
    | eliminato | rimosso | verwijderd | удалено | medien\ ausgeschlossen | médias\ omis
    | multimedia\ omitido | media\ (?:omessi|weggelaten) | mídia\ oculta )
) \W*"""
DELETION_MARKER = r"\[(?:deleted|removed)\]"  # also follows a title that was joined to its body
WORKBOOK_ESCAPE = r"_x00[01][\dA-Fa-f]_"  # a control character, as openpyxl returns it

INLINE_TAGS = frozenset(
    "a abbr b big del em font i ins mark s small span strike strong sub sup tt u wbr".split()  # noqa: SIM905
)
HTML_TAGS = INLINE_TAGS.union(
    """article aside blockquote body br button caption center cite code dd div dl dt figcaption
    figure footer form h1 h2 h3 h4 h5 h6 head header hr html iframe img input li link main meta
    nav ol p pre section table tbody td tfoot th thead title tr ul""".split()  # noqa: SIM905
)
TAG = r"""(?ix)
    <(?P<slash>/?) (?P<name>[a-z][\w:-]*+)
    (?P<attributes>(?: \s*+ (?:
        [\w:.@-]++ \s*+ = \s*+ (?: \\?"[^"]*+" | '[^']*+' | [^\s"'<>]++ )
      | (?: allowfullscreen|async|autoplay|checked|controls|crossorigin|defer|disabled|download
          | hidden|itemscope|loop|multiple|muted|noshade|nowrap|readonly|required|selected
          | alt|data-[\w-]++ )\b
    ))*+) \s*+ (?P<self_closing>/?)>
  | <(?: !doctype | \?xml | !\[(?:end)?if )[^<>]*+> | <!\[cdata\[
"""
CLOSING_TAG = r"</([A-Za-z][\w:-]*+)"
HIDDEN_START = r"(?i)<!--|<(script|style)(?:\s[^<>]*+)?>"
ENTITY = (
    r"(?i)&(?:amp;)*(?:(\#\d{1,7}|\#x[\da-f]{1,6}|[a-z][a-z\d]{1,31});|(amp|nbsp|quot|lt|gt)\b)"
)

# An address ends where a script without spaces begins.
_UNSPACED = r"\u0e00-\u109f\u1780-\u17ff\u2e80-\uffef"
_ALPHANUMERIC = rf"[^\W{_UNSPACED}]"
# It also ends at an unbalanced parenthesis, and at a comma before a final word.
_URL_CHARACTER = rf"""[^\s<>"“”«»—(),{_UNSPACED}]"""
_URL_TAIL = (
    rf"(?:{_URL_CHARACTER}++|\((?:{_URL_CHARACTER}|,)*+\)|,(?![^\W\d_]++\W*+(?!\S))"
    r"|(?<=/wiki/)\w++)*+"
)
_GENERIC_DOMAINS = "com|org|net|edu|gov"
_PATH_DOMAINS = (  # a list, because "either.Or/else" is text with a missing space
    f"{_GENERIC_DOMAINS}|info|io|co|ly|me|tv|be|gl|gg|fm|ai|app|dev|int|eu|uk|us|ca|au|nz|de|at|ch"
    "|fr|es|it|pt|br|nl|se|no|dk|fi|pl|cz|ru|ua|tr|in|cn|jp|kr|tw|mx|ar|za"
    "|to|tt|cc|gd|ws|li|ms|st|ie|il|gr|hu|ro|id|sg|hk|xyz"
)
ADDRESS = rf"""(?x)
    (?i: https?:\\?/\\?/|(?<![a-z])(?:[a-z][a-z\d]{{1,9}}://|www\d?\.|mailto:|doi:10\.) )
    {_URL_TAIL}
  | (?<![\d.]) 10\.\d{{4,9}}/[A-Za-z] {_URL_TAIL}
  | (?<!{_ALPHANUMERIC}) (?:
        (?:{_ALPHANUMERIC}|[.%+'-]){{1,64}}+ @ (?!s\.) (?:{_ALPHANUMERIC}|-){{1,63}}+
        (?:\.(?:{_ALPHANUMERIC}|-){{1,63}}+)++
      | (?:[A-Za-z\d-]{{1,63}}+\.){{1,6}} (?:{_PATH_DOMAINS}) (?::\d++)?/ {_URL_TAIL}
    )
  | (?<=[A-Za-z\d]) \.(?:{_GENERIC_DOMAINS}|co\.uk)(?![A-Za-z\d])  # Amazon.com keeps its name
"""
# Starts with a literal, which `re` finds quickly, so that most documents skip ADDRESS.
DOMAIN_HINT = re.compile(
    rf"\.(?=\w)(?:(?<=[wW]{{3}}\.)|(?<=www\d\.)|(?<=10\.)\d{{4,9}}/|[a-z]{{2,4}}[/:]"
    rf"|(?:{_GENERIC_DOMAINS}|uk)(?![A-Za-z]))"
)

_compile_pattern = cache(re.compile)


def blank_placeholders(texts: Sequence[str]) -> list[str]:
    """Replace each text that denotes a missing value, such as "[deleted]", with ""."""
    return [
        "" if len(text) <= MAX_PLACEHOLDER_LENGTH and _is_placeholder(text) else text
        for text in texts
    ]


def strip_markup(text: str) -> str:
    """Return `text` without HTML, URLs and e-mail addresses, and with its entities decoded."""
    if "<" in text:
        text = _strip_html(text)
    if "&" in text:
        text, entity_count = _compile_pattern(ENTITY).subn(_decode_entity, text)
        if entity_count and "<" in text:  # escaped HTML, as in RSS feeds
            text = _strip_html(text)
    if "_" in text:
        text = _compile_pattern(WORKBOOK_ESCAPE).sub(" ", text)
    if "[" in text:
        text = _compile_pattern(DELETION_MARKER).sub(SEPARATOR, text)
    if _may_contain_address(text):
        text = _strip_addresses(text)
    return text


def _strip_addresses(text: str) -> str:
    """Apply ADDRESS, which is slow, only to the space-delimited chunks that may contain one."""
    return " ".join(
        _compile_pattern(ADDRESS).sub(SEPARATOR, chunk)
        if not chunk.isalpha() and _may_contain_address(chunk)
        else chunk
        for chunk in text.split(" ")
    )


def _may_contain_address(text: str) -> bool:
    return (
        "@" in text
        or ("/" in text and ("://" in text or ":\\/" in text))
        or bool(DOMAIN_HINT.search(text))
    )


def _is_placeholder(text: str) -> bool:
    return bool(_compile_pattern(PLACEHOLDER).fullmatch(text))


def _decode_entity(match: re.Match[str]) -> str:
    name = match[1] or match[2]
    if name.startswith("#"):
        return html.unescape(f"&{name};")
    if character := html5.get(f"{name};") or html5.get(f"{name.lower()};"):
        return character
    return f"&{name};"  # plain text, such as "AT&amp;Co;"


def _strip_html(text: str) -> str:
    text = _strip_hidden_elements(text)
    closed_names = set(map(str.lower, _compile_pattern(CLOSING_TAG).findall(text)))

    def replace_tag(match: re.Match[str]) -> str:
        name = (match["name"] or "html").lower()
        if name in INLINE_TAGS:
            return "" if _is_inside_word(match, name) else " "
        is_tag = name in HTML_TAGS or name in closed_names or match["self_closing"]
        return SEPARATOR if is_tag or "=" in match["attributes"] else match[0]

    return _compile_pattern(TAG).sub(replace_tag, text)


def _is_inside_word(tag: re.Match[str], name: str) -> bool:
    """Test whether an inline tag splits no word: `H<sub>2</sub>O`, `1<sup>st` or `<b>T</b>ide`."""
    if name in ("sub", "wbr"):
        return True
    text, (start, end) = tag.string, tag.span()
    if name == "sup":  # after a letter, it is a footnote marker
        return not tag["slash"] and text[start - 1 : start].isdigit()
    if tag["slash"]:  # an element of one letter
        return text[start - 2 : start - 1] == ">" and text[start - 1].isalpha()
    return text.startswith("</", end + 1) and text[end].isalpha()


def _strip_hidden_elements(text: str) -> str:
    """Remove scripts, styles and comments. One that is never closed is text."""
    parts, position, unclosed = [], 0, set()
    for start in _compile_pattern(HIDDEN_START).finditer(text):
        end_pattern = rf"(?i)</{start[1].casefold()}\s*+>" if start[1] else "-->"
        if start.start() < position or end_pattern in unclosed:
            continue
        if end := _compile_pattern(end_pattern).search(text, start.end()):
            parts.append(text[position : start.start()])
            position = end.end()
        else:
            unclosed.add(end_pattern)
    return SEPARATOR.join([*parts, text[position:]])
