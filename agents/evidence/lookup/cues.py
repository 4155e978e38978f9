"""Words beside a figure that hint at where it comes from. How much each one counts is fitted, not set here."""

import re

_IN_CLAUSE = {
    "less": r"\b(?:cheaper|less|lower|fewer|smaller|sav|down|fell|drop|decreas|cut|off\b|below|under|spar|günstiger"
    r"|billiger|weniger|moins|économ|baisse|menos|barat)|便宜|安[いくか]|[少低減减降省短]|節約|[−-]\s*$",
    "more": r"\b(?:more|higher|larger|dearer|up\b|rose|grew|growth|increas|above|extra|teurer|mehr|plus\b|hausse"
    r"|caro)|[贵高増增涨多]|\+\s*$",
    "difference": r"differen|over\b|left|remain|rest|leav|ahead|\bgap|short|(?:fast|slow|light|heavi|long)er"
    r"|swing|spread|from now|\bago|earlier|later|behind|additional"
    r"|unterschied|übrig|bleib|fehl|früher|später|zusätzlich|écart|manqu|retard"
    r"|supplément|[差残剩余]|[上下]回|不足|超[出过過]",
    "total": r"total|\bsum|in all|altogether|combined|comes? to|gesamt|zusammen|итог|合計|合计|总|計|共|총",
    "each": r"\b(?:per|each|apiece|pro|je|par|chacun)\b|/|あたり|当たり|每|均",
    "average": r"averag|midpoint|median|\bmean|schnitt|moyen|平均",
    "multiple": r"^\s*(?:[x×倍]|times|fois|-?mal|-?fach)",
    "tax": r"\b(?:tax|vat|gross|net|mwst|ust|brutto|netto|ttc|ht|tva)\b|税",
    "year": r"year|annual|/yr|jahr|jähr|\ban(?:s|née|nuel\w*)?\b|año|年",
    "month": r"month|/mo|monat|mois|mensuel|\bmes|月",
    "week": r"week|woche|semaine|[週周]",
    "day": r"\bda(?:y|ily)|\btag|täg|jour|[日天]",
    "hour": r"hour|stunde|heure|時間|小时",
    "minute": r"minute|\bmin\b|分",
}
_IN_SENTENCE = {
    "supposed": r"\b(?:if|[wc]ould|should|might|try|set|aim|say|suggest|recommend|consider|assum\w+|wenn|falls"
    r"|würde\w*|sollte\w*|si|conseill\w+|recom\w+)\b|\bI['’]d\b|なら|場合|すすめ|建议|如果|假设",
    "example": r"\b(?:e\.g|example|instance|typical\w*|usually|often|z\. ?B|beispiel\w*|exemple)|例|通常|比如",
}
_JUST_BEFORE = {
    "equals": r"[=＝≈→][\s*~]*$",
    "whole": r"\d\D{0,20}\b(?:of|von|sur)(?: the)?[\s*]+$",
    "bracket": r"[(（][^()（）]{0,12}$",
    "bold": r"\*\*[^*\s]{0,4}$",
}
_PATTERNS = [
    {name: re.compile(pattern, re.I) for name, pattern in table.items()}
    for table in (_IN_CLAUSE, _IN_SENTENCE, _JUST_BEFORE)
]


def cues(opening: str, closing: str, headings: str, sentence: str) -> set[str]:
    """Name the cues of a figure, from the two halves of its clause, its row and column, and its sentence."""
    texts = [(opening[-40:], closing[:30], headings), (sentence,), (opening,)]
    return {
        name
        for table, parts in zip(_PATTERNS, texts, strict=True)
        for name, pattern in table.items()
        if any(map(pattern.search, parts))
    }
