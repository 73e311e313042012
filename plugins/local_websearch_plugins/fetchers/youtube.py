"""A YouTube video as its title, description and transcript, from the API of its Android app."""

import html
import re
from bisect import bisect_right
from dataclasses import dataclass
from types import MappingProxyType

from local_websearch import (
    BlockedError,
    Document,
    Fetcher,
    Heading,
    Request,
    Setting,
    UnavailableError,
    UnreadableError,
    UnrecognisedError,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.fetchers.layout import facts
from local_websearch_plugins.shared.markup import parse_strict_xml
from local_websearch_plugins.shared.services import Record, cause_of, check_throttling
from local_websearch_plugins.shared.urls import is_web_link, parameter, split

_ORIGIN = "https://www.youtube.com"
_URL = re.compile(
    r"https?://(?:youtu\.be/|(?:(?:www|m|music)\.)?youtube(?:-nocookie)?\.com/"
    r"(?:(?:shorts|embed|live|v)/|watch/?\?(?:[^#]*?&)?v=))(?!videoseries)([\w-]{11})(?:[/?&#].*)?",
    re.IGNORECASE | re.ASCII,
)
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{2,8}){0,2}", re.IGNORECASE | re.ASCII)
_SECONDS = re.compile(r"\d{1,9}")
_STYLE = re.compile(r"</?(?:[biu]|em|strong|font)\b[^<>]*>")
_CHAPTER = re.compile(r"^\W{0,3}((?:\d{1,2}:)?\d{1,2}:\d\d)\b[\s)\]:|.–—-]*(\S.*)", re.MULTILINE)
_FEWEST_CHAPTERS = 3  # YouTube's own rule, as is that the first starts at 0:00.
_PARAGRAPH_SECONDS = 30  # Some 75 spoken words: near enough to seek to, and few times to read.


@dataclass(frozen=True)
class _Track:
    url: str
    language: str
    automatic: bool


class YouTube(Fetcher):
    name = "youtube"
    origins = MappingProxyType({"YOUTUBE_BASE_URL": _ORIGIN})
    example = "https://www.youtube.com/watch?v=jNQXAC9IVRw"
    settings = (
        Setting(
            "YOUTUBE_CLIENT_VERSION",
            "The version of YouTube's Android app that we name. Old ones are retired.",
            default="20.10.38",
        ),
    )

    async def fetch(self, url: str) -> Document | None:
        match = _URL.fullmatch(url)
        if not match:
            return None
        player = await self._player(match[1])
        captions = player.child("captions").child("playerCaptionsTracklistRenderer")
        video, tracks = player.child("videoDetails"), _tracks(captions)
        run = self.context.workers.run
        if not tracks:
            live = video.flag("isLive") or video.flag("isUpcoming")
            cause = "the stream has not ended" if live else "the video has no captions"
            if captions.values("captionTracks"):
                raise UnrecognisedError("the API lists captions in a form that is not known")
            return await run(_document, video, None, [f"There is no transcript: {cause}."], True)
        asked = self._asked_language(url)
        track = _in_language(tracks, asked) or _original(tracks, captions)
        try:
            body = await self._captions(track)
            return await run(_document, video, body, [_about(track, tracks, asked)], True)
        except WebSearchError as error:
            note = f"The transcript could not be read: {cause_of(error)}."
            return await run(_document, video, None, [note], False)

    def _asked_language(self, url: str) -> str:
        address = split(url)
        asked = [parameter(address, name) for name in ("cc_lang_pref", "hl", "lang")]
        asked.append(str(self.context.options.get("language", "")))
        return next(filter(_LANGUAGE.fullmatch, asked), "")

    async def _player(self, video: str) -> Record:
        version = self.context.settings["YOUTUBE_CLIENT_VERSION"]
        client = {"clientName": "ANDROID", "clientVersion": version}
        request = Request(
            url=f"{_ORIGIN}/youtubei/v1/player",
            method="POST",
            json={"context": {"client": client}, "videoId": video},
        )
        response = await self.context.http.send(request)
        if response.status == 400:
            raise WebSearchError(
                f"YouTube may have retired client version {version} (HTTP 400)",
                fix="set YOUTUBE_CLIENT_VERSION to that of its current Android app",
            )
        check_throttling(response)
        player = Record(response.json())
        playability = player.child("playabilityStatus")
        status, reason = playability.text("status"), playability.text("reason").lower()
        if status == "LOGIN_REQUIRED" and re.search(r"\bbot\b", reason):
            raise BlockedError("YouTube's bot check asks this network to sign in for transcripts")
        if status in ("LOGIN_REQUIRED", "AGE_CHECK_REQUIRED", "CONTENT_CHECK_REQUIRED"):
            raise UnavailableError("the video is private or age-restricted, and needs a sign-in")
        if status in ("ERROR", "UNPLAYABLE"):
            raise UnavailableError(
                "the video is unavailable: removed, unknown, for members or barred in this region"
            )
        if not player.child("videoDetails").text("title"):
            raise UnrecognisedError("the API's reply describes no video")
        return player

    async def _captions(self, track: _Track) -> bytes:
        if parameter(split(track.url), "exp") == "xpe":
            raise UnreadableError("YouTube gives it only to a client with a proof token")
        response = await self.context.http.send(Request(url=track.url.replace("&fmt=srv3", "")))
        check_throttling(response)
        if not response.body.strip():
            raise UnreadableError("YouTube sent an empty reply, as it does to clients it distrusts")
        return response.body


def _tracks(captions: Record) -> list[_Track]:
    tracks = (
        _Track(each.text("baseUrl"), each.text("languageCode"), each.text("kind") == "asr")
        for each in captions.records("captionTracks")
    )
    return [each for each in tracks if is_web_link(each.url) and _LANGUAGE.fullmatch(each.language)]


def _in_language(tracks: list[_Track], language: str) -> _Track | None:
    """Picks the captions in a language.

    What a person wrote comes before speech recognition, and then the exact variant.
    """
    wanted = language.lower()
    fitting = [each for each in tracks if _base(each.language) == _base(wanted)]
    fitting.sort(key=lambda track: (track.automatic, track.language.lower() != wanted))
    return fitting[0] if fitting else None


def _original(tracks: list[_Track], captions: Record) -> _Track:
    """Picks the captions in the language that is spoken.

    A dubbed video names its default sound. In any other, recognition hears the original.
    """
    sounds = dict(enumerate(captions.records("audioTracks")))
    sound = sounds.get(captions.number("defaultAudioTrackIndex"), Record(None))
    default = dict(enumerate(tracks)).get(sound.number("defaultCaptionTrackIndex"), tracks[0])
    heard = next((track.language for track in tracks if track.automatic), "")
    named = sound.text("audioTrackId").partition(".")[0]
    return _in_language(tracks, named) or _in_language(tracks, heard) or default


def _base(language: str) -> str:
    return language.lower().partition("-")[0]


def _about(track: _Track, tracks: list[_Track], asked: str) -> str:
    source = "automatic captions, which may mishear" if track.automatic else "captions"
    note = f"The transcript is from the video's {source} ({track.language})."
    if asked and _base(asked) != _base(track.language):
        note += f" It has none in {asked}."
    if others := sorted({each.language for each in tracks} - {track.language}):
        note += f" Add hl=CODE to the address for: {', '.join(others)}."
    return note


def _document(video: Record, captions: bytes | None, notes: list[str], complete: bool) -> Document:
    description, length = video.text("shortDescription").strip(), video.text("lengthSeconds")
    duration = int(length) if _SECONDS.fullmatch(length) else 0
    author = video.text("author")
    content = facts(f"Video by {author}" if author else "Video", duration and _clock(duration))
    sections = [(2, "Description", description)] if description else []
    if captions is not None:
        sections += _transcript(_cues(captions), _chapters(description))
    # The outline is ours, since a line of the description may start with a hashtag.
    outline = []
    for level, title, text in sections:
        outline.append(Heading(title=title, level=level, start_index=len(content) + 2))
        content += f"\n\n{'#' * level} {title}\n\n{text}".rstrip()
    return Document(
        content=content,
        title=video.text("title"),
        outline=tuple(outline),
        complete=complete,
        notes=tuple(notes),
    )


def _cues(captions: bytes) -> list[tuple[int, str]]:
    """Each line of speech with the second at which it starts."""
    cues = []
    for cue in parse_strict_xml(captions).iter("text"):
        text = " ".join(_STYLE.sub("", html.unescape("".join(cue.itertext()))).split())
        start = cue.get("start", "").partition(".")[0]
        if text and _SECONDS.fullmatch(start):
            cues.append((int(start), text))
    if not cues:
        raise UnrecognisedError("the captions hold no text")
    return cues


def _chapters(description: str) -> list[tuple[int, str]]:
    chapters = [(_seconds(time), title.strip()) for time, title in _CHAPTER.findall(description)]
    starts = [start for start, _ in chapters]
    in_order = starts[:1] == [0] and starts == sorted(set(starts))
    return chapters if in_order and len(chapters) >= _FEWEST_CHAPTERS else []


def _transcript(
    cues: list[tuple[int, str]], chapters: list[tuple[int, str]]
) -> list[tuple[int, str, str]]:
    """Its sections, each with a level, a title and paragraphs that start with their time."""
    starts = [start for start, _ in chapters]
    texts: list[list[str]] = [[] for _ in range(len(chapters) + 1)]
    began = 0
    for start, text in cues:
        pieces = texts[bisect_right(starts, start)]
        if not pieces or start - began >= _PARAGRAPH_SECONDS:
            pieces.append(f"\n\n[{_clock(began := start)}]")
        pieces.append(f" {text}")
    headings = [(2, "Transcript"), *((3, title) for _, title in chapters)]
    return [
        (level, title, "".join(pieces).strip())
        for (level, title), pieces in zip(headings, texts, strict=True)
    ]


def _seconds(clock: str) -> int:
    return sum(int(part) * 60**place for place, part in enumerate(reversed(clock.split(":"))))


def _clock(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"


@hookimpl
def register_fetchers() -> list[type[Fetcher]]:
    return [YouTube]
