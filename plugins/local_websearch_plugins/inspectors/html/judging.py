"""Tells a page from what stands in front of one: a script shell, a bot wall or a sign-in form."""

import re

from selectolax.lexbor import LexborHTMLParser

from local_websearch import Inspection, Source
from local_websearch_plugins.inspectors.html.sign_in import judge_sign_in
from local_websearch_plugins.inspectors.html.unfinished import is_unfinished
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
_SLOTS_SEARCHED = 20
"""Each is looked for in every script."""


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
        sign_in_form=sign_in_form,
        has_scripts="<script" in source.text,
        script_shell=is_shell,
        unfinished=bool(programs) and is_unfinished(tree, own, inline, _is_stand_in),
        blank=is_shell and _besides_headings(tree, lines) <= 0,
        frame=framed if is_web_link(framed) else None,
        challenge=not has_purpose and any(found and own < most for found, most in evidence),
    )


def _is_shell(tree: LexborHTMLParser, lines: list[str], programs: list[str], fallback: str) -> bool:
    """`tree` and `lines` are the page's own part; `fallback` is what `<noscript>` says."""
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
        name and name in loader for name in empty[:_SLOTS_SEARCHED] for loader in loaders
    ):
        return True
    waiting = len(content) < len(lines) or asks_for_scripts or empty
    return bool(waiting) and _besides_headings(tree, lines) < _DOUBTFUL_TEXT


def _besides_headings(tree: LexborHTMLParser, lines: list[str]) -> int:
    headings = sum(len(node.text(strip=True)) for node in tree.css("h1, h2"))
    return _length([line for line in lines if not _is_stand_in(line)]) - headings


def _is_stand_in(text: str) -> bool:
    """Nothing, a "Loading…", an unfilled template or a request to turn scripts on."""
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
