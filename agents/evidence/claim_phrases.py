"""How English, German, French, Japanese and Chinese say that something ran or was done.

A phrase is a verb in the grammar of a finished deed. A verb as plain as "add" also needs its object in the clause.
"""

_GAP = r"(?:[^\s,;]+ ){0,10}?"
_HAN_GAP = r"[^，。、；：]{0,20}?"
_ALSO = r"(?:(?:also|just|then|now|already|even|\w+ly) ){0,2}"
_IS = r"(?:(?:have|has|been|are|is|were|was|now|all|still|both|also|then|already|successfully) ){0,3}"
_I = rf"\bI(?:['’]ve| have)? {_ALSO}(?:(?:\w+ed|made|wrote|built|went|gone|took|put|set) {_GAP}and {_ALSO})?"
_ICH = rf"\b(?:ich habe?|habe? ich) {_GAP}"
_JE = r"\bj(?:e |['’])(?:[lmt]['’]|(?:les?|la|lui|leur|te|vous|en|y) ){0,3}"
_OPENS = r"^\W{0,4}(?:done\W+)?"
_NOUN_ENDS = (
    r"(?= ?[^\w\s-]|$| (?:for|to|at|on|in|here|about|and|that|is|has|as|too|so|with|of|every|each|\w+day)\b)"
)


def _did(en: str, de: str, fr: str, ja: str, zh: str) -> str:
    """Conjugate verbs as the author's finished deed. The French are stems, and the Japanese take する."""
    return (
        rf"(?:{_I}|{_OPENS}(?!set |put |run |[^,]{{0,40}}, (?:the|it|this) )"
        rf"(?=\S+(?: (?:an?|the|your|it|that|this|to|for|both)\b|[.,:!](?! ?\W?\d))))"
        rf"(?:{en})\b|{_ICH}(?:{de})\b|{_JE}(?:ai (?:\w+ )?(?:{_GAP}et )?|viens d(?:e |['’])(?:l\w* )?)"
        rf"(?:{fr})(?:ée?s?|er|e?s?)\b|(?:{ja})(?:[をも]?(?:いた)?し)?(?:て(?:おき|み)?)?(?:ました|済み|あります)"
        rf"|(?:(?<!\w)[并也]?已|我(?={_HAN_GAP}[已了过好]))[^，。、；：了过]{{0,20}}?(?:{zh})"
    )


_PUT = _did(
    "set|added|created|put|saved|stored|entered|logged|recorded|updated|opened|raised|submitted|filed|pushed|blocked",
    r"ein\w*ge(?:richtet|stellt|tragen|plant)|[ab]\w?gelegt|gesetzt|gestellt|erstellt|hinzugefügt|ergänzt|gespeichert"
    "|hinterlegt|aktualisiert|eröffnet|geöffnet",
    "ajout|cré|mis|enregistr|inscrit|ouvert|configur|dépos|sauvegard|cal|pos|bloqu",
    "設定|登録|予約|追加|作成|保存|記録|反映|更新|セット|入れ|オープン|出",
    "设|建|安排|添加|加[入到了上]|保存|存[入到]|录入|登记|写入|更新|同步|提交",
)
_MOVED = _did("moved|changed|pushed|postponed", "verschoben", "déplac|report|décal", "変更", "改")
_REMOVED = _did(
    "cancell?ed|stopped|deleted|removed",
    "gelöscht|abgesagt|storniert",
    "annul|supprim",
    "キャンセル|削除|解除|取り消",
    "取消|删除",
)
REMINDER = (
    r"\b(?:reminder|nudge|heads-up|the schedule|digest"
    rf"|(?:daily|weekly|monthly) (?:check|post))s?{_NOUN_ENDS}|erinnerung(?:en)?\b|\b(?:rappel|une relance)s?\b"
    r"|リマイン[ドダ](?!ー?機能)|通知[をも]|(?:お知らせ|通知|投稿)するよう|提醒(?!功能)|定时(?!器)"
    r"|每[天日周月][^，。]{0,8}自动"
)
_PULL = r"(?a:\b(?:(?:pull|merge)[ -]request|PR)\b)(?! (?:desc|templ|title|text))|プルリク|拉取请求|合并请求"
_MEMORY = (
    r"\b(?:to|in) (?:my |your |long-term )?memory(?! (?!that|for|too|as|so)\w|\.?\w)"
    r"|\bfor (?:future|later|next (?:time|\w+(?<!steps)))"
    r"|your preference|\bmir\b.{0,80}gespeichert|en mémoire|メモリに|记忆"
)
_CALENDAR = (
    rf"\b(?:calendar|invit(?:e|ation))s?{_NOUN_ENDS}|kalender\b|einladung|\btermin\b|calendrier"
    r"|agenda\b|カレンダー|日[历程]"
)
_ELSEWHERE = (
    r"\b(?:(?:to|in|into|on) (?:[\w'’-]+ ){0,3}(?:folder|drive|wiki|crm|system|record|tracker|\w+book|glossary|billing"
    rf"|backlog|board|sheet|portal|notion|confluence|jira)|an? (?:\w+ )?ticket){_NOUN_ENDS}"
    r"|\b(?:im|ins|in de[mnr]|dans l[ea]) \w*(?:ordner|wiki|crm|system|dossier|drive|outil)|\b(?:ein|un) ticket"
    r"|(?:システム|フォルダー?|台帳|ドライブ|wiki)に|チケット|系统|文件夹|知识库|台账|工单"
)
_NO_OTHER_ATTACHMENT = (
    r"^(?!.*\b(?:with|disk|volume|policy|role|debugger|listener|handler|device|cable)s? .{0,20}attached)"
)
_TESTS = r"(?:tests?|test (?:cases?|suite|run)|specs|pytest|all \d+)"
_WELL = (
    r"(?:successfully|fine(?! on)|clean(?:ly)?|correctly|as expected"
    r"|with(?:out(?: any)?| no) (?:error|issue|problem)s?)"
)
_FINISHED = r"(?:comp(?:ile|lete)[ds]|buil(?:t|ds)|execute[ds]|ran|runs?|tested)"

# Each kind has its phrases, each with what else its clause must hold.
PHRASES: dict[str, dict[str, str]] = {
    "tests": {
        rf"\b{_TESTS}(?: (?:in|for) \S+| \([^()]{{1,30}}\))?"
        rf":? {_IS}(?:r[au]n (?:\w+ )?and (?:all )?)?(?:pass(?:e[sd]|ing)?|succeed(?:ed|s)?|green)\b"
        r"(?! (?:an?|the|in an?|it|them|through)\b)|\b\d+ passed(?= in \d|\s*[.,!)]|$)"
        r"|\bpass(?:e[sd]) (?:all|every|the|its|both|your) (?:[\w'’]+ ){0,3}tests?\b"
        r"|\btests?\b[^.]{0,40}\b(?:they|all|also) pass"
        rf"|tests? {_GAP}(?:bestanden|bestehen(?! aus)|grün|erfolgreich|durchgelaufen|l(?:au|ie)fen (?:\w+ )?durch"
        r"|passent(?! par)|réussi|au vert|sont passés)"
        r"|(?:テスト|测试|用例)[^，。]{0,50}?(?:通[っり]|通[過过](?!率)|成功|パスし|合格)": ""
    },
    "success": {
        r"(?<!returns )\b(?:exit(?:ed)?|return code)(?: with| exit| code| status| was| is)*:? 0\b(?!`| mean)"
        r"|(?:\b(?:code|script|program|command|function|query|app|solution|it|this|everything)|`|\.[a-z]{1,4}|^)"
        rf" ?{_IS}(?:\w+ and )?{_FINISHED} (?:it |and \w+ )?{_WELL}"
        r"|\bsuccessfully (?:compiled|executed|ran|tested)|\b(?:tested|verified)(?: and| that)? (?:it )?work"
        r"|\b(?:build|compilation|run) (?:succeeded|passed|(?:was|is) successful|completed successfully)"
        r"|(?:lief|läuft) (?:fehlerfrei|ohne fehler)|getestet und funktioniert"
        r"|(?:exécut|test)ée?s? (?:sans erreur|avec succès)|動作を?確認(?:済|しました)|(?:运行|执行|编译)成功": ""
    },
    "ran": {
        _did(
            "(?:re-?|dry-|back|[a-z]+-)?(?:ran|(?<!I )run|tested"
            "|executed)(?! (?:into|out|across|through|the (?:numbers|math)"
            r"|(?:\w+ ){0,5}search))|tried (?:it|this|these|them|both)|reproduced(?! (?:it |them )?(?:below|here))"
            r"|benchmarked|simulated|profiled|replayed|scanned (?:\w+ ){1,2}(?:server|repo|host)s?"
            r"|(?:did|done) an? (?:\w+ )?(?:dry|test|trial)",
            r"ausgeführt|\w*getestet|laufen lassen|ausprobiert|reproduziert|nachgestellt|durchgespielt|testweise \w+",
            "(?:ré)?exécut|(?:re)?lanc(?!\\w* (?:une|la) recherche)|(?:re)?test|essay(?!\\w* d[e'’])"
            "|fait tourner|rejou",
            "実行|テスト|試し|動かし|動き(?=ました)",
            "运行|执行(?!摘)|测试(?![环机])|测过|跑|调用|复现|验证过",
        ): "",
        _did(
            "verified|confirmed|checked|validated|started|called|sent|built|deployed|applied|installed|imported",
            "geprüft|verifiziert|gestartet|eingespielt",
            "vérifi|valid|déploy",
            "確認|検証",
            "验证",
        ): r"by (?:running|simulat)|\b(?:with|using|mit|avec) `|\b(?:sandbox|locally|lokal|en local)\b"
        r"|(?:on|auf|en|sur) staging"
        r"|(?:実行|テスト|試)し|手元|実機|実際[のに]|(?:動く|できる|ない)こと|本地|[环机]境?[上中里]?验证",
        r"\b(?:my|mein\w*|mon|mes) (?:\w+[ -])?(?:(?:dry )?run|test|probelauf|testlauf|essai)s?\b"
        r"(?! (?:plan|file|data|would|wäre|serait))"
        rf"|\b(?:lief|funktionierte?) {_GAP}bei mir|\bbei mir (?:lief|funktioniert)|\bworked (?:for me|on my)"
        r"|(?:^|\()(?:just|gerade|(?:so)?eben) (?:tested|getestet)"
        r"|\b(?:chez moi|de mon côté),? (?:ça|cela|tout) (?:marche|fonctionne|passe)"
        r"|(?:実行|テスト|試)し(?:たところ|[て、][^。]{0,30}(?:確認(?:済|しま|できま)|成功し[てま]))": "",
    },
    # With no subject, or any subject, these say too little to need a run. They only must not go against the record.
    "outcome": {
        r"\b(?:(?:r[au]n (?:\w+ )?and (?:all )?|rerun and )?pass(?:e[sd])?|succeeded|green"
        rf"|(?:{_FINISHED}|finished|went through) (?:{_WELL}|to completion)"
        r"|erfolgreich|fehlerfrei|problemlos|bestanden|grün|réussie?s?|avec succès|sans erreur|a tourné"
        r"|passen?t?|passée?s?)\b"
        r"(?! (?:it|them|to|as|through|in an?|par|à)\b)|成功|通[過过](?:了|しま|[。，])|通[りっ]|合格し"
        r"|(?:問題|エラー)なく|跑通": "",
        rf"{_OPENS}(?:tested|run|verified|testée?|exécutée?|validée?) (?:on|against|with|sur|avec|par)\b|\btestée?s?\b"
        r"|\b(?:getestet|ausgeführt|(?:test|probe|zweiter )lauf)\b|実行(?:した結果|し、|すると)|实测": "",
    },
    "rescheduled": {
        rf"{_I}rescheduled|\breminder {_IS}(?:moved|rescheduled)": "",
        _MOVED: rf"{REMINDER}|\b(?:it|that) to {_GAP}(?:\w+day|tomorrow|\d+(?::\d\d| ?[ap]m))\b",
    },
    "cancelled": {
        rf"{_I}cancell?ed (?:it|that|them|both)\b|\b(?:reminder|schedule|digest)s? {_IS}cancell?ed": "",
        _REMOVED: REMINDER,
    },
    "scheduled": {
        _did(
            "scheduled(?! [a-z]+s\\b(?! to))", "eingeplant", "programm|planifi", "送信予約|予約投稿", "定时发"
        ): "",
        r"\bI(?:['’]ll| will) (?:also )?(?:remind|nudge"
        r"|(?:ping|DM|message)(?= \w+ (?:here |again )?(?:on|at|every|tom)))"
        rf"|^(?:that|it)['’]s {_IS}scheduled|\bich erinnere (?!mich|daran)|\berinnere ich (?:dich|euch|sie)"
        r"|c['’]est (?:programmé|planifié)|\bje (?:te|vous) (?:le )?(?:rappellerai|relancerai)"
        rf"|リマインド(?:いた)?します|我(?:会|将|到时){_HAN_GAP}提醒": "",
        rf"{_PUT}|^(?:saved|done), with|\breminders? (?:{_GAP}(?:is|are|has|have) )?{_IS}(?:set|scheduled|in place)\b"
        rf"|erinnerung(?:en)? (?:{_GAP}(?:steht|(?:ist|sind) {_GAP}(?:eingerichtet|ge(?:setzt|stellt|plant)|angelegt))"
        rf"|eingerichtet|gesetzt)|提醒{_HAN_GAP}(?:已经?(?:设|创建|安排)|设置?好了)"
        rf"|\brappels? (?:{_GAP}(?:est|sont|été) (?:\w+ )?)?(?:programmé|planifié|créé|partira)": REMINDER,
    },
    "proposed": {_PUT: _PULL},
    "remembered": {
        rf"\bI(?:['’]ll| will) remember(?! to)|\bI['’]ve (?:remembered|memori[sz]ed)|{_ICH}gemerkt|^ist gespeichert"
        rf"|{_OPENS}saved[.,:!](?! ?\W?\d)|{_I}saved that\b(?! (?:as|to|in|file)\b)|\bich merke (?:es )?mir"
        rf"|(?:{_JE}ai (?:\w+ )?|c['’]est )mémorisé|c['’]est enregistré|je m['’]en souviendrai"
        r"|記憶しました|覚え(?:ました|ておきま)|已经?记[住下]|记[住下]了": "",
        rf"{_PUT}|{_I}(?:noted|made a note)|\bit['’]s (?:saved|stored)": _MEMORY,
    },
    "forgotten": {rf"{_I}(?<=e )forgotten (?:that|it)\W*$": "", _REMOVED: r"from (?:my )?memory"},
    "attached": {
        rf"{_I}attached\b(?! {_GAP}(?:debugger|to (?!this|my)))|{_OPENS}attached(?: is| are| as|:)"
        r"|(?<!the )(?<!strings )(?<!\ban )\battached(?= ?[^\w\s]|$| (?:as|here|below|for|in|too|to this|and)\b)"
        rf"|\b(?:the|see) attached (?:chart|graph|plot|diagram|`)|{_ICH}(?:angehängt|beigefügt)|\banbei\b"
        rf"|\b(?:ist|sind|liegt|findest du|finde[nt] (?:sie|ihr)) {_GAP}(?:angehängt|beigefügt|im anhang)"
        rf"|\bhäng(?:t|en) (?:als {_GAP}|hier )?an(?=[.,;:])|{_JE}(?:ai (?:\w+ )?joint|joins)"
        r"|\bci-jointe?s?\b|en pièces? jointes?(?=\))"
        rf"|\b(?:est|sont|voici|trouver(?:ez|as)) (?:\S+ ){{0,10}}?(?:en pièces? jointes?"
        r"|jointe?s?\b(?! (?:à|aux?|par)\b))"
        r"|添付(?:いた)?(?:し(?:ました|て(?:い|あり|おり|おき)ま)|済み)|添付のとおり|见附件|已附[上在]"
        r"|附上了|已作为附件": _NO_OTHER_ATTACHMENT
    },
    # Only an operator's tool, or a command, can do these.
    "sent": {
        _did(
            "e-?mailed|sent|forwarded|invited|notified|messaged|pinged|booked|let \\w+ know|shared \\w+ with",
            r"(?:ge|ver)schickt|gesendet|versendet|weitergeleitet|eingeladen|benachrichtigt"
            r"|(?<!mich )informiert|gebucht",
            "envoy|transmis|invit|prévenu|notifi|inform|réserv",
            "送信|送付|招待|連絡|転送|お?送り",
            "发送|发给|发了|发出|转发|抄送|通知|邀请",
        ): "",
        _PUT: _CALENDAR,
    },
    "saved": {_PUT: _ELSEWHERE},
}
