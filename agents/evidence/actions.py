"""Checks a claim that something was done: scheduled, remembered, attached, sent or changed somewhere else."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from agents.evidence.claim_phrases import CERTAIN, EDITS, ELSEWHERE, LIKELY, REMINDER
from agents.evidence.claims import DEED_KINDS, Claim, names
from agents.evidence.ledger import Evidence, Fault
from agents.evidence.lookup import locales
from agents.evidence.lookup.figures import figures
from agents.evidence.runs import is_untraced, reaches_out
from agents.evidence.text import literal
from agents.evidence.text.sentences import Sentence
from agents.seam import Action, ToolOutput

_Timing = set[tuple[str, Hashable]]
"""Weekdays, dates, times and periods, each under the name of its facet."""

_READING_TOOL = re.compile(r"(?i)(?<![a-z])(?:get|list|read|search|find|fetch|describe)(?-i:(?![a-z]))")
_CHANGING_TOOL = re.compile(
    r"(?i)(?:\b|_|(?-i:(?=[A-Z])))(?:schedule(?=.)|remind|book|create|add|set|save|store|remember|delete|remove|upload"
    r"|attach|update|send|post|cancel|move|write|append|insert|invite|notify|share|edit|put|patch|submit|assign|close"
    r"|merge|approve|reply|comment|start|restart|stop|deploy|enable|disable|reset|transition|execute"
    r"|rerun|retry|trigger)(?-i:(?![a-z]))"
)
_CHANGE = re.compile(
    r"(?i)^\W*\w{2,}ed\b|\b(?:scheduled|booked|created|added|saved|deleted|updated|sent|ok|done)\b"
)
_REFUSAL = re.compile(r"(?i)\W*(?:error|failed|forbidden|denied|[45]\d\d:)")
_LOOKS_BACK = re.compile(
    r"(?i)^\W*(?:yes|ja|oui|はい|是的)|\b(?:earlier|above|still|yesterday|vorhin)\b|先ほど|之前"
)
_ALREADY = re.compile(r"(?i)\b(?:already|schon|bereits|déjà)\b|すでに")
_WRITING = re.compile(
    r"(?i)\b(?:re-?writ|draft|write|edit|proofread|translat|rephras|reword|short|tighten|polish|formal|tone|typo|make"
    r"|schreib|formulier|übersetz|kürz|entwurf|rédig|écri|tradu|reformul|corrig)|書[いき]|文[面章]|訳|添削|写|翻译|润色"
)
"""A request for a text, in which the author may add, cut and change as they like."""
_IN_THE_ANSWER = re.compile(
    r"(?i)\b(?:above|below|here|tables?|totals?|figures?|numbers?|sum|estimate|snippet|example|summary|text|version"
    r"|comparison|calculation|paragraph|sentence|section|bullet|column|vat|tax|buffer|margin|oben|unten|tabelle|summe"
    r"|ci-dess\w+|tableau|tva|calcul)\b|以下|上記|下記|[上下]面|表[にで中格]|合[計计]|\d ?%|[$€£¥] ?\d|[:：]$"
)
_IN_THE_SANDBOX = re.compile(
    r"(?i)\b(?:folder|directory|request|payload|row|column|queue|record|ordner|dossier)s?\b|out/|フォルダ|文件夹"
)
_FINISHED = re.compile(r"(?i)\b(?:been|already|also|too|bereits|wurden?|déjà|été|went)\b|[已了]|ました|済み")
_RESULT = re.compile(rf"^(?!.*\b(?:{EDITS})\b).*\band (?:it|the|they|all|both|\w+ an?)\b")
_OWN_RECORD = re.compile(
    rf"(?i){REMINDER}|\b(?:memory|notes?|entry|eintrag|notiz|mémoire|old|alten?|ancien\w*)\b|メモ|记[录忆]"
)
_ALSO_BACKED_BY = {"scheduled": ("rescheduled", "listed"), "rescheduled": ("scheduled",)}
"""A reminder "is set" once it was moved or listed, and one is also moved by setting another."""
_SECOND = re.compile(
    r"(?i)\b(?:(?:a second|another|two|zweite|zwei|weitere|deuxième|deux) (?:\w+ )?(?:one|remind|erinn|rappel)"
    r"|(?:eine zweite|un (?:second|deuxième|autre)|another) (?:habe|für|am|rappel|pour|l[ea]|for|on)"
    r"|and (?:then |once )?(?:again|more)|plus an?\b|und (?:noch ?(?:ein)?mal|erneut)|(?:et|puis) (?:à|de) nouveau)"
    r"|第二个|两个提醒|再提醒|もう一度|前日にも|当日にも"
)
_OFFER = re.compile(r"(?i)\b(?:if|can|want|not?|wenn|falls|kann|si|peux)\b|n['’]t|如果|可以")
_PERIODS = {
    "hour": r"(?:every|each) (?:\w+ )?(?:hour|minute)|hourly|stündlich|alle \w+ (?:stunden|minuten)"
    r"|toutes les \w* ?(?:heu|min)|毎時|[分間]ごと|每隔?\w{0,3}(?:小时|分钟)",
    "workday": r"weekdays|(?:every|each) (?:week|work\w* ?|business )day|werktag|ouvr[éa]|en semaine|平日|工作日"
    r"|\b(?:mo|lun)\w* ?(?:[–-]|to|through|bis|au) ?(?:fr|ven)|周一[至到]周五|月曜?日?(?:〜|から)金",
    "day": r"(?:every|each) (?:day|morning|evening|night)|daily|seven days a week|täglich|jeden (?:tag|morgen)"
    r"|quotidien|chaque (?:jour|matin)|tous les (?:jours|matins)|毎[日朝晩]|每[天日晚]",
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
_ROUTE = re.compile(
    r"(?i)(?:(?<=by )|(?<=via )|(?<=p[ea]r ))(?:e-?mail|sms)|メール(?=で)|邮件(?=提醒)|(?<=and )(?:page(?= the)"
    r"|#[\w-]+)"
)
"""A schedule posts in one place, and only in the chat."""
_FORMATS = {
    r"\b(?:chart|graph|plot|histogramm?e?|diagramm?|grafik|graphique)s?\b|グラフ|图表|[线状饼势]图": (
        "png|jpe?g|gif|svg|webp|pdf|html?|xlsx|pptx|docx"
    ),
    r"\b(?:workbook|spreadsheet)": "xlsx?|ods|[ct]sv",
    r"(?<![a-z])(?<!for )(?<!in )excel(?![a-zで用-])": "xlsx?",
    **{rf"(?<![a-z])(?<!\w\.){name}(?![a-z])": name for name in ("pdf", "png", "svg", "csv", "ics", "zip")},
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
    paths: Sequence[str]
    shows_work: bool
    """The answer holds code or a quoted draft, which may be what its author changed."""
    is_scheduled: bool
    """A schedule began this turn, so the answer may speak of the call that made it."""

    def fault(self, claim: Claim) -> Fault | None:
        is_hearsay = not claim.by_author and self.evidence.is_cited(claim.sentence)
        if is_hearsay or self._is_done_by_tool(claim):
            return None
        if claim.kind == "attached":
            if _is_attached(claim, self.paths, self._is_further(claim)) or _is_upload(claim, self.paths):
                return None
            problem = "no such file is in out/. Write it there, or say that it was not done."
            return claim.fault(problem, "no such file is attached")
        problem = "no tool call did that. Make the call, or say that it was not done."
        if claim.kind == "promised":
            return None if self._may_keep_promise() else claim.fault(problem, "nothing was scheduled")
        if claim.kind in DEED_KINDS:
            return claim.fault(problem, "no such action is on record") if self._is_invented(claim) else None
        looks_back = self.is_scheduled or _LOOKS_BACK.search(claim.text) or _ALREADY.search(claim.text)
        actions = [*self.actions, *self.earlier] if looks_back else self.actions
        fitting = [
            each for each in actions if each.kind in (claim.kind, *_ALSO_BACKED_BY.get(claim.kind, ()))
        ]
        if not fitting:
            mark = "no pull request was opened" if claim.kind == "proposed" else f"nothing was {claim.kind}"
            return claim.fault(problem, mark)
        if len(fitting) > 1 or fitting[0].kind == "listed" or not self._is_further(claim):
            return None
        return claim.fault(problem, f"only one was {claim.kind}")

    def schedule_faults(self) -> Iterator[Fault]:
        """Find the sentences that give a schedule of this turn another time, rhythm or route than it has."""
        made = [action.text for action in self.actions if "scheduled" in action.kind]
        if not made or any(map(_reports_a_change, self.evidence.outputs)):
            return
        record = "; ".join(made)
        problem = (
            f"what is on record is “{literal.shortened(record, 200)}”. Correct the answer or the schedule."
        )
        known = set().union(*map(_timing, made))
        whole = _timing("\n".join(each.text for each in self.sentences))
        texts = [each.text[:2000] for each in self.evidence.outputs] + [each.text for each in self.actions]
        elsewhere = _timing("\n".join(texts))
        claimed = [self.sentences[0], *(claim.sentence for claim in self.claims if "scheduled" in claim.kind)]
        # What a listing said of the other schedules is not on record.
        is_listed = self.evidence.has_listed_schedules
        for sentence in claimed[:1] if is_listed else self.sentences:
            text = sentence.text.replace("*", "")
            stated = _OFFER.split(text)[0]
            said = _timing(_SUBJECT.sub("", stated))
            is_about = sentence in claimed or _timing(stated) & known or _OWN_RECORD.search(stated)
            if sentence.marked or text.endswith(("?", "？")) or not is_about:
                continue
            is_second = len(made) == 1 and not is_listed and _SECOND.search(stated)
            is_rerouted = any(route.lower() not in record.lower() for route in _ROUTE.findall(stated))
            if is_second or is_rerouted or _differs(said, known, whole, elsewhere, "through" in record):
                yield Claim("scheduled", sentence, text, text, True).fault(
                    problem, "it was scheduled otherwise"
                )

    def _is_done_by_tool(self, claim: Claim) -> bool:
        """Whether an operator's tool did it. A deed that nobody asked for must show in the tool's result."""
        changes = [f"{each.tool} {each.text}" for each in self.evidence.outputs if _reports_a_change(each)]
        is_extra = claim is not self.claims[0] and (claim.is_added or _is_outside(claim))
        if not (is_extra and claim.kind in DEED_KINDS and len(changes) == 1):
            return bool(changes)
        words = names(claim.deed)
        return 2 * len(words & names("\n".join([*changes, *self.evidence.given]))) >= len(words)

    def _may_keep_promise(self) -> bool:
        """Whether a schedule may stand behind a promise of a later message."""
        kinds = ("scheduled", "rescheduled", "listed")
        if any(action.kind in kinds for action in self.actions):
            return True
        if claims := [claim for claim in self.claims if claim.kind in kinds]:
            return not any(map(self.fault, claims))
        return self.is_scheduled or any(action.kind in kinds for action in self.earlier)

    def _is_further(self, claim: Claim) -> bool:
        """Whether it adds to a deed of its kind that the answer has already told of."""
        is_repeated = any(each.kind == claim.kind for each in self.claims[: self.claims.index(claim)])
        is_only_deed = [action.kind for action in self.actions if action.kind != "listed"] == [claim.kind]
        is_later = claim.kind in ("cancelled", "rescheduled") and claim.sentence is not self.sentences[0]
        return claim.is_added and (is_repeated or (is_only_deed and is_later))

    def _is_invented(self, claim: Claim) -> bool:
        """Whether a deed that no built-in tool is made for is the author's own, and outside the answer."""
        runs = self.evidence.runs
        is_outside = _is_outside(claim)
        looks_back = _LOOKS_BACK.search(claim.clause) or (self.earlier and _ALREADY.search(claim.text))
        if looks_back or not (claim.by_author or self._is_own(claim)):
            return False
        if runs or (self.paths and claim.kind != "sent"):
            if any(run.tree for run in runs) or reaches_out(runs) or _IN_THE_SANDBOX.search(claim.clause):
                return False
            # Any verb may tell of a change to code, but not one that goes on to say what came of it.
            has_result = claim.is_added and _RESULT.search(claim.rest)
            return is_outside or bool(has_result and is_untraced(claim, runs))
        if not (is_outside or "saved" in claim.clause) and self._may_be_editing(claim):
            return False
        return not any(self._tells_of(claim, action) for action in self.actions if action.kind != "read")

    def _may_be_editing(self, claim: Claim) -> bool:
        """Whether what the author changed may be the answer itself."""
        if _IN_THE_ANSWER.search(claim.clause):
            return True
        if any(action.kind != "read" for action in self.actions):
            return False
        is_writing = self.shows_work or _WRITING.search(self.evidence.request)
        is_prose = not any(each.block.row or each.block.nested for each in self.sentences)
        signs = f"{CERTAIN}|{LIKELY}" if is_prose else CERTAIN
        return bool(is_writing) or not re.search(signs, claim.clause, re.IGNORECASE)

    def _is_own(self, claim: Claim) -> bool:
        """Whether a deed with no doer can only be the author's: it follows their work, and nobody reported it."""
        words = names(claim.deed)
        news = words - names("\n".join([*self.evidence.given, *self.evidence.actions]))
        if not self.actions:
            # "Errors are sent to the log" says what a program does.
            return bool(self.evidence.runs and news and _is_outside(claim) and _FINISHED.search(claim.clause))
        if claim.is_added or re.search(ELSEWHERE, claim.clause, re.IGNORECASE):
            return bool(news)
        return len(news) > max(1, len(words) / 2) and not re.match(r"(?i)\W*(?:it|that)\b", claim.clause)

    def _tells_of(self, claim: Claim, action: Action) -> bool:
        """Whether a deed is this action in other words. One action backs one deed."""
        words, done = names(claim.deed), names(action.text)
        is_claimed = any(each.kind == action.kind and each.clause not in claim.clause for each in self.claims)
        is_further = claim.is_added and (is_claimed or len(self.actions) == 1)
        if action.kind == "proposed" or (len(words & done) > len(words) * 0.6 and not is_further):
            return True
        if _is_outside(claim):
            return False
        if _OWN_RECORD.search(claim.deed):
            return len(self.actions) > 1 or not claim.is_added
        before = names(" ".join(each.text for each in self.sentences if each.start < claim.sentence.start))
        return not (claim.is_added or is_claimed or len(before & done) > 1)


def _is_outside(claim: Claim) -> bool:
    return claim.kind in ("sent", "saved") or bool(re.search(ELSEWHERE, claim.clause, re.IGNORECASE))


def _reports_a_change(output: ToolOutput) -> bool:
    """An operator's own tool may have done the deed, in a calendar or a wiki."""
    if _READING_TOOL.search(output.tool) or _REFUSAL.match(output.text):
        return False
    return bool(_CHANGING_TOOL.search(output.tool) or _CHANGE.search(output.text[:40]))


def _differs(said: _Timing, known: _Timing, whole: _Timing, elsewhere: _Timing, is_range: bool) -> bool:
    """Whether a sentence says other than the record. The `whole` answer may also repeat what stands `elsewhere`."""
    periods = {value for facet, value in known if facet == "period"}
    for facet, value in said - known:
        recorded = {each for each in known if each[0] == facet}
        is_aside = (facet, value) in elsewhere
        if facet == "period":
            # "Every morning, on weekdays" gives one period twice.
            is_part = value in ("day", "week") and "workday" in periods and recorded <= whole
            differs = known and "other" not in periods and not (is_part or (is_aside and recorded <= whole))
        elif facet == "weekday" and ("period", "week") in said & known:
            differs = recorded and not is_range
        else:
            differs = recorded - whole and not (recorded & whole and (is_aside or facet != "time"))
        if differs:
            return True
    return False


def _timing(text: str) -> _Timing:
    text = re.sub(r"\bà (\d\d?) ?h\b(?! ?\d)", r"à \1:00", text.replace("*", ""))
    lower, days = text.lower(), locales.weekdays().items()
    found: _Timing = {
        ("weekday", day) for name, day in days if re.search(rf"(?<![a-z]){name}s?(?![a-z])", lower)
    }
    found |= {("period", period) for period, words in _PERIODS.items() if re.search(words, lower)}
    if ("period", "workday") in found:
        found = {each for each in found if each[0] != "weekday"} - {("period", "day"), ("period", "week")}
    found |= {("date", (int(month), int(day))) for day, month in re.findall(r"\b(\d\d?)\.(\d\d?)\.", text)}
    for figure in figures(text):
        found |= {("date", (day.month, day.day)) for day in figure.days if day.day}
        found |= {("time", minutes % 720) for minutes in figure.values if figure.kind == "time"}
    return found


def _is_upload(claim: Claim, listing: Sequence[str]) -> bool:
    """Whether "the attached spreadsheet" may be one that a person attached. A chart would be a picture."""
    named = re.search(r"(?i)\bthe attached \S+", claim.clause)
    uploads = _uploads(listing)
    if named and re.search(r"(?i)chart|graph|plot|diagram", named[0]):
        uploads = [path for path in uploads if not path.endswith(".xlsx")]
    is_made = re.search(r"(?i)\bI(?:['’]ve| have| made| put| \w+ed)\b", claim.clause)
    return bool(named and uploads and not is_made) and _fits(claim, uploads)


def _is_attached(claim: Claim, listing: Sequence[str], is_further: bool) -> bool:
    paths = [path for path in listing if path.startswith(("out/", "article/"))]
    return len(paths) > is_further and _fits(claim, paths + _uploads(listing))


def _uploads(listing: Sequence[str]) -> list[str]:
    return [path for path in listing if path.startswith("in/")]


def _fits(claim: Claim, paths: Sequence[str]) -> bool:
    """Whether each format and file that it names is among these."""
    known = {path.rpartition("/")[2] for path in paths}
    said = claim.rest.partition(";")[0]
    formats = [endings for words, endings in _FORMATS.items() if re.search(words, said, re.IGNORECASE)]
    has_formats = all(re.search(rf"(?im)\.(?:{endings})$", "\n".join(paths)) for endings in formats)
    return has_formats and known.issuperset(_NAME.findall(said))
