"""Tells whether the words around a quotation or a piece of code report it, or only put it forward."""

import re
from enum import Enum, auto

_SAYS = (
    r"\b(?:sa(?:ys|id|ying)|call(?:s|ed|ing)|t(?:old|ells)|wr(?:ote|ites)|puts? it|reads|according|words|verdict"
    r"|(?:they|\w{3,}s) (?:say|call|warn|describe)"
    r"|(?:describ|stat|not|argu|promis|conclud|advis|quot)e[sd]|repli(?:es|ed)|quote|comments?|feedback"
    r"|(?:think|see|claim|warn|ask|confirm|insist|explain|report|stress|answer|complain|recommend|suggest)(?:s|ed)"
    r"|(?:sag|mein|beton|warn|erklär|bestätig|bezeichne)te?n?|schr(?:eibt|ieb)|n[ae]nnte?|fi?a?ndet?|laut|heißt es"
    r"|steht|zitat|wörtlich|dit|disent|écrit|selon|d['’]après|(?:précis|indiqu|qualifi|jug|parl|soulign|déclar"
    r"|estim|annonc|évoqu|recommand|stipul)(?:e|ent|é))\b"
    r"|によ(?:ると|れば)|曰く|(?<![以如比来者名简俗昵])[说称](?![明法为])"
    r"|表示(?![さしす])|认为|强调|指出|写[道明着的]|提到|原话|规定|要求|备注|反馈|评价|理由|意见"
)
_SAYS_AFTER = (
    r"[\s,*_)]*(?:(?:[\w-]+ ){0,2}(?:said|says|wrote|sagte?|schrieb|dit|écrit)\b|so [A-ZÄÖÜ]|[—–] ?[A-Z])"
    r"|と(?:の(?:こと|[声意回指評])|あり|ある|して[いお]|され|いう[声意回指評コ]"
    r"|[^、。]{0,6}?(?:言|話|述|語|書か|記|説明|回答|発言|評|指摘|強調|コメント))"
)
_SUPPOSES = (
    r"\b(?:if|unless|whether|suppose|imagine|[wc]ould|should|might|(?:you|we) (?:can|may|will)|expected"
    r"|e\.g|i\.e|(?:for|an) example|examples?(?=\W*:)|for instance|such as|like|instead(?! of)"
    r"|think of|as in|typical\w*|usually"
    r"|means|meaning|translat\w+|roughly|basically|essentially|in (?:effect|short|other words)|so-called|known as"
    r"|(?:I|we) (?:suggest|recommend|propose|said|wrote)|suggest(?:ions?|ed (?!that)\w+)|draft|template|alternativ\w+"
    r"|wenn|falls|(?:würde|könnte|sollte|wäre)\w*|kannst|könnt|(?:zum|ein) beispiel|beispielsweise"
    r"|beispiele?(?=\W*:)|z\. ?b|etwa(?! \d)|vorschlag|entwurf|bedeutet|übersetzt|sinngemäß|sogenannt\w*"
    r"|si|\w+(?:[^\Wo]r|our)ai(?:s|t|ent)|peux|pouvez|(?:par|un) ex(?:emple)?|exemples?(?=\W*:)|plutôt"
    r"|du (?:type|genre)|propose|proposition|brouillon|signifie|veut dire|tradu\w+|autrement dit"
    r"|(?:called|named|titled|namens|appelée?|intitulée?)(?=\W*$)|screenshot|image|photo|bild|capture)\b|['’](?:d|ll)\b"
    # What nobody said is not quoted.
    r"|(?:n['’]t|\b(?:not?|hardly|never|nobody|nowhere|nicht|niemand|kein\w*|pas|jamais"
    r"|instead of|rather than|(?:an)?statt|au lieu))\b(?= ?(?:\w+\W{1,2}){0,2}$)"
    r"|例えば|たとえば|[例案][:：]|もし|いわゆる|つまり|画像|如果|假如|若|比如|例如|示例"
    r"|可以|建议|不妨|改[成为]|换成|类似|所谓|意思|相当于|即(?=\W*$)|截图"
    r"|(?:不是|而非|没有?[说写提])(?=.{0,3}$)"
)
_SUPPOSES_AFTER = (
    r"[\s*_]*(?:(?:[wc]ould|might|means|is (?:better|clearer|a )|works|sounds|wäre|würde|bedeutet|heißt|klingt"
    r"|serait|signifie|veut dire)\b|之类|这样|这类|的意思|意思是|更|即可|就[行好])"
    r"|のよう|といった(?![声意])|とは|では[なあ]|という意味"
    r"|[^、。]{0,16}?(?:場合|たら|れば|なら|はず|でしょう"
    r"|[どい][うか][でが]|おすすめ|[とが](?:よい|良い|いい)|(?:書かれ|言っ)て(?:い)?ません)"
)
_DIRECTS = (
    r"^[\W\d]*(?:(?:then|just|please|now|or|also|dann|puis) )?"
    r"(?:try|use|add|click|tap|press|select|choose|pick|tick|type|enter|search|look|ask|tell|say|reply|write|set"
    r"|(?:re)?name|call|label|change|replace|swap|open|go|send|put|run|check|turn|enable|disable|avoid|start|keep"
    r"|(?:klick|wähl|such|schreib|sag|frag|nutz|verwend|ersetz|änder|setz|öffn|aktivier|probier|versuch)(?:e|en Sie)?"
    r"|gib|nimm|(?:cliqu|sélectionn|cherch|tap|demand|utilis|remplac|ajout|ouvr|essay|essai|coch|activ)ez?"
    r"|(?:choisi|écri|répond|di|met)(?:s|ssez|vez|ez|tes|tez))\b(?![*_]*:)"
    r"|\b(?:click|tap|select|toggle|untick|klicken|cliquer|option|button|setting|menu|bouton)\b"
    r"|点击|选择|输入|搜索|打开|勾选|(?<![申邀])请"
)
_DIRECTS_AFTER = (
    r" (?:button|option|setting|box|tab|klicken|wählen)\b|[^。]{0,20}?(?:ください|ましょう)"
    r"|[をに](?:選|クリック|タップ|押|開|入力|変更)|[でと](?:検索|入力)"
)
_CLAUSE_END = re.compile(r"(?:[,;] |[—–，；]|\b(?:but|and|aber|und|mais|et)\b)(?=\W{0,9}\w)")
_REASON = re.compile(r"\b(?:because|since|weil|denn|car|parce)\b|因为")


class Framing(Enum):
    REPORTED = auto()
    """Someone is said to have said it."""
    SUPPOSED = auto()
    """It is a suggestion, an example, a condition, a gloss or a denial, or was seen where no ledger looks."""
    DIRECTED = auto()
    """The reader is told to type it or to click on it."""
    PLAIN = auto()


_CUES = {
    Framing.SUPPOSED: (re.compile(_SUPPOSES, re.I), re.compile(_SUPPOSES_AFTER)),
    Framing.DIRECTED: (re.compile(_DIRECTS, re.I), re.compile(_DIRECTS_AFTER)),
    Framing.REPORTED: (re.compile(_SAYS, re.I), re.compile(_SAYS_AFTER)),
}
"""Each kind has cues that stand before the words, and cues that follow them."""


def framing(before: str, after: str = "") -> Framing:
    """The first cue of the nearest clause decides: "says you should" reports, and "if it says" does not."""
    for kind, (_, cue) in _CUES.items():
        if cue.match(after[:100]):
            return kind
    # A condition or an order reaches over later clauses, though not over its reason. A report does not.
    clauses = _CLAUSE_END.split(_REASON.split(before[-300:])[-1])
    for distance, clause in enumerate(reversed(clauses)):
        starts = {kind: found.start() for kind, (cue, _) in _CUES.items() if (found := cue.search(clause))}
        if starts:
            first = min(starts, key=starts.__getitem__)
            return Framing.PLAIN if distance and first is Framing.REPORTED else first
    return Framing.PLAIN


def is_stated(before: str, after: str = "") -> bool:
    return framing(before, after) in (Framing.PLAIN, Framing.REPORTED)
