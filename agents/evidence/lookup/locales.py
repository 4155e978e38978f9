"""How languages write numbers, money and months. The words come from CLDR."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import product

import regex
from babel import Locale
from babel.numbers import get_currency_name, get_decimal_symbol, get_territory_currencies
from babel.units import format_unit
from justext import get_stoplist, get_stoplists  # type: ignore[import-untyped]
from unicode_rbnf import FormatPurpose, RbnfEngine

LOCALES = (  # noqa: SIM905
    "en_US en_GB en_IN de_DE es_ES fr_FR it_IT pt_BR nl_NL pl_PL cs_CZ ro_RO sv_SE ru_RU uk_UA el_GR tr_TR "
    "id_ID vi_VN hi_IN ar_EG he_IL th_TH ja_JP zh_CN zh_TW ko_KR"
).split()
"""A word that means two things, such as "billion", means what it does in the first of these that has it."""
_JARGON = {"bn": 1e9, "bln": 1e9, "mn": 1e6, "tn": 1e12, "hundred": 100, "dozen": 12, "千": 1e3}
_JARGON |= {"万亿": 1e12} | dict.fromkeys(
    ["¢", "ct", "cent", "cents", "centimes", "pence", "p", "分钱"], 0.01
)
"""The multipliers that CLDR leaves out."""
_SIZES = {
    "duration": {"millisecond": 0.001, "second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
    | {"month": 2628000, "year": 31536000},
    "length": {
        "millimeter": 0.001,
        "inch": 0.0254,
        "centimeter": 0.01,
        "foot": 0.3048,
        "meter": 1,
        "kilometer": 1000,
        "mile": 1609.344,
    },
    "mass": {"gram": 1, "pound": 453.592, "kilogram": 1000, "tonne": 1e6},
    "digital": {"kilobyte": 1e3, "megabyte": 1e6, "gigabyte": 1e9, "terabyte": 1e12},
    "volume": {"milliliter": 1e-6, "liter": 0.001, "gallon": 0.003785412, "cubic-meter": 1},
    "area": {"square-foot": 0.092903, "square-meter": 1, "hectare": 1e4, "square-kilometer": 1e6},
    "power": {"watt": 1, "kilowatt": 1e3, "megawatt": 1e6, "gigawatt": 1e9},
    "pressure": {"pound-force-per-square-inch": 6894.757, "bar": 1e5, "kilopascal": 1e3, "megapascal": 1e6},
}
_UNSPACED = {"ja": r"[\p{Hiragana}\p{Katakana}]", "zh": r"\p{Han}", "th": r"\p{Thai}"}


def language_of(text: str) -> str:
    """Tell a text's language by its commonest words. Return "" if too few of them stand in it."""
    for code, letter in _UNSPACED.items():
        if len(regex.findall(letter, text[:5000])) > len(text[:5000]) / 10:
            return code
    words = Counter(regex.findall(r"[\p{L}\p{M}]{2,}", text[:5000].lower()))
    hits = {
        code: sum(words[word] for word in stop.intersection(words)) for code, stop in _stop_words().items()
    }
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] >= max(3, words.total() / 5) else ""


@cache
def decimal_mark(language: str) -> str:
    return get_decimal_symbol(language) if language else ""


@cache
def scales() -> dict[str, float]:
    """Map words such as "million", "Mrd" and "億" to what they multiply by."""
    found = dict(_JARGON)
    for locale in _locales():
        for width, forms in locale.compact_decimal_formats.items():
            for power, pattern in (pair for form in forms.values() for pair in form.items()):
                word = " ".join(regex.sub(r"[0'.\p{Cf}]", "", pattern.pattern).lower().split())
                # Only English initials are understood everywhere: "5 N" is not 5,000.
                if word and (width == "long" or len(word) > 2 or locale.territory == "US"):
                    found.setdefault(word, int(power) / 10 ** (pattern.pattern.count("0") - 1))
    return found | {
        lead + word: times * found[word] for lead, times in (("百", 100), ("千", 1000)) for word in "万萬億亿"
    }


@cache
def units() -> dict[str, str]:
    """Map the signs, codes and names of currencies and of "percent" to one sign each."""
    found = {"%": "%", "元": "¥", "yuan": "¥", "ドル": "$", "欧元": "€", "英镑": "£", "ユーロ": "€"}
    codes = dict.fromkeys(get_territory_currencies(locale.territory or "")[0] for locale in _locales())
    for code in codes:
        sign = _locales()[0].currency_symbols.get(code, code)[-1:].strip(code) or code
        names = [code] if sign == code else [code, sign]
        for locale in _locales():
            if code in ("USD", "EUR", *get_territory_currencies(locale.territory or "")):
                names += [locale.currency_symbols.get(code, code), *_currency_names(code, locale)]
        found = {name.lower(): sign for name in names} | found
    for locale in _locales():
        for count in (1, 2, 5):
            name = format_unit(count, "concentr-percent", locale=locale)
            found[regex.sub(r"\d", "", name).strip().lower()] = "%"
    return found


@cache
def measures() -> dict[str, tuple[str, float]]:
    """Map the names of units such as "km" and "Stunden" to what they measure and to their size."""
    found = {"tonnes": ("mass", 1e6), "tonne": ("mass", 1e6), "s": ("duration", 1.0)}
    found |= {"kb": ("digital", 1e3), "mb": ("digital", 1e6), "gb": ("digital", 1e9), "tb": ("digital", 1e12)}
    found |= {"kwh": ("energy", 3.6e6), "mwh": ("energy", 3.6e9), "gwh": ("energy", 3.6e12)}
    for locale, (dimension, sizes), in_full, count in product(
        _locales(), _SIZES.items(), (True, False), (1, 5)
    ):
        for unit, size in sizes.items():
            name = format_unit(count, f"{dimension}-{unit}", "long" if in_full else "short", locale=locale)
            found.setdefault(regex.sub(r"[\d.]", "", name).strip().lower(), (dimension, size))
    # One language's initial, such as "W" for a week, is another's watt.
    return {
        name: measure for name, measure in found.items() if not regex.fullmatch("[^ghlmst\\P{Latin}]?", name)
    }


@cache
def periods() -> dict[str, float]:
    """Map what may follow the "per" of a rate to its length in seconds."""
    found = {name: size for name, (dimension, size) in measures().items() if dimension == "duration"}
    return found | dict.fromkeys(["mo", "月"], found["month"])


@cache
def currency_stems() -> set[str]:
    """Return how the words in currencies' names begin: "yuan" and "Pfund" follow an amount, and count nothing."""
    codes = ("USD", "GBP", "CNY", "INR", "CHF")
    names = (get_currency_name(code, 5, one) for one in _locales() for code in codes)
    return {word[:4] for name in names for word in regex.findall(r"[\p{L}\p{M}]+", name.lower())}


@cache
def months(width: str) -> dict[str, int]:
    """Map the months' names, "wide" or "abbreviated", to their numbers."""
    return {
        name.lower().rstrip("."): number
        for locale in reversed(_locales())
        for context in ("format", "stand-alone")
        for number, name in locale.months[context][width].items()
    }


@cache
def weekdays() -> dict[str, int]:
    """Map the names of the days of the week to their numbers."""
    names = {name.lower(): day for one in _locales() for day, name in one.days["format"]["wide"].items()}
    short = {name: number for number, name in Locale("zh").days["format"]["abbreviated"].items()}
    return names | short | {name[:2]: number for name, number in names.items() if "曜" in name}


@cache
def date_words() -> set[str]:
    """Return the words that join a date's parts, such as the "de" of "5 de marzo"."""
    patterns = [str(one.date_formats["long"]) + str(one.datetime_skeletons["yMMMM"]) for one in _locales()]
    return {"of", "del", *(word for pattern in patterns for word in regex.findall(r"'(\w+)'", pattern))}


@cache
def number_words(language: str) -> dict[str, int]:
    """Map the words for 0 to 100, in English and in this language, to their values."""
    ones = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
    roman = {"x" * (value // 10) + ones[value % 10]: value for value in range(40)}
    found = {numeral: value for numeral, value in roman.items() if len(numeral) > 1}
    for code in dict.fromkeys(["en", language or "en"]):
        engine = RbnfEngine.for_language(code)
        for purpose in [FormatPurpose.CARDINAL, *([FormatPurpose.ORDINAL] if code == "en" else [])]:
            for value in range(101):
                spellings = engine.format_number(value, purpose).text_by_ruleset.items()
                found |= {
                    word.replace("\u200b", ""): value for rules, word in spellings if "financial" not in rules
                }
    return found


def _currency_names(code: str, locale: Locale) -> Iterator[str]:
    for count in (1, 2, 5):
        name = get_currency_name(code, count, locale)
        yield name
        if code == "USD":  # People leave out the country: the word that Canada's currency shares is "dollar".
            shared = set(regex.findall(r"\w{2,}", get_currency_name("CAD", count, locale)))
            yield from shared.intersection(regex.findall(r"\w{2,}", name)) - {"de", "la"}


@cache
def _locales() -> list[Locale]:
    return [Locale.parse(name) for name in LOCALES]


@cache
def _stop_words() -> dict[str, frozenset[str]]:
    names = {locale.language: Locale(locale.language).english_name for locale in _locales()}
    units = {name for name in measures() if len(name) < 3}  # The Turkish list has "kg".
    return {code: get_stoplist(name) - units for code, name in names.items() if name in get_stoplists()}
