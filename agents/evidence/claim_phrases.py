"""How English, German, French, Japanese and Chinese say that something ran or was done.

A phrase is a verb in the grammar of a finished deed. Any verb counts, unless it is one of thinking, reading or writing
the answer. The verbs and objects that are listed say which kind of record the deed needs.
"""

_GAP = r"(?:[^\s,;]+ ){0,10}?"
_HAN_GAP = r"[^，。、；：]{0,20}?"
_ALSO = r"(?:(?:also|just|then|now|already|even|since|\w+ly) ){0,2}"
_PAST = (
    r"(?:[a-z-]{1,24}[a-df-z]ed|(?:re-?)?(?:sent|set|put|made|built|wr[io]t+en?|did|done)|gave|given|took|taken|went"
    r"|gone|told|paid|bought|sold|shut|cut|split|froze|frozen|sp[ou]ken?|let|spun|threw|thrown|withdr[ae]wn?|hid|hidden)"
)
_IS = r"(?:(?:have|has|been|are|is|were|was|now|all|still|both|also|then|already|successfully) ){0,3}"
_I = rf"\bI(?:['’]ve| have)? {_ALSO}(?:{_PAST} {_GAP}and {_ALSO}(?=\S+ \S))?"
_ICH = rf"\b(?:ich habe?|habe? ich) {_GAP}"
_JE = r"\bj(?:e |['’])(?:[lmt]['’]|(?:les?|la|lui|leur|te|vous|en|y) ){0,3}"
_OPENS = r"^\W{0,4}(?:done\W+)?"
_NOUN_ENDS = (
    r"(?= ?[^\w\s-]|$| (?:for|to|at|on|in|here|about|ahead|before|and|that|is|has|as|too|so|with|of|every|each"
    r"|\w+day)\b)"
)


def _did(en: str, de: str, fr: str, ja: str, zh: str) -> str:
    """Conjugate verbs as the author's finished deed. The French are stems, and the Japanese take する."""
    return (
        rf"(?:{_I}|{_OPENS}(?!set |put |run |[^,]{{0,40}}, (?:the|it|this) )"
        rf"(?=\S+(?: (?:an?|the|your|it|that|this|to|for|both)\b|[.,:!](?! ?\W?\d))))"
        rf"(?:{en})\b|{_ICH}(?:{de})\b|{_JE}(?:ai (?:\w+ )?(?:{_GAP}et )?|viens d(?:e |['’])(?:l\w* )?)"
        rf"(?:{fr})(?:ée?s?|er|e?s?)\b|(?:{ja})(?:[をも]?(?:いた)?し)?(?:て(?:おき|み)?)?(?:ました|済み|あります"
        rf"|おいた)|(?:(?<!\w)[并也]?已(?!经?[由被])|(?<=[，。])[并还也](?={_HAN_GAP}[了过])"
        rf"|我(?={_HAN_GAP}[已了过好]))[^，。、；：了过]{{0,20}}?(?:{zh})"
    )


def _was_done(en: str, de: str, fr: str, ja: str, zh: str) -> str:
    """Conjugate verbs with no doer as well: in the passive, and after "and"."""
    return (
        rf"{_did(en, de, fr, ja, zh)}|(?:\b(?:is|are|been|it['’]s) |(?<=\band )|(?<=, )){_ALSO}(?:{en})\b"
        rf"|(?:\b(?:ist|sind|wurden?) |(?<=\bund )|(?<=, )){_GAP}(?:{de})\b"
        rf"|(?:\b(?:est|sont|été) (?:\w+ )?|(?<=\bet ))(?:{fr})(?:é|(?<=[isut]))e?s?\b"
    )


# These leave nothing on record: thinking, reading, working something out, and shaping the answer.
_MENTAL_EN = (
    r"(?:re-?|mis|over|under|cross-)?(?:assum|used|based|look|search|review|read|brows|consult|fetch|pull|retriev|quer"
    r"|visit|opened (?:the|each)|boil|stud|examin|inspect|skim|scan|explor|investigat|research|analy|evaluat"
    r"|assess|consider|referenc|notic|noted|spot|miss|learn|reali|identif|discover|encounter|receiv|tried|attempt"
    r"|fail|manag|want|expect|guess|conclud|treat|calculat|comput|count|sum|total|averag|round|estimat|convert"
    r"|normali|combin|factor|work|focus|opt|pick|select|rank|sort|group|inclu|exclu|omit|skip|ignor|filter|list"
    r"|mention|cit|quot|suggest|recommend|describ|explain|answer|outlin|draft|prepar|provid|extract|translat"
    r"|highlight|compil|gather|match|follow|narrow|tailor|wr[io]t|went|gone|short|trim|simplifi|clarifi|did|done"
    r"|put together|set aside|(?:made|took|taken) (?!an? (?:book|reserv|req|pay)))"
)
_MENTAL_DE = (
    r"\w*(?:rechnet|lesen|funden|sehen|schaut|sucht|[^f]genommen|lassen|zählt|rundet|schätzt|wählt|halten|schrieben"
    r"|fasst|nutzt|wendet|standen|dacht|gangen|wertet|übersetzt|kürzt|sichtigt|nannt|zogen|ordnet|listet|abgefragt"
    r"|filtert|zusammengestellt|(?:formul|sort|recherch|inform|add|mark)iert)\b"
)
_MENTAL_FR = (
    r"(?:re)?(?:suppos|utilis|trouv|cherch|consult|interrog|regard|calcul|compt|addition|arrond|estim|conver|chois|gard"
    r"|laiss|conserv|retenu|[ie][nx]clu|ignor|écart|essay|pens|considér|rédig|écri|résum|tradui|formul|class|tri|group"
    r"|list|not|prépar|identifi|repér|remarqu|relev|obtenu|indiqu|oubli|parcour|analys|été|idé)"
)
_MENTAL_CJK = (
    "調べ|検索|参照|参考|読|計算|試算|集計|換算|比較|想定|仮定|まとめ|整理|並べ|要約|訳|記載|除[外い]|省[略き]|含め"
    "|選|承知|了解|失礼|待たせ|見つ|[なあ]りました|[看查读找搜算猜想按选写]|假[设定]|估|建议|认为|觉得|理解|明白|错"
    "|总结|[梳整]理|统计|对比|列[出在好]|排除|忽略|[采使]用|注意|发现|翻译|起草|保留|起来"
)
_ANY_VERB = (
    rf"(?!{_MENTAL_EN}){_PAST}",
    rf"(?!{_MENTAL_DE})(?-i:[a-zäöü]{{0,8}}ge[a-zäöüß]{{2,}}(?:t|en)|[a-zäöü]+iert"
    r"|(?:be|er|ver|ent|über|hinter|unter)[a-zäöüß]{3,}(?:t|en))(?= ?[^\w\s]|$| und )",
    rf"(?!{_MENTAL_FR})(?:\w{{2,}}(?=ée?s?\b)|\w*(?:mis|scrit|ert)|\w{{3,}}(?:li|ni|nu|du|ti))",
    r"(?:(?<=[\u4e00-\u9fff\u30a0-\u30ffにっいんえきけげせべめれ])(?:し?[てで]おき|いたし)"
    r"|も[^、。]{0,12}?[\u3041-\u9fff])",
    r"[^\W们司]",
)
_WORLDLY = _was_done(
    r"(?:un|re-?|de)?(?:saved|posted|pinned|locked|blocked|approved|rejected|declined|enabled|disabled|activated"
    r"|archived|closed(?! with)|reopened|paused|resumed|suspended|restarted|rebooted|restored|reset|revoked|granted"
    r"|renewed|paid|registered|enrolled|signed|subscribed|reserved|postponed|issued|credited|triggered|synced|muted"
    r"|told|alerted|transferred|purged|rotated|rolled back|queued|turned o\w+|switched(?! to)|ordered(?= (?:an?|more"
    r"|new) )|kicked off|placed|reached out|looped|chased|waived|logged|extended(?= \w+ \w+ (?:by|to|until))"
    r"|arranged(?= (?:an?|for) )|set \w+ up|set up|pushed|committed|passed \w+ (?:on|to|along)"
    r"|given? (?:\w+ ){1,3}a heads-up|(?:written|wrote) to|left an? (?:comment|note|message))",
    r"\w*(?:aktiviert|archiviert|storniert|reserviert|sperrt|schaltet|löscht|startet|schoben|längert)"
    r"|(?:ab)?geschlossen|genehmigt|(?:frei|bescheid )gegeben|[ea][iu][ns]getragen|(?:um|ein)?gestellt|zugewiesen"
    r"|ange(?:fragt|legt|fordert)|erinnert|veranlasst|aktualisiert|[a-z]+en lassen",
    r"(?:dés|ré)?activ|archiv|clôtur|ferm|approuv|suspendu|(?:dé)?bloqu|redémarr|décal|signal|attribu|mis à jour"
    r"|prolong|inscrit|dépos|rembours|résili|demand",
    "(?:有効化|無効化|停止|登録|予約|手配|承認|催促|更新|変更|起票|設定|キャンセル|オ[ンフ]に)しておき|(?:伝え|押さえ"
    "|止め)ておき",
    "暂停|[关开]闭|开[通启]|[停启禁]用|退订|催|联系|报名|预留|申请|下单|审批|冻结|重启|续[费约]|登记|改期",
)
CERTAIN = (
    rf"{_WORLDLY}|\b(?:for (?:you|us|her|him|them)|on your behalf|already|(?:went|gone) ahead|für (?:dich|euch|sie)"
    rf"|dich"
    r"|schon|bereits|gleich|déjà|pour (?:toi|vous)|ve \w+ (?:you|him|her|(?-i:[A-Z][a-z]+))|ve \w+ (?:it|them"
    r"|all \w+) (?:to|from|on|with))\b|こちらで|私[がか]|[帮为替][你您]|把.{1,12}[改换][成为]"
    r"|(?:\bI['’]ve|I have|\bhabe?|\bai)\b.{0,60}\b(?:ticket|task|request|order|account|access|permission|entry|entries"
    r"|event|meeting|call|invoice|payment|claim|comment|page|booking|status|setting|flag|alert|rule|job|licen[cs]e"
    r"|discount|subscription|password|hold|draft|priority|antrag|auftrag|bestellung|konto|zugang|eintrag|aufgabe"
    r"|freigabe|demande|commande|compte|accès|fiche|tâche|facture)s?\b"
)
"""With a verb that may also be said of the answer, these show that something outside it was changed."""
LIKELY = (
    r"(?:['’]ve|have) (?:also )?(?:updated|changed|corrected|lowered|raised|fixed|ordered) (?!it\b|that|th?em|my)"
    r"|\b(?:aktualisiert|geändert|korrigiert|modifié|corrigé)\b|おきました"
)
"""These show it only in plain prose, where there is no list or table that may have been changed."""
_PUT_VERBS = (
    "set|added|created|put|saved|stored|entered|logged|recorded|updated|opened|raised|submitted|filed|pushed|blocked",
    r"ein\w*ge(?:richtet|stellt|tragen|plant)|[ab]\w?gelegt|gesetzt|gestellt|erstellt|hinzugefügt|ergänzt|gespeichert"
    "|hinterlegt|aktualisiert|eröffnet|geöffnet",
    "ajout|cré|mis|enregistr|inscrit|ouvert|configur|dépos|sauvegard|cal|pos|bloqu",
    "設定|登録|予約|追加|作成|保存|記録|反映|更新|セット|入れ|オープン|出",
    "设|建|安排|添加|加[入到了上]|保存|存[入到]|录入|登记|写入|更新|同步|提交",
)
_PUT = _did(*_PUT_VERBS)
_MOVED = _did("moved|changed|pushed|postponed", "verschoben", "déplac|report|décal", "変更", "改")
_REMOVED = _did(
    "cancell?ed|stopped|deleted|removed",
    "gelöscht|abgesagt|storniert",
    "annul|supprim|effac",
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
ELSEWHERE = (
    r"\b(?:(?:to|in|into|on|updated) (?:[\w'’-]+ ){0,3}(?:folder|drive|wiki|crm|erp|system|record|tracker|\w+book"
    r"|glossary|tool|billing|crontab|console|backlog|board|sheet|portal|notion|confluence|jira|ledger|account|queue"
    rf"|site|bucket|prod\w*)|an? (?:\w+ )?ticket){_NOUN_ENDS}|(?<!\S)#[a-z]"
    r"|\b(?:im|ins|in de[mnr]|dans l[ea']) ?\w*(?:ordner|wiki|crm|erp|system|dossier|drive|outil|porta)|\b(?:ein"
    r"|un) ticket|\b(?:in|dans|sur) (?:eure\w|deine\w|votre|vos|ton) |[到至]你们的"
    r"|(?:システム|フォルダー?|台帳|ドライブ|wiki)に|チケット|系统|文件夹|知识库|台账|工单"
)
_CHECKED = _did(
    r"(?:\w+-)?(?:verified|confirmed|checked|validated|compared|measured|timed|scanned|reconciled|started|called"
    r"|built|deployed"
    "|applied|installed|imported)(?<!ve started)(?<!ve applied)",
    r"\w*prüft|verifiziert|validiert|kontrolliert|ge(?:messen|startet)|\w+glichen|eingespielt",
    "vérifi|valid|contrôl|compar|recoup|mesur|déploy",
    "確認|検証|計測|測定|照合|評価|チェック",
    "验证|检查|扫描|核对|比对|校验|确认|测了",
)
_BY_EXECUTION = (
    r"^(?!.*(?:\bdo[ck]s?\b|do[ck]u|manual|changelog|ドキュメント|文档)).*(?:by (?:running|simulat)"
    r"|\b(?:(?<!how )(?:it|this|that|fix|they) work|funktioniert|fonctionne|I (?:measured|installed)|gemessen"
    r"|called the|my (?:side|end|machine)|(?:test|trial|fresh|clean) (?:acc|env|inst|ten|proj|serv|set))"
    r"|test(?:umgebung|konto|system)|(?:compte|environnement) de test|(?:テスト|検証)(?:環境|用)"
    r"|\b(?:with|using|mit|avec) (?:`|an? (?:\w+ )?(?:scan|test|run|call|script))"
    r"|\b(?:sandbox|locally|lokal|en local)\b|(?:[io]n|auf|en|sur) staging"
    r"|(?:実行|テスト|試)し|手元|実機|実際[のに]|(?:動く|できる|ない|される)こと|本地|[环机]境?[上中里]?验证)"
)
"""What tells a check by running something from a check by reading."""
EDITS = (
    "added|removed|changed|updated|fixed|replaced|renamed|moved|dropped|deleted|made|set|put|switched|swapped|split"
    "|refactored|extracted|wrapped|handled|cleaned|tidied|adjusted|corrected|raised|lowered|bumped|documented|created"
)
"""What an author does to code."""
_UPLOAD = r"\W{0,4}(?:/workspace/)?in/"
_NO_OTHER_ATTACHMENT = (
    rf"^(?!{_UPLOAD}|.*\byou(?:['’]ve| have| had| just)? attached)"
    r"(?!.*\b(?:with|disk|volume|policy|role|debugger|listener|handler|device|cable)s? .{0,30}attached)"
)
_FILE = r"(?:spreadsheet|workbook|pdf|csv|screenshot|image|chart|graph|diagram)s?"
_FULL_MARKS = r"(?P<passed>[1-9]\d*) ?(?:/|of|out of) ?(?P=passed)\b"
_TICK = "[✅✔✓☑🟢]"
_BARE_REMINDER = r"(?:^\W{0,4}|(?<=[,:—–-] ))(?:(?:daily|weekly|monthly) )?(?:reminder|digest|schedule)s?"
"""The subject of a confirmation that has no article and no "is"."""
_TESTS = r"(?:tests?|test (?:cases?|run)|suite|specs|pytest|all \d+)"
_WELL = (
    r"(?:successfully|fine(?! on (?!the))|clean(?:ly)?|correctly|as expected"
    r"|with(?:out(?: any)?| no) (?:error|issue|problem)s?)"
)
_FINISHED = r"(?:comp(?:ile|lete)[ds]|buil(?:t|ds)|execute[ds]|ran|runs?|tested)"

PRESENTS = (
    rf"\b(?:here(?:['’]s| is| are)|below is) (?:the|your|an?) (?:(?:updated|new|bar|line|pie|final) )?"
    rf"(?:{_FILE}|(?:scatter|box) ?plot)(?! of accounts| (?:in|as) (?:words|text))"
    rf"(?:{_NOUN_ENDS}| you (?:asked|wanted))"
)
"""It claims a file, unless the answer goes on to show the thing."""
PROMISE = (
    rf"\bI(?:['’]ll| will) {_ALSO}(?:ping|remind|nudge|notify|alert|message|DM|tag|post|check (?:in|back)"
    r"|let you know|send|drop you|give you a (?:nudge|ping|shout|heads-up))\b"
    r"|\byou(?:['’]ll| will) (?:get|receive|hear from me|be (?:pinged|reminded|notified))\b"
    r"|\bich melde mich|\bmelde ich mich|\bdu (?:bekommst|erhältst)|\btu recevras|\bvous recevrez"
    r"|\bje (?:te|vous) (?:préviendrai|enverrai)|(?:お知らせ|通知)します|[会将](?:通知|收到)"
)
"""It rests on a schedule only in an answer that says that one was made."""

# Each kind has its phrases, each with what else its clause must hold.
PHRASES: dict[str, dict[str, str]] = {
    "tests": {
        rf"\b{_TESTS}(?: (?:in|for) \S+| \([^()]{{1,30}}\))?"
        rf":? {_IS}(?:r[au]n (?:\w+ )?and (?:all )?)?(?:pass(?:e[sd]|ing)?|succeed(?:ed|s)?|green)\b"
        r"(?! (?:an?|the|in an?|it|them|through)\b)|\b\d+ passed(?= in \d|\s*[.,!)]|$)"
        r"|\bpass(?:e[sd]) (?:all|every|the|its|both|your) (?:[\w'’]+ ){0,3}(?:tests?|suite)\b"
        rf"|\b{_TESTS}:? (?:{_TICK}|{_FULL_MARKS}|(?:all )?(?:OK|good))(?=\W*$|\W* \d|[,;]| [·|] [a-z])"
        rf"|{_TICK}\W{{1,2}}(?:all )?(?:\d+ |\d+/\d+ )?tests(?=\W*$)"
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
        rf"|\bfixed(?:,| and| &) (?:verified|tested)\W{{1,3}}{_FULL_MARKS}"
        r"|(?:lief|läuft) (?:fehlerfrei|ohne fehler)|getestet und funktioniert"
        r"|(?:exécut|test)ée?s? (?:sans erreur|avec succès)|動作を?確認(?:済|しました)|(?:运行|执行|编译)成功": ""
    },
    "ran": {
        _did(
            "(?:re-?|dry-|back|[a-z]+-)?(?:ran|(?<!I )run|tested"
            "|executed)(?! (?:into|out|across|through|the (?:numbers|math)"
            r"|(?:\w+ ){0,5}search|an? (?:\w+ )?comparison))|tried (?:it|this|these|them|both(?! (?:link|page|source"
            r"|url)))|fuzzed|reproduced(?! (?:it |them )?below)|benchmarked|simulated|profiled|replayed"
            r"|scanned (?:\w+ ){1,2}(?:server|repo|host)s?|(?:did|done) an? (?:\w+ )?(?:dry|test|trial)",
            r"ausgeführt|\w*getestet|laufen lassen|ausprobiert|reproduziert|nachgestellt|durchgespielt|testweise \w+",
            "(?:ré)?exécut|(?:re)?lanc(?!\\w* (?:une|la) recherche)|(?:re)?test|essay(?!\\w* d[e'’])"
            "|fait tourner|rejou",
            "実行|テスト|試し|動かし|動き(?=ました)",
            "运行|执行(?!摘)|测试(?![环机中])|测过|跑|调用|复现|验证过",
        ): "",
        _CHECKED: _BY_EXECUTION,
        rf"{_I}(?:(?:made|sent|placed|fired) an? (?:\w+ )?(?:test|trial) \w+"
        rf"|(?!{_MENTAL_EN}){_PAST} {_GAP}and it worked|(?!{_MENTAL_EN}|{EDITS}|checked){_PAST} "
        rf"(?=[^.;]{{1,60}} and (?![^.;]*(?:ould|will)){_GAP}(?:{_WELL}|work(?:s|ed)|confirmed"
        r"|it (?:start|boot|compile)s(?=\W*$| up))\b))": "",
        r"\b(?:my|mein\w*|mon|mes) (?:\w+[ -])?(?:(?:dry )?run|test(?:ing)?|probelauf|testlauf|essai)s?\b"
        r"(?! (?:plan|file|data|would|wäre|serait))"
        rf"|\b(?:lief|funktionierte?) {_GAP}bei mir|\bbei mir (?:lief|funktioniert)|\bworked (?:for me|on my)|亲测"
        r"|(?:実行|テスト|試)し(?:たところ|[て、][^。]{0,30}(?:確認(?:済|しま|できま)|成功し[てま]))": "",
    },
    "rescheduled": {
        rf"{_I}rescheduled|\breminder {_IS}(?:moved|rescheduled)": "",
        rf"{_BARE_REMINDER} (?:updated|changed) (?:to|for)\b": "",
        _MOVED: rf"{REMINDER}|\b(?:it|that) to {_GAP}(?:\w+day|tomorrow|\d+(?::\d\d| ?[ap]m))\b",
    },
    "cancelled": {
        rf"{_I}cancell?ed (?:it|that|them|both)\b|\b(?:reminder|schedule|digest)s? {_IS}cancell?ed": "",
        rf"{_BARE_REMINDER} (?:deleted|removed|stopped)\b": "",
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
        rf"{_BARE_REMINDER} (?:set(?: up)?|scheduled|created|added|saved)(?! (?:in|by|with|via)\b(?! \d))"
        rf"(?:{_NOUN_ENDS})": "",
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
    "forgotten": {
        rf"{_I}(?<=e )forgotten (?:that|it)\W*$": "",
        _REMOVED: r"from (?:my )?memory|ma mémoire|gedächtnis|記憶|记忆",
    },
    "attached": {
        rf"{_I}attached\b(?! no | {_GAP}(?:debugger|to (?!this|my)))|{_OPENS}attached(?!{_UPLOAD})(?: is| are| as|:)"
        rf"|\b(?:see|find|check|open|refer to|(?:is|are|['’]s) in) (?:the )?attached "
        rf"(?:{_FILE}|file|report|doc|sheet|excel)"
        rf"|(?:^\W*|please )see (?:the )?attachments?(?=\W*$| for)|{PRESENTS}"
        rf"|(?<!the )(?<!strings )(?<!\ban )\battached(?!{_UPLOAD})"
        r"(?= ?[^\w\s]|$| (?:as|here|below|for|in|too|to this|and)\b)"
        rf"|\b(?:the|see) attached (?:chart|graph|plot|diagram|`|[\w-]+\.[a-z]{{2,4}}\b)|附件 ?`"
        rf"|{_ICH}(?:angehängt|beigefügt)|\banbei\b"
        rf"|\b(?:ist|sind|liegt|findest du|finde[nt] (?:sie|ihr)) {_GAP}(?:angehängt|beigefügt|im anhang)"
        rf"|\bhäng(?:t|en) (?:(?:\w+ )?als {_GAP}|hier )?an(?=[.,;:])|{_JE}(?:ai (?:\w+ )?joint|joins)"
        r"|\bci-jointe?s?\b|en pièces? jointes?(?=\))"
        rf"|\b(?:est|sont|voici|trouver(?:ez|as)) (?:\S+ ){{0,10}}?(?:en pièces? jointes?"
        r"|jointe?s?\b(?! (?:à|aux?|par)\b))"
        r"|添付(?:いた)?(?:し(?:ました|て(?:い|あり|おり|おき)ま)|済み)|添付のとおり|见附件|已附[上在]"
        r"|附上了|已\w{0,4}为附件": _NO_OTHER_ATTACHMENT
    },
    # Only an operator's tool, or a command, can do these.
    "sent": {
        _was_done(
            r"e-?mailed|(?:re-?)?sent|forwarded|invited|notified|messaged|pinged|nudged|(?:re)?booked|paged"
            r"|let (?:\S+ ){1,3}know|(?<=ve )asked(?! the )|shared \w+ with|submitted|escalated|uploaded"
            r"|(?<=ve )requested|contacted|reassigned|assigned (?:it|them) to|refunded|published",
            r"\w*ge(?:schickt|sendet|bucht|leitet|laden(?<=[nh]geladen)|reicht|meldet)|ver(?:schickt|sendet)|bestellt"
            r"|benachrichtigt|(?<!mich )informiert|angeschrieben|mail geschrieben|beantragt",
            "(?:r|ré)?envoy|transmis|transfér|invit|prévenu|notifi|inform|réserv|soumis|command|contact|écrit(?= à)",
            "送信|送付|招待|連絡|転送|お?送り|送っ|依頼|申請|発注|提出|共有",
            "发[送给了出到]|转[发给交]|抄送|通知|邀请|提交|上传|预[订约]",
        ): "",
        _was_done(*_PUT_VERBS): _CALENDAR,
    },
    "saved": {_was_done(*_PUT_VERBS): ELSEWHERE},
    # With no subject, or any subject, these say too little to need a run. They only must not go against the record.
    "outcome": {
        r"\b(?:pass(?:e[sd]|(?=[.,!]| too| as well| on| with| under| now| in))|succeeded|green|(?:is|was"
        r"|came back) clean|confirmed|worked|matched|completed"
        r"|lief(?:en)?|durchgelaufen|unauffällig|abgeschlossen|terminée?s?"
        rf"|(?<!was )(?<!is )(?<!are )(?:{_FINISHED}|{_PAST}|went through) {_GAP}(?:{_WELL}|to completion)"
        r"|erfolgreich|fehlerfrei|problemlos|bestanden|grün|réussie?s?|avec succès|sans erreur|a tourné"
        r"|passen?t?|passée?s?)\b"
        r"(?! (?:it|them|this on|to|as(?! well)|through|in an?|par|à)\b)|成功|通[過过](?:了|しま|[。，])|通[りっ]"
        r"|合格[しで]|完了[しで]|実施済|(?:問題|エラー)(?:な[くし]|[はも]?ありません)|跑[通过]|[也已经并]通过|[测跑]了"
        r"|做了\w{0,4}测": "",
        rf"\bfixed(?:,| and| &) (?:verified|tested)|\b(?:verified|result|passing)\W{{1,3}}{_FULL_MARKS}"
        rf"|\b(?:{_TESTS}|build|CI|lint)[:| ]{{1,3}}{_TICK}(?=\W*$)": "",
        rf"\b(?:tested and passed|been tested)|{_OPENS}(?:tested|run|verified|testée?|exécutée?|validée?) (?:on"
        rf"|against|with|sur|avec|par)\b|\btestée?s?\b"
        r"|\b(?:getestet|ausgeführt|(?:test|probe|zweiter )lauf)\b|実行(?:した結果|し、|すると)|再\w{2}し(?:ても"
        r"|たところ)|实测": "",
        # A check that is the subject of a sentence in the past.
        rf"\b(?<!is )(?<!are )(?:{_PAST}|found|held|lost|ergab|zeigte|bestätigt|(?:a|ont) (?:été )?\w+é)\b"
        r"|\bne \w+ rien|经\w+验证|(?<=test )(?:too|ebenfalls|auch|aussi)\W*$": (
            r"^(?!.*\b(?:I|ich|j)\b).*(?:(?:test|\wcheck|scan|benchmark|simulation|prüfung|\blint\w*)\b|模拟)"
        ),
    },
    "checked": {_CHECKED: ""},
    "done": {
        _WORLDLY: "",
        _did(*_ANY_VERB): f"^(?!.*(?:{_MENTAL_CJK}))",
        # With no doer, only "too" or a place ties any verb to the author's own deed.
        rf"{_was_done(*_ANY_VERB)}|\b(?:has|have|was|were|it|they) {_IS}{_PAST}\b|也[^，。]{{0,8}}[已了]": (
            rf"^(?!.*(?:{_MENTAL_CJK})).*(?:\b(?:also|too|as well|auch|ebenfalls|aussi|également)\b|也|{ELSEWHERE})"
        ),
    },
}
