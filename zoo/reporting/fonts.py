"""Font subsets to embed in HTML, for systems with no Chinese, Japanese or Korean font."""

import base64
import io

import regex
from noto_cjk_sans_jp_regular import FONT_PATH

CJK_PATTERN = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\u3000-\u33ff\uff00-\uffef]"
)


def encode_font_subset(text: str) -> str:
    """Return a data URL of a WOFF font with the Chinese, Japanese and Korean glyphs of `text`.

    The result is "" if `text` has no such character.
    """
    if not (characters := set(CJK_PATTERN.findall("".join(set(text))))):
        return ""
    from fontTools import subset

    # All name records are retained, because they contain the font's copyright and licence.
    options = subset.Options(flavor="woff", layout_features=[], hinting=False, name_IDs=["*"])
    with subset.load_font(str(FONT_PATH), options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(unicodes=map(ord, characters))
        subsetter.subset(font)
        subset.save_font(font, buffer := io.BytesIO(), options)
    return f"data:font/woff;base64,{base64.b64encode(buffer.getvalue()).decode()}"
