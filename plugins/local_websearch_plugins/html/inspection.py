"""Tells a page from what stands in front of one: a redirect, a shell, a wall or a sign-in."""

import re
from collections.abc import Callable, Mapping
from urllib.parse import unquote, urldefrag

from selectolax.lexbor import LexborHTMLParser, LexborNode

from local_websearch import Inspection, Source
from local_websearch_plugins.html.nodes import ancestors
from local_websearch_plugins.shared.urls import is_web_link, split

# React streams the real content into hidden containers whose ids start with `S:`.
_UNSEEN = (
    "script, style, noscript, template, svg, select, iframe, [hidden]:not([id^='S:']),"
    "[style*='display:none' i], [style*='display: none' i]"
)
_FRAME = (
    "nav, footer, aside, header:not(:has(p)), [role=navigation], [role=banner], [role=contentinfo],"
    "[role=dialog], div:is(#nav, .nav, .navbar, #footer, .footer),"
    "div:is([id*=cookie i], [class*=cookie i], [id*=consent i], [class*=consent i])"
)
_MOUNTS = (
    "main, app-root, #root, #app, #__next, #__nuxt, #___gatsby, #svelte, #react-root, #app-root,"
    "#swagger-ui, redoc, [data-reactroot], [ng-app], [ng-view], [ui-view]"
)
_PROGRAMS = "script:is(:not([type]), [type=''], [type=module], [type*=script i], [type*=babel])"
_ANALYTICS = re.compile(
    r"analytics|gtag|googletagmanager|datalayer|plausible|matomo|piwik|hotjar|fbevents|beacon",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"^\W*(?:loading|please wait|one moment|initiali[sz]ing|redirecting|wird geladen|lädt|cargando"
    r"|chargement|carregando|caricamento|yükleniyor|загрузка|加载中|正在加载|読み込み中|로딩)"
    r"(?:\W*$|.{0,40}(?:\.\.\.|…|wait\W*)$)|\{\{.{1,80}\}\}",
    re.IGNORECASE,
)
_NEEDS_SCRIPTS = re.compile(
    r"(?:enable|turn on|activate|requires?|needs?|n[o'’]t\b.{0,30}without)\b.{0,30}javascript"
    r"|javascript.{0,30}(?:required|enabled|disabled|aktivier)|(?:activ|habilit).{0,20}javascript",
    re.IGNORECASE,
)

_WALL_ELEMENTS = (
    "form#challenge-form, #challenge-running, #challenge-error-text, #cf-challenge-running,"
    ".cf-browser-verification, #px-captcha, #anubis_challenge, #sec-if-cpt-container,"
    "form#captcha-form, form[action*=validateCaptcha], [src*='captcha-delivery.com'],"
    "iframe[src*=_Incapsula_Resource], script[src*='/orchestrate/chl_'],"
    "script[src*='/ddos-guard/js-challenge'], html:has(script[src*=awswaf]) #challenge-container"
)
_WIDGETS = (
    ":is(div, form, iframe, img):is([class*=captcha i], [id*=captcha i], [class*=turnstile],"
    "[id*=turnstile], [src*=captcha i]):not([class*=grecaptcha], .grecaptcha-badge *)"
)
_VISITOR_FIELDS = (
    "textarea:not([name*=captcha i]), input:is([type=email], [type=password], [name*=mail i])"
)
_WALL_WORDS = re.compile(
    r"^\W*(?:just a moment\W*$|attention required\W*cloudflare|pardon our interruption|captcha\W*$"
    r"|the requested url was rejected\. please consult|robot or human\W*$"
    r"|performing security verification"
    r"|(?:please )?(?:verify|confirm|prove)(?:ing)? (?:that )?you(?: are|.re) (?:a |not a )?"
    r"(?:human|robot|bot)"
    r"|are you a (?:robot|human)\W*$|checking (?:your browser|if the site connection)"
    r"|making sure you.re not a bot|sorry, you have been blocked|(?:human|bot) verification\W*$"
    r"|(?:our systems have |we have |we.ve )detected unusual (?:traffic|activity)"
    r"|(?:please )?(?:complete|solve) the (?:security check|captcha|challenge)"
    r"|enable javascript and cookies to continue|reference #\d+\.[0-9a-f]+\.)",
    re.IGNORECASE,
)
_WIDGET_WORDS = re.compile(r"\W*(?:attention required|one (?:last|more) step)", re.IGNORECASE)
"""Real pages say these too, so they count only beside a CAPTCHA."""
_LEAVES_PAGE = re.compile(
    r"\s*+(?:(?:window|document|top)\.)?location(?:\.replace\(|(?:\.href)?\s*+=)"
)
_LOADS_DATA = re.compile(r"\bfetch\(|XMLHttpRequest|\.ajax\(|\.getJSON\(")

_CONSENT_WORDS = re.compile(r"(?i)cookie|çerez|куки|ciasteczk|tracking|consent|einwilligung")
_CONSENT_TOPICS = re.compile(
    _CONSENT_WORDS.pattern + r"|partner|partenaires|socios|priva[ct]|personal|personnel|advertis"
    r"|\bads\b|werbung|publici|daten|données|\bdat[aio]s?\b|gizlilik|zustimm|accept|akzept|reject"
)
_CHOICES = "button, input:is([type=submit], [type=button]), [role=button], a"
_AGREES = re.compile(
    r"(?i)\b(?:accept|agree|allow|i consent|akzeptier|zustimm|einverstanden|acept|accett|aceit"
    r"|akkoord|kabul|akceptuj|zgadzam|godk|принять|согла)|stimme zu|同意"
)
_CONSENT_ADDRESS = re.compile(r"(?i)//(?:consent|guce|myprivacy)\.|/[\w-]*(?:consent|cookie-?wall)")
_BANNER = (
    ":is(div, section, aside):is([id*=cookie i], [class*=cookie i], [id*=consent i],"
    "[class*=consent i], [role=dialog]):not(:has(h1))"
)
_LONGEST_CHOICE = 40
_CONSENT_WORDS_AT_MOST = 900
"""A wall lists its purposes, and perhaps sixty languages. A policy runs to thousands of words."""

# Characters of a page's own text above which each kind of evidence no longer counts: the surer the
# evidence, the more text it outweighs.
_WALL_TEXT = 1500  # A wall's explanation, in a few paragraphs.
_WORDED_WALL_TEXT = 400  # One paragraph.
_SHELL_TEXT = 200  # A title and a slogan.
_DOUBTFUL_TEXT = 50  # Less than a sentence.
_NOTICE_TEXT = 300  # A request to turn scripts on,
_LONG_NOTICE_TEXT = 1000  # and one with instructions for each browser.
_SNIPPET = 1000
"""A longer script that mentions analytics is an application that has them."""
_IDS_SEARCHED = 20
"""Each is looked for in every script."""

_SECRET_FIELDS = "input:is([type=password i], [autocomplete~=username i])"
_ACCOUNT_FIELDS = (
    "form input:is([type=email i], [name*=user i], [name*=login i]):not([type=hidden i])"
)
# As in `?next=/wiki/plans`: where the reader is sent on to afterwards.
_RETURN_ADDRESS = re.compile(r"[?&][^=&]+=(?:/|https?://)")

_HELP_TEXT = 300
"""Characters besides a form and links: a heading, a line on why, and one on where to get help."""
_HELP_TEXT_WITH_RETURN = 1500
"""A few paragraphs, such as terms of use, where the address shows that the page is in between."""
_LANDING_TEXT = 3000
"""A front page with a form and a sales pitch. Beyond it, the form is a box beside some content."""

_SLOTS = ":is(article, main, [role=main]) :is(div, section), h1 ~ :is(div, section, article)"
_FOR_THE_BODY = re.compile(
    r"(?:article|story|post|entry|main|page|doc)[-_]*(?:body|content|text|root)|skeleton"
    r"|(?:^| )(?:body|content|article|story|root|app)(?: |$)"
)
_SENTENCE = re.compile(
    r"(?<![\w,])(?:[^\W\d_]{1,20}+,? ){8,60}+[^\W\d_]{1,20}+[.!?]|[\u3040-\u9fff、，]{20,}+"
)
_LEAD = 1_000
"""Characters. A page with more of its own has shown more than a lead."""
_SLOTS_SEARCHED = 200
"""Reading one is linear in its size, and they nest. A page of so little text has fewer."""
_SCRIPTS_SEARCHED = 500_000
"""Characters: room for an article among the settings of its site."""

_PROMPT_SECONDS = 10
"""A page that waits longer is meant to be read first."""
_MAY_REFRESH = re.compile(r"""-equiv\s*+=\s*+["']?refresh""", re.IGNORECASE)
_META = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|(script|style|noscript|template|textarea)\b.*?(?:</\1|\Z)"
    r"|(?P<meta>meta\s[^>]*+))",
    re.IGNORECASE | re.DOTALL,
)
_REFRESH = re.compile(
    r"\s*+(\d{1,9})[\d.]*+[\s;,]++(?:url\s*+=\s*+)?(.+)", re.IGNORECASE | re.DOTALL
)


def inspect(source: Source) -> Inspection:
    """Judge a page that gave little text. Its depth must have been checked."""
    tree = LexborHTMLParser(source.text)
    programs = [f"{node.attributes.get('src') or ''} {node.text()}" for node in tree.css(_PROGRAMS)]
    fallback = " ".join(word for node in tree.css("noscript") for word in node.text().split())
    titles = [node.text(strip=True) for node in tree.css("head > title")]
    has_wall = bool(tree.css_first(_WALL_ELEMENTS)) or any("_cf_chl_opt" in p for p in programs)
    has_widget = bool(tree.css_first(_WIDGETS))
    has_purpose = bool(tree.css_first(f"{_VISITOR_FIELDS}, article p"))
    frame = tree.css_first("frame[src], iframe[src]")
    framed = split(frame.attributes["src"] or "", source.url).geturl() if frame else ""
    inline = " ".join(node.text() for node in tree.css("script:not([src])"))

    _remove(tree, _UNSEEN)
    visible = _length(_lines(tree))
    is_consent_wall = _is_consent_wall(tree, source.url)
    _remove(tree, _FRAME)
    lines = _lines(tree)
    own = _length(lines)
    sign_in, sign_in_form = judge_sign_in(tree, source.url)

    worded = any(_WALL_WORDS.match(line) for line in (*titles, *lines))
    evidence = (
        (has_wall or (has_widget and (worded or any(map(_WIDGET_WORDS.match, lines)))), _WALL_TEXT),
        (worded, _WORDED_WALL_TEXT),
        (has_widget or "captcha" in fallback.lower(), _DOUBTFUL_TEXT),
    )
    programs = [each for each in programs if len(each) > _SNIPPET or not _ANALYTICS.search(each)]
    is_shell = _is_shell(tree, lines, programs, fallback)
    return Inspection(
        visible_characters=visible,
        sign_in=sign_in,
        consent_wall=is_consent_wall,
        sign_in_form=sign_in_form,
        has_scripts="<script" in source.text,
        script_shell=is_shell,
        unfinished=bool(programs) and is_unfinished(tree, own, inline, _is_stand_in),
        blank=is_shell and _besides_headings(tree, lines) <= 0,
        frame=framed if is_web_link(framed) else None,
        challenge=not has_purpose and any(found and own < most for found, most in evidence),
    )


def _is_consent_wall(tree: LexborHTMLParser, url: str) -> bool:
    """Whether all that a page says is a request to accept cookies. `tree` has its visible part.

    A banner has the page beside it, and a privacy policy has no choice to make.
    """
    if tree.body is None or not _CONSENT_WORDS.search(text := tree.body.text(separator=" ")):
        return False
    labels = (n.attributes.get("value") or n.text(strip=True) for n in tree.css(_CHOICES))
    if not any(len(label) < _LONGEST_CHOICE and _AGREES.search(label) for label in labels):
        return False
    paragraphs = [
        " ".join(node.text().split())
        for node in tree.css("p, li, h1, h2, div:not(:has(p, li, h1, h2, div))")
        if not any(up.tag in ("nav", "footer") for up in ancestors(node))
    ]
    prose = [each for each in paragraphs if len(each) >= _DOUBTFUL_TEXT]
    about = [each for each in prose if _CONSENT_TOPICS.search(each)]
    if not about or len(text.split()) > _CONSENT_WORDS_AT_MOST:
        return False
    if _CONSENT_ADDRESS.search(url):
        return _length(about) > _length(prose) / 2
    # On a page whose text is yet to come, or is short, a banner is all the prose that there is.
    banner = tree.css_first(_BANNER)
    beside = (node for node in tree.css(f"h1, {_MOUNTS}") if not node.css_first(_BANNER))
    return _length(about) >= 0.8 * _length(prose) and not (banner and any(beside))


def _is_shell(tree: LexborHTMLParser, lines: list[str], programs: list[str], fallback: str) -> bool:
    """Whether the content appears only once scripts have run.

    `tree` and `lines` are the page's own part; `fallback` is what `<noscript>` says.
    """
    content = [line for line in lines if not _is_stand_in(line)]
    length = _length(content)
    asks_for_scripts = _NEEDS_SCRIPTS.search(fallback)
    # Some forums put the whole thread in <noscript>.
    fallback_is_content = len(fallback) > (_LONG_NOTICE_TEXT if asks_for_scripts else _NOTICE_TEXT)
    if not programs or length >= _SHELL_TEXT or fallback_is_content:
        return False
    if not length or any(_is_stand_in(node.text(strip=True)) for node in tree.css(_MOUNTS)):
        return True
    empty = [n.id for n in tree.css(":is(div, ul, tbody, section)[id]") if not n.text(strip=True)]
    loaders = [program for program in programs if _LOADS_DATA.search(program)]
    if any(map(_LEAVES_PAGE.match, programs)) or any(
        name and name in loader for name in empty[:_IDS_SEARCHED] for loader in loaders
    ):
        return True
    waiting = len(content) < len(lines) or asks_for_scripts or empty
    return bool(waiting) and _besides_headings(tree, lines) < _DOUBTFUL_TEXT


def _besides_headings(tree: LexborHTMLParser, lines: list[str]) -> int:
    headings = sum(len(node.text(strip=True)) for node in tree.css("h1, h2"))
    return _length([line for line in lines if not _is_stand_in(line)]) - headings


def _is_stand_in(text: str) -> bool:
    """Whether a text is empty, a "Loading…", an unfilled template or a plea for scripts."""
    return not text or (
        len(text) < _NOTICE_TEXT and bool(_PLACEHOLDER.search(text) or _NEEDS_SCRIPTS.search(text))
    )


def _remove(tree: LexborHTMLParser, selector: str) -> None:
    # Innermost first, so that no element is touched after its parent has gone.
    for node in reversed(tree.css(f"body :is({selector})")):
        node.decompose()


def _lines(tree: LexborHTMLParser) -> list[str]:
    """The body's runs of text. The parser lets no NUL through, so one can part them."""
    runs = tree.body.text(separator="\0").split("\0") if tree.body else []
    return [line for run in runs if (line := " ".join(run.split()))]


def _length(lines: list[str]) -> int:
    return sum(map(len, lines))


def judge_sign_in(tree: LexborHTMLParser, url: str) -> tuple[bool, bool]:
    """Return whether a sign-in form is all that the page offers, and whether it leads with one.

    `tree` has lost its hidden parts, its navigation and its asides.
    """
    returns = bool(_RETURN_ADDRESS.search(unquote(url)))
    # Single sign-on asks for the account first, and for the password on the next page.
    field = tree.css_first(f"{_SECRET_FIELDS}, {_ACCOUNT_FIELDS}" if returns else _SECRET_FIELDS)
    if field is None or tree.body is None or tree.css_first("pre"):  # A listing documents a form.
        return False, False
    around = _ancestors(field)
    beside = (each for each in tree.css("main, article, [role=main]") if each.mem_id not in around)
    if any(_text_length(each) for each in beside):
        return False, False
    controls = tree.css("a, label, button")
    prose = _text_length(tree.body) - sum(map(_text_length, controls))
    return prose < (_HELP_TEXT_WITH_RETURN if returns else _HELP_TEXT), prose < _LANDING_TEXT


def _ancestors(node: LexborNode) -> set[int]:
    found, parent = set(), node.parent
    while parent is not None:
        found.add(parent.mem_id)
        parent = parent.parent
    return found


def _text_length(node: LexborNode) -> int:
    return len(" ".join(node.text().split()))


def is_unfinished(
    tree: LexborHTMLParser, own: int, scripts: str, is_stand_in: Callable[[str], bool]
) -> bool:
    """Whether a page shows a title and a lead, and leaves the body to its scripts.

    `tree` is the page's own part, which shows `own` characters. `scripts` are those inline.
    """
    if own > _LEAD:
        return False
    slots = [node for node in tree.css(_SLOTS)[:_SLOTS_SEARCHED] if _is_waiting(node, is_stand_in)]
    if any(map(_is_for_the_body, slots)):
        return True
    scripts = scripts[:_SCRIPTS_SEARCHED]
    if any(re.search(f"[\"'#]{re.escape(slot.id)}[\"']", scripts) for slot in slots if slot.id):
        return True
    carried = sum(map(len, set(_SENTENCE.findall(scripts)))) if slots else 0
    return carried > 1.5 * own  # The scripts usually carry what is shown as well.


def _is_waiting(node: LexborNode, is_stand_in: Callable[[str], bool]) -> bool:
    return is_stand_in(node.text(strip=True)) and not node.css_first("img, input, video, canvas")


def _is_for_the_body(slot: LexborNode) -> bool:
    """Whether an empty box awaits the body, by its name, an address to load or a "Loading…"."""
    get = slot.attributes.get
    names = f"{get('id')} {get('class')}".lower()
    has_source = any(map(get, ("data-src", "data-url", "data-endpoint", "hx-get")))
    is_busy = get("aria-busy") == "true" or bool(slot.text(strip=True))
    return has_source or is_busy or bool(_FOR_THE_BODY.search(names))


def refresh_target(source: Source, headers: Mapping[str, str]) -> str | None:
    refresh = _REFRESH.match(headers.get("refresh") or _declared(source.text))
    if not refresh or int(refresh[1]) > _PROMPT_SECONDS:
        return None
    target = split(refresh[2].strip().strip("'\""), source.url).geturl()
    is_elsewhere = is_web_link(target) and urldefrag(target).url != urldefrag(source.url).url
    return target if is_elsewhere else None


def _declared(html: str) -> str:
    if not _MAY_REFRESH.search(html):
        return ""
    tags = (match["meta"] for match in _META.finditer(html) if match["meta"])
    tag = next(filter(_MAY_REFRESH.search, tags), None)
    element = LexborHTMLParser(f"<{tag}>").css_first("meta[content]") if tag else None
    return (element and element.attributes["content"]) or ""
