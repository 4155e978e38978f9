"""Checks a claim that something was done: scheduled, remembered, proposed as a pull request, attached and so on."""

import re
from collections.abc import Hashable, Sequence

from agents.evidence.claims import ADDITION, Claim
from agents.evidence.ledger import Evidence, Fault
from agents.evidence.lookup import locales
from agents.evidence.lookup.figures import figures
from agents.evidence.lookup.passages import stems
from agents.evidence.text import literal
from agents.seam import Action, ToolOutput, Turn

_CHANGING_TOOL = re.compile(
    r"(?i)(?:\b|_|(?-i:(?=[A-Z])))(?:schedule|remind|book|create|add|set|save|store|remember|delete|remove|upload"
    r"|attach|update|send|post|cancel|move|write|append|insert|invite|notify|share)(?-i:(?![a-z]))"
)
_CHANGE = re.compile(
    r"(?i)\b(?:scheduled|booked|created|added|saved|stored|deleted|removed|uploaded|attached|updated|sent|posted"
    r"|cancell?ed|moved|ok|done)\b"
)
_LOOKS_BACK = re.compile(
    r"(?i)^\W*(?:yes|ja|oui|はい|是的)|\b(?:already|earlier|above|still|schon|bereits|déjà)\b|すでに|先ほど|之前"
)
_ALSO_BACKED_BY = {
    "scheduled": ("rescheduled", "listed"),
    "rescheduled": ("scheduled",),
    "sent": ("proposed",),
}
"""A reminder "is set" once it was moved or listed, and one is also moved by setting another."""
_SECOND = re.compile(
    r"(?i)\b(?:(?:a second|another|two|zweite|zwei|weitere|deuxième|second|deux) (?:\w+ )?(?:one|remind|erinn|rappel)"
    r"|(?:eine zweite|un (?:second|deuxième|autre)|another) (?:habe|für|am|pour|l[ea]|for|on))|第二个|两个提醒"
)
_OFFER = re.compile(r"(?i)\b(?:if|can|want|not?|wenn|falls|kann|si|peux)\b|n['’]t|如果|可以")
_PERIODS = {
    "day": r"(?:every|each) (?:week|work\w* ?)?(?:day|morning|evening)|daily|täglich|jeden (?:werk)?tag|quotidien"
    r"|chaque (?:jour|matin)|tous les (?:jours|matins)|毎[日朝晩]|平日|每[天日晚]|每个?工作日|day through"
    r"|\d hours|minutes",
    "week": r"(?:every|each) (?:week|\w{3,6}day)|weekly|only on|days\b(?<=\w{7})|wöchentlich"
    r"|jede[n ]+(?:woche|\w+tag|mittwoch)"
    r"|hebdo|(?:chaque|tou\w+ les) (?:semaine|\w+di|dimanche)|毎週|每个?(?:周|星期)|day through",
    "month": r"(?:every|each|of the) month|monthly|monatlich|jeden monat|mensuel|(?:chaque|tous les) mois|毎月|每个?月",
    "other": r"(?:every|each) (?:quarter|year)|quarterly|yearly|annually|jährlich|毎年|每年|每季|only in|cron",
}
_SUBJECT = re.compile(
    r"(?i)\b(?:about|before|ahead|to (?!\d)|vor|avant|pour (?=\w+er\b)).*?(?=, and | is set|$)"
)
"""What a reminder is about may have a day and a time of its own."""
_BY_EMAIL = re.compile(r"(?i)\b(?:by|via|per|par) (?:e-?mail|sms)|メールで|邮件提醒")
_FORMATS = {
    r"\b(?:chart|graph|plot|histogramm?e?|diagramm?|grafik|graphique)s?\b|グラフ|图表|[线状饼势]图": (
        "png|jpe?g|gif|svg|webp|pdf|html?|xlsx|pptx|docx"
    ),
    r"\b(?:excel|workbook|spreadsheet)": "xlsx?|ods|[ct]sv",
    **{rf"(?<![a-z.]){name}(?![a-z])": name for name in ("pdf", "png", "svg", "csv", "ics", "zip")},
}
_NAME = re.compile(
    r"(?a)(?<![\w/.-])(?:out/|article/)?([\w-]+\.(?:[ct]sv|xlsx|pdf|png|svg|docx|pptx|md|zip|py|sh|sql))\b"
)


async def check_action(claim: Claim, claims: Sequence[Claim], turn: Turn, evidence: Evidence) -> Fault | None:
    """`claims` are all those of the answer, since one call does not back two deeds."""
    is_hearsay = not claim.by_author and evidence.is_cited(claim.sentence)
    if is_hearsay or any(map(_reports_a_change, await turn.ledger.outputs())):
        return None
    alike = [each for each in claims[: claims.index(claim)] if each.kind == claim.kind]
    is_further = bool(alike and (ADDITION.search(claim.clause) or re.search("and I['’]ve|并已", claim.text)))
    listing = [*await turn.files.listing()]
    if claim.kind == "attached":
        if _is_attached(claim, listing, is_further):
            return None
        problem = "no such file is in out/. Write it there, or say that it was not done."
        return claim.fault(problem, "no such file is attached")
    actions = await _actions_behind(claim, turn)
    if claim.kind in ("sent", "saved") and _may_have_left_no_action(claim, listing, evidence):
        return None
    if not actions:
        mark = "no pull request was opened" if claim.kind == "proposed" else f"nothing was {claim.kind}"
        return claim.fault("no tool call did that. Make the call, or say that it was not done.", mark)
    if "scheduled" not in claim.kind or any(action.kind == "listed" for action in actions):
        return None
    record = "; ".join(action.text for action in actions)
    problem = f"what is on record is “{literal.shortened(record, 200)}”. Correct the answer or the schedule."
    is_second = _SECOND.search(claim.rest) and not _OFFER.search(claim.rest)
    is_repeated = _timing(claim.clause) and _timing(claim.clause) <= _timing(record)
    if len(actions) == 1 and (is_second or (is_further and not is_repeated)):
        return claim.fault(problem, "only one was scheduled")
    return claim.fault(problem, "it was scheduled otherwise") if _differs(claim, record) else None


def _reports_a_change(output: ToolOutput) -> bool:
    """An operator's own tool may have done the deed, in a calendar or a wiki."""
    return bool(_CHANGING_TOOL.search(output.tool) or _CHANGE.search(output.text[:40]))


async def _actions_behind(claim: Claim, turn: Turn) -> list[Action]:
    """Find the calls of this turn that back a claim. "Yes, I scheduled it" may speak of an earlier turn."""
    looks_back = turn.cause == "schedule" or _LOOKS_BACK.search(claim.text)
    kinds = {claim.kind, *_ALSO_BACKED_BY.get(claim.kind, ())}
    actions = await turn.ledger.actions()
    return [action for action in actions if action.kind in kinds and (looks_back or action.turn == turn.id)]


def _may_have_left_no_action(claim: Claim, listing: Sequence[str], evidence: Evidence) -> bool:
    """Whether what was sent or saved may be an earlier post, the sandbox's work, a memory or someone else's deed."""
    if _LOOKS_BACK.search(claim.text) or not (claim.by_author or evidence.actions):
        return True
    is_mail = re.search(r"(?i)mail|[ck]alend|invit|メール|カレンダー|邮件|日[历程]", claim.clause)
    in_sandbox = evidence.runs or (claim.kind == "saved" and listing)
    words = stems(claim.clause)
    return bool(in_sandbox and not is_mail) or any(
        len(words & stems(done)) > len(words) / 2 for done in evidence.actions
    )


def _differs(claim: Claim, record: str) -> bool:
    """Whether it gives days, dates, times or periods, and none of them is the one on record."""
    said, known = _timing(re.sub(_SUBJECT, "", claim.rest)), _timing(record)
    if known and not any(facet == "period" for facet, _ in known):
        known.add(("period", "once"))
    known |= {("date", (int(month), int(day))) for day, month in re.findall(r"\b(\d\d?)\.(\d\d?)\.", record)}
    compared = {facet for facet, _ in said} & {facet for facet, _ in known}
    is_by_email = _BY_EMAIL.search(claim.text) and not _BY_EMAIL.search(record)
    # A series on record lists each of its days, unless it gives a range.
    has_more_days = ("period", "week") in said and {day for day in said - known if day[0] == "weekday"}
    is_range = re.search(
        r"(?i)through|cron|weekday|werktag|平日|工作日|\w(?:day|tag|di) ?(?:[–-]|to|bis|au)", record
    )
    return bool(
        is_by_email
        or (has_more_days and "weekday" in compared and not is_range)
        or compared - {facet for facet, _ in (said | _timing(claim.text)) & known}
    )


def _timing(text: str) -> set[tuple[str, Hashable]]:
    text = text.lower()
    days = locales.weekdays().items()
    found: set[tuple[str, Hashable]] = {
        ("weekday", number) for name, number in days if re.search(rf"(?<![a-z]){name}s?(?![a-z])", text)
    }
    found |= {("period", period) for period, names in _PERIODS.items() if re.search(names, text)}
    for figure in figures(text):
        found |= {("date", (day.month, day.day)) for day in figure.days if day.day}
        found |= {("time", minutes % 720) for minutes in figure.values if figure.kind == "time"}
    return found


def _is_attached(claim: Claim, listing: Sequence[str], is_further: bool) -> bool:
    paths = [path for path in listing if path.startswith(("out/", "article/"))]
    known = {path.rpartition("/")[2] for path in listing if path.startswith(("in/", "out/", "article/"))}
    said = claim.rest.partition(";")[0]
    formats = [endings for names, endings in _FORMATS.items() if re.search(names, said, re.IGNORECASE)]
    has_formats = all(
        re.search(rf"(?im)\.(?:{endings})$", "\n".join([*paths, *known])) for endings in formats
    )
    return len(paths) > is_further and has_formats and known.issuperset(_NAME.findall(said))
