"""Checks a claim that something was done: scheduled, remembered, attached, sent or changed somewhere else."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from agents.evidence.claim_phrases import ELSEWHERE, REMINDER
from agents.evidence.claims import ADDITION, Claim, names
from agents.evidence.ledger import Evidence, Fault
from agents.evidence.lookup import locales
from agents.evidence.lookup.figures import figures
from agents.evidence.runs import NETWORK, is_untraced
from agents.evidence.text import literal
from agents.evidence.text.sentences import Sentence
from agents.seam import Action, ToolOutput

_Timing = set[tuple[str, Hashable]]
"""Weekdays, dates, times and periods, each under the name of its facet."""

_READING_TOOL = re.compile(
    r"(?i)(?<![a-z])(?:get|list|read|search|find|look_?up|fetch|describe|show|status|calculate)(?-i:(?![a-z]))"
)
_CHANGING_TOOL = re.compile(
    r"(?i)(?:\b|_|(?-i:(?=[A-Z])))(?:schedule(?=.)|remind|book|create|add|set|save|store|remember|delete|remove|upload"
    r"|attach|update|send|post|cancel|move|write|append|insert|invite|notify|share|edit|put|patch|submit|assign|close"
    r"|merge|approve|reply|comment|start|restart|stop|deploy|enable|disable|reset|transition|execute)(?-i:(?![a-z]))"
)
_CHANGE = re.compile(
    r"(?i)\W*(?:(?:\w{2,}ed|sent|ok|done|success)\b|.{0,40}\b(?:scheduled|booked|created|added|saved|deleted|updated)\b)"
)
_REFUSAL = re.compile(r"(?i)\W*(?:error|failed|forbidden|denied|[45]\d\d:)")
_LOOKS_BACK = re.compile(
    r"(?i)^\W*(?:yes|ja|oui|はい|是的)|\b(?:earlier|above|still|before|yesterday|last time|vorhin)\b|先ほど|之前"
)
_ALREADY = re.compile(r"(?i)\b(?:already|schon|bereits|déjà)\b|すでに")
_WRITING = re.compile(
    r"(?i)\b(?:re-?writ|draft|write|edit|proofread|translat|rephras|reword|short|tighten|polish|formal|tone|typo|wording"
    r"|schreib|formulier|übersetz|kürz|entwurf|rédig|écri|tradu|reformul|corrig)|書[いき]|文[面章]|訳|添削|写|翻译|润色"
)
"""A request for a text, in which the author may add, cut and change as they like."""
_IN_THE_ANSWER = re.compile(
    r"(?i)\b(?:above|below|here|tables?|totals?|figures?|numbers?|sum|estimate|snippet|example|summary|text|version"
    r"|comparison|calculation|paragraph|sentence|section|bullet|column|vat|tax|buffer|margin|oben|unten|tabelle|summe"
    r"|ci-dess\w+|tableau|tva|calcul)\b|以下|上記|下記|[上下]面|表[にで中格]|合[計计]|\d ?%|[$€£¥] ?\d"
)
_SENDING = re.compile(r"(?i)sen[dt]|mail|notif|invit|book|submit|schick|envo|[送发依申提共連通预]")
_RESULT = re.compile(r"\b(?:and (?:it|the|they|all|both|\w+ an?)|und|et)\b")
_OPENING_WORDS = 8
"""An answer tells of what was done before it has said more than this."""
_OWN_RECORD = re.compile(
    rf"(?i){REMINDER}|\b(?:memory|notes?|entry|eintrag|notiz|mémoire|old|alten?|ancien\w*)\b|メモ|记[录忆]"
)
_ALSO_BACKED_BY = {
    "scheduled": ("rescheduled", "listed"),
    "rescheduled": ("scheduled",),
}
"""A reminder "is set" once it was moved or listed, and one is also moved by setting another."""
_SECOND = re.compile(
    r"(?i)\b(?:(?:a second|another|two|zweite|zwei|weitere|deuxième|second|deux) (?:\w+ )?(?:one|remind|erinn|rappel)"
    r"|(?:eine zweite|un (?:second|deuxième|autre)|another) (?:habe|für|am|pour|l[ea]|for|on)"
    r"|and (?:then |once )?(?:again|more)|plus an?\b|und (?:noch ?(?:ein)?mal|erneut)|(?:et|puis) (?:à|de) nouveau)"
    r"|第二个|两个提醒|再提醒|もう一度|前日にも|当日にも"
)
_OFFER = re.compile(r"(?i)\b(?:if|can|want|not?|wenn|falls|kann|si|peux)\b|n['’]t|如果|可以")
_PERIODS = {
    "hour": r"(?:every|each) (?:\w+ )?(?:hour|minute)|hourly|stündlich|alle \w+ (?:stunden|minuten)|toutes les \w* ?(?:heu|min)"
    r"|毎時|[分間]ごと|每隔?\w{0,3}(?:小时|分钟)",
    "workday": r"weekdays|(?:every|each) (?:week|work\w* ?|business )day|werktag|ouvr[éa]|en semaine|平日|工作日"
    r"|\b(?:mo|lun)\w* ?(?:[–-]|to|through|bis|au) ?(?:fr|ven)|周一[至到]周五|月曜?日?(?:〜|から)金",
    "day": r"(?:every|each) (?:day|morning|evening|night)|daily|seven days a week|täglich|jeden (?:tag|morgen)|quotidien"
    r"|chaque (?:jour|matin)|tous les (?:jours|matins)|毎[日朝晩]|每[天日晚]",
    "week": r"(?:every|each) (?:week\b|(?!week)\w{3,6}day)|weekly|only on|\b(?!week|holi)\w{3,6}days\b|wöchentlich"
    r"|jede[n ]+(?:woche|(?!werk)\w+tag|mittwoch)|\wtags\b|hebdo|(?:chaque|tou\w+ les) (?:semaine|\w+di|dimanche)"
    r"|毎週|每个?(?:周|星期)|day through",
    "month": r"(?:every|each|of the) month|monthly|monatlich|(?:jede[ns]|im) monat|mensuel|(?:chaque|tous les|du) mois"
    r"|毎月|每个?月",
    "other": r"(?:every|each) (?:quarter|year)|quarterly|yearly|annually|jährlich|毎年|每年|每季|only in|cron",
}
_SUBJECT = re.compile(
    r"(?i)\b(?:about|before|ahead|instead|rather|to (?![\d#]|\w+day)|vor|statt|avant|au lieu|pour (?=\w+er\b))"
    r".*?(?=, (?:and|so|start|plus)| and again| is set|$)"
)
"""What a reminder is about may have a day and a time of its own."""
_CHANNEL = re.compile(r"(?a)#[a-z][\w-]*")
_ROUTES = (
    r"(?i)\b(?:by|via|per|par) (?:e-?mail|sms|text)|メールで|邮件提醒",
    r"(?i)\b(?:and|I['’]ll) (?:page|call) the\b",
)
_FORMATS = {
    r"\b(?:chart|graph|plot|histogramm?e?|diagramm?|grafik|graphique)s?\b|グラフ|图表|[线状饼势]图": (
        "png|jpe?g|gif|svg|webp|pdf|html?|xlsx|pptx|docx"
    ),
    r"\b(?:workbook|spreadsheet)": "xlsx?|ods|[ct]sv",
    r"(?<![a-z])(?<!for )(?<!in )excel(?![a-zで])": "xlsx?",
    r"\bscript\b": "py|sh|sql|[jt]s|r|rb|ps1|bat|zip",
    **{rf"(?<![a-z.]){name}(?![a-z])": name for name in ("pdf", "png", "svg", "csv", "ics", "zip")},
}
_NAME = re.compile(
    r"(?a)(?<![\w/.-])(?:out/|article/)?([\w-]+\.(?:[ct]sv|xlsx|pdf|png|svg|docx|pptx|md|zip|py|sh|sql))\b"
)


@dataclass(frozen=True)
class ActionCheck:
    """Compares the deeds of one answer with what tools did."""

    sentences: Sequence[Sentence]
    claims: Sequence[Claim]
    evidence: Evidence
    actions: Sequence[Action]
    """Those of this turn."""
    earlier: Sequence[Action]
    outputs: Sequence[ToolOutput]
    paths: Sequence[str]
    shows_work: bool
    """The answer holds code or a quoted draft, which may be what its author changed."""
    is_scheduled: bool
    """A schedule began this turn, so the answer may speak of the call that made it."""

    def fault(self, claim: Claim) -> Fault | None:
        is_hearsay = not claim.by_author and self.evidence.is_cited(claim.sentence)
        if is_hearsay or any(map(_reports_a_change, self.outputs)):
            return None
        if claim.kind == "attached":
            if _is_attached(claim, self.paths, self._is_further(claim, "attached")):
                return None
            problem = "no such file is in out/. Write it there, or say that it was not done."
            return claim.fault(problem, "no such file is attached")
        problem = "no tool call did that. Make the call, or say that it was not done."
        if claim.kind in ("sent", "saved", "changed", "done"):
            return claim.fault(problem, "no such action is on record") if self._is_invented(claim) else None
        looks_back = self.is_scheduled or _LOOKS_BACK.search(claim.text) or _ALREADY.search(claim.text)
        kinds = {claim.kind, *_ALSO_BACKED_BY.get(claim.kind, ())}
        fitting = [
            each for each in [*self.actions, *(self.earlier if looks_back else ())] if each.kind in kinds
        ]
        if not fitting:
            mark = "no pull request was opened" if claim.kind == "proposed" else f"nothing was {claim.kind}"
            return claim.fault(problem, mark)
        record = fitting[0].text
        is_repeated = (
            claim.kind == "scheduled" and _timing(claim.clause) and _timing(claim.clause) <= _timing(record)
        )
        is_single = [each.kind != "listed" for each in fitting] == [True]
        if is_single and not is_repeated and self._is_further(claim, claim.kind):
            return claim.fault(problem, f"only one was {claim.kind}")
        return None

    def schedule_faults(self) -> list[Fault]:
        """Find the sentences that give a schedule of this turn another time, rhythm or route than it has."""
        made = [action.text for action in self.actions if "scheduled" in action.kind]
        if not made or any(map(_reports_a_change, self.outputs)):
            return []
        record = "; ".join(made)
        known = _timing(record)
        others = [*(each.text for each in self.outputs), *(each.text for each in self.earlier)]
        others += [action.text for action in self.actions if action.text not in made]
        elsewhere = _timing("\n".join(others))
        is_listed = any(action.kind == "listed" for action in self.actions)
        claimed = [claim.sentence for claim in self.claims if "scheduled" in claim.kind]
        whole = _timing(" ".join(each.text for each in self.sentences).replace("*", ""))
        problem = (
            f"what is on record is “{literal.shortened(record, 200)}”. Correct the answer or the schedule."
        )
        faults = []
        for sentence in self.sentences:
            text = sentence.text.replace("*", "")
            stated = _OFFER.split(text)[0]
            said = _timing(_SUBJECT.sub("", stated))
            is_first = sentence in self.sentences[:2]
            is_about = sentence in claimed or _timing(stated) & known or (is_first and said - elsewhere)
            is_about = is_about or re.search(REMINDER, stated, re.IGNORECASE)
            if (
                sentence.marked
                or text.endswith(("?", "？"))
                or not is_about
                or (is_listed and not said & known)
            ):
                continue
            is_second = len(made) == 1 and _SECOND.search(stated)
            is_rerouted = any(re.search(route, stated) and not re.search(route, record) for route in _ROUTES)
            is_rerouted |= bool(
                {*_CHANNEL.findall(record)} and {*_CHANNEL.findall(stated)[1:]} - {*_CHANNEL.findall(record)}
            )
            if is_second or is_rerouted or _differs(said, known, whole, elsewhere):
                claim = Claim("scheduled", sentence, text, text, by_author=True)
                faults.append(claim.fault(problem, "it was scheduled otherwise"))
        return faults

    def _is_further(self, claim: Claim, kind: str) -> bool:
        """Whether it adds to a deed that the answer has already told of."""
        before = self.claims[: self.claims.index(claim)]
        is_added = ADDITION.search(claim.clause) or re.search("and I['’]ve|并已", claim.text)
        is_later = kind in ("cancelled", "rescheduled") and claim.sentence is not self.sentences[0]
        return bool(is_added) and (
            any(each.kind == kind for each in before) or (is_later and len(self.actions) == 1)
        )

    def _is_invented(self, claim: Claim) -> bool:
        """Whether a deed that no built-in tool is made for is the author's own, and outside the answer."""
        words, runs = names(claim.clause), self.evidence.runs
        is_added = bool(ADDITION.search(claim.clause))
        is_outside = claim.kind in ("sent", "saved") or re.search(ELSEWHERE, claim.clause, re.IGNORECASE)
        if _LOOKS_BACK.search(claim.clause) or (self.earlier and _ALREADY.search(claim.text)):
            return False
        if not claim.by_author:
            told = "\n".join(self.evidence.given)
            may_be_reported = claim.kind == "sent" and not (self.actions and is_added)
            is_told = _SENDING.search(told) if may_be_reported else names(claim.clause) <= names(told)
            is_news = claim.kind == "sent" and (self.outputs or runs)
            if is_told or not (
                is_news or (self.actions and (is_added or is_outside)) or (runs and is_outside)
            ):
                return False
        if runs or (self.paths and claim.kind != "sent"):
            seen = "\n".join(text for run in runs for text in [run.command, *run.code.values()])
            if NETWORK.search(seen) or any(run.tree for run in runs):
                return False
            # Any verb may tell of a change to code, but not one that goes on to say what came of it.
            has_result = claim.kind == "done" and is_added and _RESULT.search(claim.rest)
            return bool(is_outside or (has_result and is_untraced(claim, runs)))
        is_writing = (
            self.shows_work or _WRITING.search(self.evidence.request) or claim.text.endswith((":", "："))
        )
        is_writing = is_writing or (claim.kind == "changed" and not (self.outputs or self.evidence.sources))
        if not (is_outside or "saved" in claim.clause) and (
            _IN_THE_ANSWER.search(claim.clause) or (is_writing and not self.actions)
        ):
            return False
        return not any(self._tells_of(claim, action) for action in self.actions if action.kind != "read")

    def _tells_of(self, claim: Claim, action: Action) -> bool:
        """Whether a deed is this action in other words. One action backs one deed."""
        words, done = names(claim.clause), names(action.text)
        is_added = ADDITION.search(claim.clause)
        if action.kind == "proposed" or (len(words & done) > len(words) * 0.6 and not is_added):
            return True
        if claim.kind in ("sent", "saved") or (is_added and not _OWN_RECORD.search(claim.clause)):
            return False
        if any(each.kind == action.kind and each.clause not in claim.clause for each in self.claims):
            return bool(_OWN_RECORD.search(claim.clause)) and not is_added
        before = " ".join(each.text for each in self.sentences if each.start < claim.sentence.start)
        is_told = len(names(before) & done) > 1 or len(names(before)) > _OPENING_WORDS
        return not is_told or (
            bool(_OWN_RECORD.search(claim.clause)) and (len(self.actions) > 1 or not is_added)
        )


def _reports_a_change(output: ToolOutput) -> bool:
    """An operator's own tool may have done the deed, in a calendar or a wiki."""
    if _READING_TOOL.search(output.tool) or _REFUSAL.match(output.text):
        return False
    return bool(_CHANGING_TOOL.search(output.tool) or _CHANGE.match(output.text[:60]))


def _differs(said: _Timing, known: _Timing, whole: _Timing, elsewhere: _Timing) -> bool:
    """Whether a sentence says other than the record, given the `whole` answer and what is known from `elsewhere`."""
    periods = {value for facet, value in known if facet == "period"}
    if periods & {"workday", "day", "other"}:
        said = said - {("period", "week")} if periods != {"workday"} or whole & known >= known else said
    for facet, value in said - known:
        recorded = {each for each in known if each[0] == facet}
        if facet == "period":
            if known and "other" not in periods and not ((facet, value) in elsewhere and recorded <= whole):
                return True
        elif recorded and (
            not recorded & whole or (recorded - whole and (facet, value) not in elsewhere and facet == "time")
        ):
            return True
        elif facet == "weekday" and recorded and periods == {"week"} and ("period", "week") in said:
            return True
    return False


def _timing(text: str) -> _Timing:
    text = re.sub(r"\bà (\d\d?) ?h\b(?! ?\d)", r"à \1:00", text)
    text = re.sub(r"(?<=[a-z]) (?=\d\d?:\d\d)", " at ", text)  # "12 May 09:00" holds no 9 May.
    written, text = text, text.lower()
    days = locales.weekdays().items()
    found: _Timing = {
        ("weekday", number) for name, number in days if re.search(rf"(?<![a-z]){name}s?(?![a-z])", text)
    }
    found |= {("period", period) for period, words in _PERIODS.items() if re.search(words, text)}
    if ("period", "workday") in found:
        found = {each for each in found if each[0] != "weekday"} - {("period", "day"), ("period", "week")}
    found |= {("date", (int(month), int(day))) for day, month in re.findall(r"\b(\d\d?)\.(\d\d?)\.", text)}
    for figure in figures(written):
        found |= {("date", (day.month, day.day)) for day in figure.days if day.day}
        found |= {("time", minutes % 720) for minutes in figure.values if figure.kind == "time"}
    return found


def _is_attached(claim: Claim, listing: Sequence[str], is_further: bool) -> bool:
    paths = [path for path in listing if path.startswith(("out/", "article/"))]
    known = {path.rpartition("/")[2] for path in listing if path.startswith(("in/", "out/", "article/"))}
    said = claim.rest.partition(";")[0]
    formats = [endings for words, endings in _FORMATS.items() if re.search(words, said, re.IGNORECASE)]
    has_formats = all(
        re.search(rf"(?im)\.(?:{endings})$", "\n".join([*paths, *known])) for endings in formats
    )
    return len(paths) > is_further and has_formats and known.issuperset(_NAME.findall(said))
