"""Finds the sentences that say that something ran or was done: in English, German, French, Japanese and Chinese."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agents.evidence.text.markdown import CODE, Document, filled
from agents.evidence.text.sentences import QUOTATION, Sentence

_GAP = r"(?:[^\s,;]+ ){0,10}?"
_I = r"\bI(?:['’]ve| have)?(?: also| just| then| now| (?:gone|went) ahead and)? "
_I_DID = rf"(?:{_I}|^\W{{0,4}}(?:done\W+)?)"
_ICH = rf"\b(?:ich habe?|habe? ich) {_GAP}"
_JAI = r"\b(?:j['’]|je (?:l['’]|les |vous ))ai (?:\w+ )?"
_IS = r"(?:(?:have|has|been|are|is|were|was|now|all|still|both|also|successfully) ){0,3}"
_CHART = r"(?:chart|graph|plot|diagram)"
_FILE = rf"(?:{_CHART}|image|file|script|report|briefing|spreadsheet|csv|pdf|\w\.[a-z]{{2,4}}`?)s?"
_TIMER = r"(?:reminder|schedule|digest|briefing)s?\b(?! (?:column|table|field|function|class|code|logic))"
_WHEN = r"(?:\w+day|tomorrow|\d+(?::\d\d| ?[ap]m))\b"
_PULL = r"\[?(?:(?:draft )?(?:pull|merge)[ -]request|PR)\b"
_PHRASES = {
    "tests": (
        r"\b(?:tests?|test (?:cases?|suite|run)|specs|pytest|all \d+)(?: (?:in|for) \S+| \([^()]{1,30}\))?"
        rf":? {_IS}(?:r[au]n and (?:all )?)?(?:pass(?:e[sd]|ing)?|succeed(?:ed|s)?|green)\b"
        r"(?! (?:an?|the|in an?|it|them|through)\b)|\b\d+ passed(?= in \d|\s*[.,!)]|$)"
        r"|\bpass(?:e[sd]) (?:all|every|the|its|both) (?:\w+ ){0,3}tests?\b"
        r"|\btests?\b[^.]{0,40}\b(?:they|all|also) pass"
        rf"|tests? {_GAP}(?:bestanden|bestehen(?! aus)|grün|erfolgreich|durchgelaufen|laufen (?:\w+ )?durch"
        r"|passent(?! par)|réussi|au vert|sont passés)"
        r"|(?:テスト|测试|用例)[^，。]{0,50}?(?:通[っり]|通[過过](?!率)|成功|パスし|合格)"
    ),
    "success": (
        r"(?<!returns )\b(?:exit(?:ed)?|return code)(?: with| exit| code| status| was| is)*:? 0\b(?!`| mean)"
        r"|(?:\b(?:code|script|program|command|function|query|app|solution|it|this|everything)|`|\.[a-z]{1,4}|^)"
        rf" ?{_IS}(?:\w+ and )?(?:comp(?:ile|lete)[ds]|buil(?:t|ds)|execute[ds]|ran|runs?|tested) (?:it |and \w+ )?"
        r"(?:successfully|fine(?! on)|cleanly|correctly|as expected|with(?:out(?: any)?| no) (?:error|issue|problem))"
        r"|\bsuccessfully (?:compiled|executed|ran|tested)|\b(?:tested|verified)(?: and| that)? (?:it )?work"
        r"|\b(?:build|compilation|run) (?:succeeded|passed|(?:was|is) successful|completed successfully)"
        r"|(?:lief|läuft) (?:fehlerfrei|ohne fehler)|getestet und funktioniert|exécutée? (?:sans erreur|avec succès)"
        r"|動作を?確認(?:済|しました)|(?:运行|执行|编译)成功"
    ),
    "ran": (
        rf"{_I}(?:verified|confirmed) \w+ by running"
        rf"|{_I}(?:\w+ and )?(?:ran|(?<=e )run|executed|tested|tried (?:it|this))\b"
        r"(?! (?:into|out|across|through|the (?:numbers|math)|(?:\w+ ){0,5}search))"
        rf"|{_ICH}(?:ausgeführt|getestet|laufen lassen|ausprobiert)|{_JAI}(?:exécuté|lancé|testé)"
        r"|(?:実行|テスト)(?:しました|済み|したところ|して?、?[^。]{0,25}確認(?:済|しました))"
        r"|(?:我|^已)[^，。]{0,10}?(?:运行|执行|测试|跑)(?:验证)?[了过，]|实测"
    ),
    "scheduled": (
        rf"{_I_DID}(?:scheduled(?! [a-z]+s\b)|(?:set|set up|added|created) (?:\S+ ){{1,3}}reminder|set up the schedule)"
        rf"|\bI(?:['’]ll| will) remind you|reminder {_IS}(?:scheduled|set)\b|^(?:that|it)['’]s {_IS}scheduled"
        rf"|{_ICH}(?:eingeplant|erinnerung(?!.*(?:verschoben|gelöscht|abgesagt|storniert)))"
        rf"|\berinnerung {_GAP}(?:eingerichtet|gesetzt)|\bich erinnere (?:dich|euch)"
        rf"|(?:{_JAI}|(?:c['’]|rappel )est )(?:programmé|planifié|(?:créé|ajouté|mis) un rappel)"
        r"|\bje (?:te|vous) (?:le )?rappellerai"
        r"|(?:リマイン[ドダ]|通知|お知らせ|スケジュール)[^。]{0,20}(?:設定|登録|予約)し(?:ておき)?ました|リマインド(?:いた)?します"
        r"|(?:已|我(?=[^，。]*了))[^，。]{0,20}(?:设置|设好|创建|安排|添加)[^，。]{0,20}(?:提醒|定时)|我[^，。]{0,20}提醒[你您]"
    ),
    "rescheduled": (
        rf"{_I_DID}(?:rescheduled|(?:moved|changed|pushed|postponed) (?:{_GAP}{_TIMER}|(?:it|that) to {_GAP}{_WHEN}))"
        rf"|{_TIMER} {_IS}(?:moved|rescheduled)|{_ICH}(?:erinnerung|termin) {_GAP}verschoben"
        rf"|{_JAI}(?:déplacé|reporté|décalé) {_GAP}rappel"
        r"|(?:リマイン[ドダ]|通知)[^。]{0,25}変更しました|已[^，。]{0,20}提醒[^，。]{0,10}改"
    ),
    "cancelled": (
        rf"{_I_DID}(?:cancell?ed (?:it|that|them|both)\b|(?:cancell?ed|stopped|deleted|removed) {_GAP}{_TIMER})"
        rf"|{_TIMER} {_IS}cancell?ed|{_ICH}erinnerung {_GAP}(?:gelöscht|abgesagt|storniert)"
        rf"|{_JAI}(?:annulé|supprimé) {_GAP}rappel"
        r"|(?:リマイン[ドダ]|通知)[^。]{0,20}(?:キャンセル|削除|解除|取り消)しました|已[^，。]{0,10}(?:取消|删除)[^，。]{0,20}提醒"
    ),
    "proposed": (
        rf"{_I_DID}(?:opened|created|raised|submitted|updated|put up) (?:\w+ ){{0,3}}{_PULL}"
        rf"|{_I}(?:{_GAP}and opened|pushed \w+ \w+ to) (?:\w+ ){{0,3}}{_PULL}"
        rf"|{_ICH}{_PULL} {_GAP}(?:erstellt|eröffnet|geöffnet)"
        rf"|{_JAI}(?:ouvert|créé) (?:\w+ )?{_PULL}"
        r"|(?:プルリク(?:エスト)?|PR) ?を(?:作成|オープン|出)しました"
        r"|已[^，。]{0,10}(?:创建|提交)[^，。]{0,10}(?:PR|拉取请求|合并请求)"
    ),
    "remembered": (
        rf"(?:{_I_DID}|\bit['’]s )(?:saved|stored|added|noted|made a note) {_GAP}"
        r"(?:(?:to|in) (?:my |your |long-term )?memory(?! (?!that)\w|\.?\w)|for (?:future|next time)|your preference)"
        rf"|\bI(?:['’]ll| will) remember(?! to)|\bI['’]ve (?:remembered|memori[sz]ed)|{_ICH}gemerkt|^ist gespeichert"
        rf"|\bich merke (?:es )?mir|{_JAI}(?:mémorisé|\w+ {_GAP}en mémoire)|je m['’]en souviendrai"
        r"|(?:記憶|メモリに保存)しました|覚え(?:ました|ておきます)|已经?(?:记[住下]|保存到记忆)|记住了"
    ),
    "forgotten": rf"{_I}(?:(?<=e )forgotten (?:that|it)\W*$|(?:removed|deleted) {_GAP}from (?:my )?memory)",
    "attached": (
        rf"{_FILE} {_IS}\(?attached(?! to (?!this|my))|{_I}attached\b(?! {_GAP}(?:debugger|to (?!this|my)))"
        rf"|^attached(?: is| are|:)|\bthe attached {_CHART}|{_ICH}(?:angehängt|beigefügt)|\banbei\b"
        rf"|\b(?:ist|sind|findest du|finden sie) {_GAP}(?:angehängt|im anhang)|{_JAI}joint|\bci-jointe?s?\b"
        rf"|\b(?:est|sont|trouver(?:ez|as)) {_GAP}en pièces? jointes?"
        r"|添付(?:いた)?し(?:ました|て(?:い|あり)ます|ます)|添付のとおり|见附件|已附[上在]|附上了"
    ),
}
_PATTERNS = {kind: re.compile(phrases, re.IGNORECASE) for kind, phrases in _PHRASES.items()}
RUN_KINDS = ("tests", "success", "ran")
SUPPOSED = re.compile(
    r"\b(?:if|once|unless|until|whether|when(?! I )|(?:make|making|be) sure|ensure|so that|glad|claim\w*"
    r"|to (?:see|check|confirm|verify|get)|you (?:said|say|mention\w*)|wenn|sobald|falls|ob|damit|si|une fois"
    r"|dès que|(?:pour|vérifie[rz]?) que)\b|如果|确保|一旦",
    re.IGNORECASE,
)
_CONDITION = re.compile(r",? (?:if|when|unless|only|once|wenn|si)\b(?! I )")
_DENIED = re.compile(
    r"n['’]t\b|\b(?:not|never|no|none|neither|cannot|unable|shall|should|would|will|can|could|may|might|must"
    r"|to(?!-)|expect\w*|want|needs?|only|before|means?)\b",
    re.IGNORECASE,
)
_DENIED_AROUND = re.compile(
    r"\b(?:nicht|nichts|kein\w*|muss|müssen|soll\w*|pas|aucun\w*|rien|doi\w+|devr\w+)\b"
    r"|ません|ない|たら|れば|ください|可以|[没未不需请应]|[过功][后时]",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;:(](?!\d)|[—–，、；：]| - |\b(?:and|but|so|und|aber|et|mais)\b")


@dataclass(frozen=True)
class Claim:
    kind: str
    sentence: Sentence
    text: str
    """The sentence without its emphasis and quotations."""
    clause: str
    by_author: bool
    """The author says that they ran it themselves."""


def find_claims(document: Document, sentences: Sequence[Sentence]) -> list[Claim]:
    """A question, a condition, a denial or someone else's words in quotes is no claim."""
    found = []
    for sentence in sentences:
        if sentence.text.endswith(("?", "？")):
            continue
        text = document.text[sentence.start : sentence.end]
        text = filled(text, [match.span() for match in QUOTATION.finditer(sentence.text)], CODE)
        text = " ".join(re.sub(r"\*|\(unverified[^()]*\)", "", text).split())
        clauses = {kind: [*_asserting_clauses(kind, text)] for kind in _PATTERNS}
        weaker = [kind for kind in RUN_KINDS if clauses[kind]][1:]
        for kind in (kind for kind in clauses if kind not in weaker):
            found += [Claim(kind, sentence, text, clause, bool(clauses["ran"])) for clause in clauses[kind]]
    return found


def _asserting_clauses(kind: str, text: str) -> Iterator[str]:
    for match in _PATTERNS[kind].finditer(text):
        start, end = match.span()
        before, after = text[max(0, start - 200) : start], text[end : end + 200]
        opening, closing = _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]
        conditional = SUPPOSED.search(before) or _CONDITION.match(after)
        denied = _DENIED.search(opening) and not re.match(_I, match[0])
        if not (conditional or denied or _DENIED_AROUND.search(opening + match[0] + closing[:4])):
            yield opening + match[0] + closing
