"""Language codes and names, and the `language` option."""

import re
from collections.abc import Sequence

from zoo.core.errors import InputError

_NAMES = """
af Afrikaans am Amharic ar Arabic az Azerbaijani be Belarusian bg Bulgarian bn Bengali bo Tibetan
br Breton bs Bosnian ca Catalan cs Czech cy Welsh da Danish de German el Greek en English
eo Esperanto es Spanish et Estonian eu Basque fa Persian fi Finnish fr French ga Irish gl Galician
gu Gujarati ha Hausa he Hebrew hi Hindi hr Croatian hu Hungarian hy Armenian id Indonesian
is Icelandic it Italian ja Japanese ka Georgian kk Kazakh km Khmer kn Kannada ko Korean ku Kurdish
ky Kyrgyz la Latin lo Lao lt Lithuanian lv Latvian mk Macedonian ml Malayalam mn Mongolian
mr Marathi ms Malay my Burmese ne Nepali nl Dutch no Norwegian pa Punjabi pl Polish ps Pashto
pt Portuguese ro Romanian ru Russian si Sinhala sk Slovak sl Slovenian so Somali sq Albanian
sr Serbian st Sesotho sv Swedish sw Swahili ta Tamil te Telugu tg Tajik th Thai tl Tagalog
tr Turkish uk Ukrainian ur Urdu vi Vietnamese yi Yiddish yo Yoruba zh Chinese zu Zulu
"""
LANGUAGE_NAMES: dict[str, str] = dict(re.findall(r"(\w+) (\w+)", _NAMES))  # by ISO 639-1 code
ALIASES = {name.lower(): code for code, name in LANGUAGE_NAMES.items()} | {
    **{"nb": "no", "nn": "no", "iw": "he", "fil": "tl", "filipino": "tl", "farsi": "fa"},
    **{"deutsch": "de", "español": "es", "français": "fr", "italiano": "it", "português": "pt"},
    **{"nederlands": "nl", "русский": "ru", "中文": "zh", "日本語": "ja", "한국어": "ko"},
}
ANALYSED_LANGUAGES = "ja", "ko", "zh"  # split by an optional dependency


def parse_languages(language: str | Sequence[str]) -> tuple[str, ...]:
    """Convert the `language` option to ISO 639-1 codes.

    Parameters
    ----------
    language : str or sequence of str
        A code, locale or name in any letter case ("DE", "pt-BR", "german"), or several, as a
        list or separated by commas.

    Returns
    -------
    tuple of str
        The distinct codes, with a language that needs an analyser first.

    Raises
    ------
    InputError
        If a name is unknown, or two of the languages need an analyser.
    """
    names = language.split(",") if isinstance(language, str) else language
    if not isinstance(names, list | tuple) or not names:
        raise InputError(f"language must be a code, a name or a list of them, not {language!r}.")
    codes = []
    for name in names:
        base = re.split("[-_]", str(name).strip().lower())[0]
        if (code := ALIASES.get(base, base)) not in LANGUAGE_NAMES:
            raise InputError(
                f"language must be an English name or one of {', '.join(LANGUAGE_NAMES)}, "
                f"not {name!r}. For another language with spaces, give en and your stop_words."
            )
        codes.append(code)
    if len(set(codes).intersection(ANALYSED_LANGUAGES)) > 1:
        raise InputError(f"language can name only one of ja, ko and zh, not {language!r}.")
    return tuple(sorted(dict.fromkeys(codes), key=lambda code: code not in ANALYSED_LANGUAGES))
