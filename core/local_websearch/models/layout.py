"""Where a model's files are, and which of them to use."""

import hashlib
import json
import platform
import re
import zlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from local_websearch.config.settings import MODEL_REVISIONS
from local_websearch.config.variables import expand_home

SAFETENSORS = "model.safetensors"
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
PIECES_FILE = "sentencepiece.bpe.model"
SPLITTER_FILE = "splitter.model"
POOLING_FILE = "1_Pooling/config.json"
SIDE_FILES = (*TOKENIZER_FILES, "config.json", "special_tokens_map.json", POOLING_FILE)
FLOAT_FILES = ("onnx/model.onnx", "model.onnx", "model_optimized.onnx")

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)
_MANIFEST = "installed.json"


def int8_file(files: Collection[str]) -> str | None:
    """The published int8 file that suits this processor, if there is one."""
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
    folder: Path
    onnx_file: str
    checksums: Mapping[str, int] = field(default_factory=dict)
    """None are known for a user's own ONNX file, or for what release 1.0 installed."""

    def damaged_file(self) -> str | None:
        """It reads every file, which takes a tenth of a second."""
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
        """For what is downloaded or converted. New weights in a user's folder get a new one."""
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
        """The commit to download. Stored vectors rely on a name keeping its weights."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            if not self.is_default:
                return str(json.loads((self.cache_folder / _MANIFEST).read_bytes())["revision"])
        return MODEL_REVISIONS.get(self.name)

    def word_vectors_file(self, model: Installed) -> Path:
        """Named after the model's file, so that new weights get new vectors."""
        facts = (model.folder / model.onnx_file).stat()
        return self.cache_folder / f"word-vectors-{facts.st_size}-{int(facts.st_mtime)}.npy"

    def installed(self) -> Installed | None:
        """The model, if it is whole and needs no conversion."""
        if own := self.own_folder:
            files = files_in(own)
            if ready := int8_file(files) or float_file(files):
                return Installed(own, ready)
        folder = self.cache_folder
        try:
            manifest = json.loads((folder / _MANIFEST).read_bytes())
            sizes = manifest["sizes"].items()
            whole = all((folder / name).stat().st_size == size for name, size in sizes)
            found = Installed(folder, manifest["onnx_file"], manifest.get("checksums", {}))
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
