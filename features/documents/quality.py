"""Detects placeholder pages: login and consent pages, bot challenges, errors served as 200, parked domains."""

import re
from dataclasses import dataclass

OK, SCRIPT_SHELL = "ok", "script_shell"
PLACEHOLDERS = frozenset({"challenge", "cookie_wall", "login", "script_shell", "parked", "not_found", "unavailable"})
"""The qualities of placeholders, which hide the real page. One that replaces a good page is an outage."""
RENDERABLE = frozenset({OK, "empty", SCRIPT_SHELL})
"""No other page is rendered: the scripts of a challenge or a consent page might get round it."""

# A page that says more than this has content of its own, whatever else it mentions.
MAX_PLACEHOLDER_CHARACTERS = 1200
_MAX_NOTICE_CHARACTERS = 400
_MAX_DEFAULT_PAGE_CHARACTERS = 4000  # What a web server shows before any site is installed.


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases))


_CHALLENGE_HEADLINE = _any_of(
    r"just a moment|attention required|one more step|access denied|pardon our interruption|request rejected",
    r"(?:human|bot|security|browser) (?:verification|check)|robot check|are you (?:a )?(?:robot|human)|ddos-guard",
    r"making sure you.re not a bot|(?:vercel )?security checkpoint|client challenge|captcha|please wait",
)
_CHALLENGE_TEXT = _any_of(
    r"checking (?:if the site connection|your browser)|enable javascript and cookies to continue",
    r"(?:verify(?:ing)?|confirm|prove|make sure|know)(?: that)? you(?: a|.)re (?:(?:a )?human|not a (?:ro)?bot)",
    r"unusual traffic from your|complete the (?:security check|captcha)|incapsula incident|press (?:&|and) hold to",
)
_CHALLENGE_SCRIPT = _any_of(r"challenge-platform/h/|captcha-delivery\.com|_incapsula_resource|px-captcha|awswaf")
_PARKED = _any_of(
    r"(?:this|the) (?:domain|website)(?: name)?(?: \S+\.\w+)? (?:is|may be|might be|has been|has|was) "
    r"(?:now |currently )?(?:for sale|parked|expired|available for (?:sale|purchase)|recently registered)",
    r"\b[\w-]+\.[a-z]{2,} (?:is|may be) (?:for sale|parked)|buy this domain|parked (?:free|domain)",
    r"^domain (?:is )?for sale|diese domain (?:steht zum verkauf|kaufen)",
    r"ce (?:nom de )?domaine est (?:à|en) vente|dominio está (?:a la|en) venta",
)
_PARKING_SCRIPT = _any_of(r"sedoparking\.|parkingcrew\.|bodis\.com|parking-lander")
_NOT_FOUND_HEADLINE = _any_of(
    r"(?:oops|sorry|error|http|404|410|\W)*"
    r"(?:(?:that |this |the )?(?:page|file|article|product|content|document|url) )?"
    r"(?:(?:was |is )?not found|(?:can.t|cannot|could not|couldn.t) be found|(?:does not|doesn.t|no longer) exists?)"
    r"(?:\W|404|error)*",
    r"(?:error\W*)?404(?:\W*error)?|nothing found|seite nicht gefunden|page (?:introuvable|non trouvée)",
    r"página no encontrada|страница не найдена|ページが見つかりません|页面不存在|页面未找到",
)
_NOT_FOUND_TEXT = _any_of(
    r"(?:page|url) (?:that )?you (?:requested|(?:a|we)re looking for|.re looking for|asked for) "
    r"(?:was not|is not|(?:could|can|does) ?(?:not|n?.t)|no longer|has been (?:re)?moved)",
    r"requested (?:url|page) (?:\S+ )?(?:was not|could not be) found",
    r"(?:can.t|cannot|couldn.t|could not) find (?:the|that) page",
)
_UNAVAILABLE = _any_of(
    r"(?:down|closed|offline|unavailable) for (?:scheduled |routine )?maintenance|(?:under|undergoing|performing) "
    r"(?:scheduled |routine |some )?maintenance|maintenance mode",
    r"(?:we.ll|we will) be (?:right back|back soon|back shortly)",
    r"(?:site|service|server|page) (?:is )?(?:temporarily |currently )?unavailable|^temporarily unavailable",
    r"error establishing a database connection|internal server error|bad gateway|gateway time-?out|too many requests",
    r"wartungsarbeiten|site en maintenance|en mantenimiento",
)
# Words that an ordinary page may use too, so they count only as the headline of a page with little else.
_NOTICE_HEADLINE = _any_of(
    r"(?:this |your )?(?:account|(?:web ?)?site|domain|hosting) (?:has been |is )?(?:suspended|disabled|deactivated)",
    r"(?:(?:web ?)?site |page |something )?(?:is )?(?:coming soon|under construction)|(?:be )?back (?:soon|shortly)",
    r"(?:our |the )?servers? (?:is |are )?(?:too )?(?:busy|overloaded)",
    r"(?:bandwidth|resource) limit (?:exceeded|is reached)",
    r"(?:virtual )?waiting room(?: powered by \w+)?|you are (?:now )?in (?:line|the queue)|it works",
)
_DEFAULT_PAGE = _any_of(
    r"welcome to (?:nginx|openresty|tengine|centos)(?: on .+)?|apache2 \w+ default page|iis windows server",
    r"test page for the \w+ http server(?: on .+)?",
    r"(?:web server.s|domain) default page|default web site page|caddy works",
)
_AGREE = (
    r"acc?ept|accett|aceit|agree|consent|akzept|akcept|zustimm|einverstanden|einwillig|akkoord|zgad"
    r"|соглас|прин[ия]|同意"
)
_CONSENT_REQUEST = _any_of(r"before you continue|cookies? (?:are |is )?(?:required|must be enabled)", _AGREE)
_CONSENT_WORDS = _any_of(
    r"cookie|priva[ct]|partner|reject|preferen|settings|manage|continu|datenschutz|ablehn|einstellung|fortfahr",
    r"refuse|rechaz|rifiut|weiger|odrzu|отклон|настро",
    _AGREE,
)
_LOGIN = _any_of(
    r"\b(?:log|sign)[ -]?(?:in|on)\b|password|members only|anmeld|connexion|iniciar sesión|ログイン|登录|вход"
)
_LOGIN_REQUIRED = _any_of(
    r"(?:log|sign) ?in to (?:continue|view|see|read|access)",
    r"(?:must|need to) (?:be )?(?:log|sign)(?:ged|ed)? ?in to (?:view|see|read|access)",
)
_NEEDS_SCRIPT = _any_of(
    r"(?:enable|requires?|needs?|turn on|without) javascript|javascript (?:is|must|to be)|^loading\W*$"
)
_HEADLINE_PARTS = re.compile(r" [|·–—-] |: ")


@dataclass(frozen=True, slots=True)
class QualitySignals:
    headlines: list[str]
    """The title and the first heading."""
    content: list[str]
    """Blocks of text outside menus and lists of links."""
    all_text: str
    scripts: list[str]
    has_scripts: bool
    has_password_field: bool
    is_unstarted_app: bool
    leaves_by_script: bool
    refreshes_at_once: bool


def quality_of(page: QualitySignals) -> str:
    size = sum(map(len, page.content))
    if size <= _MAX_DEFAULT_PAGE_CHARACTERS and _DEFAULT_PAGE.fullmatch(
        page.headlines[0].lower().partition(":")[0].strip(" !")
    ):
        return "unavailable"
    if size > MAX_PLACEHOLDER_CHARACTERS:
        return OK
    text = " ".join(page.content).lower()
    if len(page.all_text) <= _MAX_NOTICE_CHARACTERS and not text and _CHALLENGE_TEXT.search(page.all_text.lower()):
        return "challenge"
    headlines = [part.strip(" .!?…") for line in page.headlines for part in _HEADLINE_PARTS.split(line.lower())]
    scripts = " ".join(page.scripts).lower()
    brief = size <= _MAX_NOTICE_CHARACTERS

    def has_headline(pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.fullmatch, headlines))

    named_a_challenge = has_headline(_CHALLENGE_HEADLINE)
    if (brief or named_a_challenge) and (_CHALLENGE_TEXT.search(text) or _CHALLENGE_SCRIPT.search(scripts)):
        return "challenge"
    if named_a_challenge and len(page.all_text) <= _MAX_NOTICE_CHARACTERS / 2:
        return "challenge"
    if _PARKED.search(text[:_MAX_NOTICE_CHARACTERS]) or any(map(_PARKED.search, headlines)):
        return "parked"
    if _PARKING_SCRIPT.search(scripts):
        return "parked"
    if brief and (
        has_headline(_NOT_FOUND_HEADLINE) or _NOT_FOUND_TEXT.search(text) or _NOT_FOUND_HEADLINE.fullmatch(text)
    ):
        return "not_found"
    if size <= _MAX_NOTICE_CHARACTERS / 2 and (_UNAVAILABLE.search(text) or (brief and has_headline(_UNAVAILABLE))):
        return "unavailable"
    has_little_else = len(page.all_text) <= _MAX_NOTICE_CHARACTERS
    if has_little_else and has_headline(_NOTICE_HEADLINE):
        return "unavailable"
    if page.has_password_field and (any(map(_LOGIN.search, headlines)) or (has_little_else and size <= 60)):
        return "login"
    if size <= _MAX_NOTICE_CHARACTERS / 2 and _LOGIN_REQUIRED.search(text):
        return "login"
    if "cookie" in text and _CONSENT_REQUEST.search(text):
        # A banner over a short page is not a consent page: the page has other text too.
        other = sum(len(block) for block in page.content if not _CONSENT_WORDS.search(block.lower()))
        if other <= 30 and len(page.all_text) - size <= _MAX_NOTICE_CHARACTERS:
            return "cookie_wall"
    if page.refreshes_at_once and brief:
        return "redirect"
    if page.is_unstarted_app:
        return SCRIPT_SHELL
    if page.has_scripts and has_little_else:
        asks_for_scripts = _NEEDS_SCRIPT.search(text or page.all_text.lower()) and size <= _MAX_NOTICE_CHARACTERS / 2
        if asks_for_scripts or page.leaves_by_script:
            return SCRIPT_SHELL
    return OK if page.all_text else "empty"
