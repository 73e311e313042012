"""A model's files: where they are, which to use, and how they are downloaded and converted."""

import hashlib
import json
import platform
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from local_websearch.api.plugins import Converter
from local_websearch.config.settings import MODEL_REVISIONS, expand_home

SAFETENSORS = "model.safetensors"
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
PIECES_FILE = "sentencepiece.bpe.model"
SPLITTER_FILE = "splitter.model"
POOLING_FILE = "1_Pooling/config.json"
SIDE_FILES = (*TOKENIZER_FILES, "config.json", "special_tokens_map.json", POOLING_FILE)
FLOAT_FILES = ("onnx/model.onnx", "model.onnx", "model_optimized.onnx")

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)
_MANIFEST = "installed.json"

_PATIENCE_SECONDS = 30
"""How long the hub may be silent. Nobody waits for a download, so it can be generous."""

Fetch = Callable[[str], Path]

_TRIALS = (
    "How TALL is Mount Everest? It's 8,849 m (29,032 ft).",
    "İstanbul'da  ışık\nhızı; Größe, ﬁn, Ελλάδα, Москва, القاهرة, 東京の天気",
    "buf.readUInt32BE([offset]) => x_1 🙂",
)


def int8_file(files: Collection[str]) -> str | None:
    """Return the published int8 file that suits this processor, if there is one."""
    arm = platform.machine().lower() in ("arm64", "aarch64")
    native = "model_qint8_arm64.onnx" if arm else "model_quint8_avx2.onnx"
    names = (native, "model_quantized.onnx", "model_int8.onnx")
    paths = (folder + name for name in names for folder in ("onnx/", ""))
    return next((path for path in paths if path in files), None)


def float_file(files: Collection[str]) -> str | None:
    return next((path for path in FLOAT_FILES if path in files), None)


def files_in(folder: Path) -> set[str]:
    found = (*folder.glob("*"), *folder.glob("*/*"))
    return {path.relative_to(folder).as_posix() for path in found}


@dataclass(frozen=True)
class Installed:
    """A model that is ready to load."""

    folder: Path
    onnx_file: str
    modified: int
    """The ONNX file's time, which tells new weights from those that a process has loaded."""
    checksums: Mapping[str, int] = field(default_factory=dict)
    """By file. It is empty for a user's own ONNX file, and for what release 1.0 installed."""

    @property
    def vocabulary(self) -> int | None:
        """What models have in common that split text alike, if their vocabulary was shrunk."""
        return self.checksums.get(SPLITTER_FILE)

    def damaged_file(self) -> str | None:
        """Return a file that has changed. Reading them all takes a tenth of a second."""
        changed = (n for n, known in self.checksums.items() if _checksum(self.folder / n) != known)
        return next(changed, None)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


@dataclass(frozen=True)
class Location:
    """A model by its name in the settings: a repository on the hub, or a folder."""

    name: str
    cache_dir: Path

    @property
    def own_folder(self) -> Path | None:
        """The user's folder, which is only ever read. None for a name on the hub."""
        if _HUB_NAME.fullmatch(self.name) and not Path(self.name).is_dir():
            return None
        return expand_home(self.name).absolute()

    @property
    def cache_folder(self) -> Path:
        """Where downloaded and converted files go. A user's new weights get a new folder."""
        own = self.own_folder
        if own is None:
            return self.cache_dir / self.name.replace("/", "--")
        weights = own / SAFETENSORS
        version = weights.stat().st_mtime_ns if weights.is_file() else 0
        digest = hashlib.sha256(f"{own!a} {version}".encode()).hexdigest()
        return self.cache_dir / f"converted--{digest[:16]}"

    @property
    def staging_folder(self) -> Path:
        """Where an installation is put together, so that the one in use lasts until it is whole."""
        return Path(f"{self.cache_folder}.partial")

    @property
    def lock_file(self) -> Path:
        return Path(f"{self.cache_folder}.lock")

    @property
    def is_default(self) -> bool:
        return self.name in MODEL_REVISIONS and self.own_folder is None

    def is_superseded(self, model: Installed) -> bool:
        """Whether a default model is its publisher's ONNX file, and not our measured conversion."""
        files = {model.onnx_file}
        return self.is_default and bool(int8_file(files) or float_file(files))

    def revision(self) -> str | None:
        """Return the commit to download. Stored vectors rely on a name keeping its weights."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            if not self.is_default:
                return str(json.loads((self.cache_folder / _MANIFEST).read_bytes())["revision"])
        return MODEL_REVISIONS.get(self.name)

    def word_vectors_file(self, model: Installed) -> Path:
        """Name the word vectors after the model's file, so that new weights get new ones."""
        facts = (model.folder / model.onnx_file).stat()
        return self.cache_folder / f"word-vectors-{facts.st_size}-{int(facts.st_mtime)}.npy"

    def installed(self) -> Installed | None:
        """Return the model, if it is whole and needs no conversion."""
        if own := self.own_folder:
            files = files_in(own)
            if ready := int8_file(files) or float_file(files):
                return Installed(own, ready, (own / ready).stat().st_mtime_ns)
        folder = self.cache_folder
        try:
            manifest = json.loads((folder / _MANIFEST).read_bytes())
            sizes = manifest["sizes"].items()
            whole = all((folder / name).stat().st_size == size for name, size in sizes)
            onnx_file, checksums = manifest["onnx_file"], manifest.get("checksums", {})
            found = Installed(folder, onnx_file, (folder / onnx_file).stat().st_mtime_ns, checksums)
        except (OSError, ValueError, KeyError, TypeError):
            return None
        return found if whole else None

    def adopt(self, onnx_file: str, files: Collection[str], revision: str | None) -> None:
        """Make these staged files the installed model, and delete what they replace."""
        staging, folder = self.staging_folder, self.cache_folder
        manifest = {
            "onnx_file": onnx_file,
            "sizes": {name: (staging / name).stat().st_size for name in files},
            "checksums": {name: _checksum(staging / name) for name in files},
            **({"revision": revision} if revision else {}),
        }
        (staging / _MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
        # Without its manifest the model counts as absent, so nobody loads half of each.
        (folder / _MANIFEST).unlink(missing_ok=True)
        for name in files_in(folder) - set(files):
            with suppress(OSError):  # A folder, or on Windows a file that is in use.
                (folder / name).unlink()
        for name in (*files, _MANIFEST):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(folder / name)

    def folder_with(self, wanted: Sequence[str]) -> Path | None:
        folder = self.own_folder or self.cache_folder
        return folder if all((folder / name).is_file() for name in wanted) else None


@dataclass(frozen=True)
class InstallOrder:
    """What the installer's process is to do."""

    location: Location
    wanted: Sequence[str] | None
    """The files to download as they are. Without any, the model is made ready to run."""
    ca_file: Path | None
    converters: Sequence[type[Converter]]
    again: bool = False
    """Install it although its files are there, since they are damaged."""


def install(order: InstallOrder) -> None:
    """Install the model, unless another process did so while this one waited for the lock."""
    from filelock import FileLock

    location, own = order.location, order.location.own_folder
    if own and not own.is_dir():
        raise ValueError("no such folder")
    location.cache_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(location.lock_file):
        if _is_done(order):
            return
        shutil.rmtree(location.staging_folder, ignore_errors=True)
        if own:
            _prepare(order, files_in(own), partial(_copy_local, own, location.staging_folder))
        else:
            _from_hub(order)


def discard_download(location: Location) -> None:
    """Delete what an installation downloaded, however it ended, unless another is under way."""
    from filelock import FileLock

    # The lock's timeout is an OSError too.
    with suppress(OSError), FileLock(location.lock_file, timeout=0):
        shutil.rmtree(location.staging_folder)


def _is_done(order: InstallOrder) -> bool:
    location = order.location
    if order.wanted:
        return location.folder_with(order.wanted) is not None
    model = location.installed()
    return not (model is None or order.again or location.is_superseded(model))


def _copy_local(own: Path, folder: Path, name: str) -> Path:
    if name == SAFETENSORS:
        return own / name
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(own / name, folder / name)


def _from_hub(order: InstallOrder) -> None:
    import ssl

    import httpx2
    import huggingface_hub as hub
    import truststore

    location, wanted, ca_file = order.location, order.wanted, order.ca_file

    def client() -> httpx2.Client:
        trust = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if ca_file:
            trust.load_verify_locations(ca_file)
        return httpx2.Client(verify=trust, follow_redirects=True, timeout=_PATIENCE_SECONDS)

    def fetch(name: str) -> Path:
        folder = location.staging_folder
        return Path(hub.hf_hub_download(location.name, name, revision=info.sha, local_dir=folder))

    if hub.is_offline_mode():
        raise ValueError("HF_HUB_OFFLINE is set")
    hub.set_client_factory(client)
    try:
        revision = location.revision()
        info = hub.model_info(location.name, revision=revision, timeout=_PATIENCE_SECONDS)
        files = {sibling.rfilename for sibling in info.siblings or ()}
        if wanted:
            _require(wanted, files)
            for name in wanted:
                if not (target := location.cache_folder / name).is_file():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    fetch(name).replace(target)
        else:
            _prepare(order, files, fetch, info.sha)
    except (hub.errors.HfHubHTTPError, hub.errors.LocalEntryNotFoundError) as error:
        cause = error.__cause__ or error
        if response := getattr(cause, "response", None):
            raise ValueError(f"the hub answered HTTP {response.status_code}") from error
        raise ValueError(f"the hub cannot be reached: {cause}") from error
    except httpx2.TransportError as error:
        raise ValueError(f"the hub cannot be reached: {error}") from error


def _prepare(
    order: InstallOrder, files: Collection[str], fetch: Fetch, revision: str | None = None
) -> None:
    """Put a model together from a repository's or folder's files, and make it the installed one."""
    location = order.location
    _require(TOKENIZER_FILES, files)
    kept = [name for name in SIDE_FILES if name in files]
    for name in kept:
        fetch(name)
    if PIECES_FILE in files and shrink_tokenizer(location.staging_folder, fetch(PIECES_FILE)):
        kept.append(SPLITTER_FILE)
    model = _onnx_model(order, files, fetch)
    location.adopt(model[0], [*kept, *model], revision)


def _onnx_model(order: InstallOrder, files: Collection[str], fetch: Fetch) -> Sequence[str]:
    """Download or convert the ONNX file, and return its name and those of its weights."""
    # Every threshold was measured on our conversion of the defaults, which is also the faster.
    is_default = order.location.is_default
    published = None if is_default else int8_file(files)
    if not published and (converted := _converted(order, files, fetch)):
        return converted
    if is_default:
        raise ValueError("it needs the `bert` converter, which is disabled or has failed")
    if not (published := published or float_file(files)):
        raise ValueError("it has neither an ONNX file nor safetensors that a plugin can convert")
    model = [name for name in (published, f"{published}_data") if name in files]
    for name in model:
        fetch(name)
    return model


def _converted(order: InstallOrder, files: Collection[str], fetch: Fetch) -> tuple[str, ...]:
    """Convert the checkpoint. Returns the ONNX file and its weights, or nothing if it cannot."""
    location = order.location
    if SAFETENSORS not in files or "config.json" not in files:
        return ()
    config = json.loads((location.staging_folder / "config.json").read_bytes())
    converter = next((each for each in order.converters if each.can_convert(config)), None)
    if converter is None:
        return ()
    checkpoint = fetch(SAFETENSORS)
    size = f"{checkpoint.stat().st_size / 1e6:,.0f} MB"
    fate = "" if location.own_folder else f"; the download of {size} is not kept"
    sys.stderr.write(f"Converting {location.name} to int8 ONNX{fate}\n")
    return tuple(converter.convert(checkpoint, config, location.staging_folder))


def _require(wanted: Iterable[str], files: Collection[str]) -> None:
    if missing := [name for name in wanted if name not in files]:
        raise ValueError(f"it has no {missing[0]}")


def shrink_tokenizer(folder: Path, pieces: Path) -> bool:
    """Make a large multilingual vocabulary small in memory, and return whether that worked.

    `tokenizers` needs about 280 MB for one, and sentencepiece a fraction of that. So if `pieces`
    splits text just as the folder's tokenizer does, that is rewritten to only look the pieces up.
    """
    from tokenizers import Tokenizer

    path = folder / "tokenizer.json"
    description = json.loads(path.read_bytes())
    model = description["model"]
    if model.get("type") != "Unigram" or model.get("unk_id") is None:
        return False
    ids = {piece: number for number, (piece, _) in enumerate(model["vocab"])}
    description |= {
        "normalizer": None,
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {
            "type": "WordLevel",
            "vocab": ids,
            "unk_token": model["vocab"][model["unk_id"]][0],
        },
    }
    rewritten = json.dumps(description)
    before, after = Tokenizer.from_file(str(path)), Tokenizer.from_str(rewritten)
    split = _splitter(pieces.read_bytes())
    if any(before.encode(text).ids != after.encode(split(text)).ids for text in _TRIALS):
        return False
    path.write_text(rewritten, encoding="utf-8")
    pieces.replace(folder / SPLITTER_FILE)
    return True


def text_splitter(folder: Path) -> Callable[[str], str]:
    """Return what must be done to a text before the folder's tokenizer reads it."""
    pieces = folder / SPLITTER_FILE
    return _splitter(pieces.read_bytes()) if pieces.is_file() else str


@cache  # It takes 40 MB, and the default models all have the same.
def _splitter(pieces: bytes) -> Callable[[str], str]:
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor(model_proto=pieces)
    return lambda text: " ".join(processor.encode(text, out_type=str))
