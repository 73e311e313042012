"""Names the binary files that nothing here reads, for errors and for other plugins."""

from types import MappingProxyType

from local_websearch import Extractor, Source, hookimpl

# These could begin a sentence, so they name only what also has a zero byte.
_PRINTABLE_SIGNATURES = (
    (0, b"GIF8", "image/gif"),
    (8, b"WEBP", "image/webp"),
    (8, b"WAVE", "audio/wav"),
    (4, b"ftypavif", "image/avif"),
    (4, b"ftypheic", "image/heic"),
    (4, b"ftyp", "video/mp4"),
    (0, b"ID3", "audio/mpeg"),
    (0, b"OggS", "application/ogg"),
    (0, b"fLaC", "audio/flac"),
    (0, b"wOFF", "font/woff"),
    (0, b"wOF2", "font/woff2"),
    (0, b"BZh", "application/x-bzip2"),
    (0, b"MZ", "application/vnd.microsoft.portable-executable"),
    (257, b"ustar", "application/x-tar"),
)
_SAMPLE_BYTES = 512
"""A tar file's header, whose signature lies the deepest."""


class Binary(Extractor):
    name = "binary"
    media_types = ()
    # Plugins are chosen by these very names, which differ from those of puremagic and libmagic.
    signatures = MappingProxyType(
        {
            b"PK\x03\x04": "application/zip",
            b"\x89PNG": "image/png",
            b"\xff\xd8\xff": "image/jpeg",
            b"II*\x00": "image/tiff",
            b"MM\x00*": "image/tiff",
            b"\x00\x00\x01\x00": "image/x-icon",
            b"\x1f\x8b": "application/gzip",
            b"\xfd7zXZ": "application/x-xz",
            b"\x28\xb5\x2f\xfd": "application/zstd",
            b"7z\xbc\xaf": "application/x-7z-compressed",
            b"Rar!\x1a": "application/vnd.rar",
            b"\x7fELF": "application/x-executable",
            b"\x00asm": "application/wasm",
            b"\x1a\x45\xdf\xa3": "video/webm",
            b"\xd0\xcf\x11\xe0": "application/x-ole-storage",
            b"SQLite format 3\x00": "application/vnd.sqlite3",
        }
    )
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        sample = source.body[:_SAMPLE_BYTES]
        for offset, signature, media_type in _PRINTABLE_SIGNATURES if b"\0" in sample else ():
            if sample.startswith(signature, offset):
                return media_type
        return None

    def extract(self, source: Source) -> None:
        """Reads nothing: this plugin only names types."""


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Binary]
