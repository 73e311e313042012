"""Downloads a model and, where it has to, converts it. It runs in a child process."""

import json
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from local_websearch.api.plugins import Converter
from local_websearch.config.settings import MODEL_REVISIONS
from local_websearch.models import layout
from local_websearch.models.layout import Location

_PATIENCE_SECONDS = 30
"""Of silence from the hub. Nobody waits for a download, so it can be generous."""

Fetch = Callable[[str], Path]


@dataclass(frozen=True)
class Order:
    location: Location
    wanted: Sequence[str] | None
    """Plain files. Without them, the model is made ready to run."""
    ca_file: Path | None
    converters: Sequence[type[Converter]]
    again: bool = False
    """Although the files are there, since they are damaged."""


def install(order: Order) -> None:
    from filelock import FileLock

    location, wanted = order.location, order.wanted
    own, folder = location.own_folder, location.cache_folder
    if own and not own.is_dir():
        raise ValueError("no such folder")
    location.cache_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        present = location.folder_with(wanted) if wanted else location.installed()
        if present and not order.again:
            return  # Another process held the lock, and did the work.
        for abandoned in folder.rglob("*.incomplete"):
            abandoned.unlink()
        if own:
            _prepare(order, layout.files_in(own), lambda name: _local(own, folder, name))
        else:
            _from_hub(order)
        shutil.rmtree(folder / ".cache", ignore_errors=True)


def _local(own: Path, folder: Path, name: str) -> Path:
    if name == layout.SAFETENSORS:
        return own / name
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(own / name, folder / name)


def _from_hub(order: Order) -> None:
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
        folder = location.cache_folder
        if not wanted:  # The hub's client may trust a file that is there, damaged or rewritten.
            (folder / name).unlink(missing_ok=True)
        return Path(hub.hf_hub_download(location.name, name, revision=info.sha, local_dir=folder))

    if hub.is_offline_mode():
        raise ValueError("HF_HUB_OFFLINE is set")
    hub.set_client_factory(client)
    try:
        revision = MODEL_REVISIONS.get(location.name)
        info = hub.model_info(location.name, revision=revision, timeout=_PATIENCE_SECONDS)
        files = {sibling.rfilename for sibling in info.siblings or ()}
        if wanted:
            _require(wanted, files)
            for name in wanted:
                fetch(name)
        else:
            _prepare(order, files, fetch)
            (location.cache_folder / layout.SAFETENSORS).unlink(missing_ok=True)
    except (hub.errors.HfHubHTTPError, hub.errors.LocalEntryNotFoundError) as error:
        cause = error.__cause__ or error
        if response := getattr(cause, "response", None):
            raise ValueError(f"the hub answered HTTP {response.status_code}") from error
        raise ValueError(f"the hub cannot be reached: {cause}") from error
    except httpx2.TransportError as error:
        raise ValueError(f"the hub cannot be reached: {error}") from error


def _prepare(order: Order, files: Collection[str], fetch: Fetch) -> None:
    location = order.location
    _require(layout.TOKENIZER_FILES, files)
    location.forget()
    for derived in (layout.SPLITTER_FILE, "word-vectors-*.npy"):
        for path in location.cache_folder.glob(derived):
            path.unlink()
    kept = [name for name in layout.SIDE_FILES if name in files]
    for name in kept:
        fetch(name)
    if layout.PIECES_FILE in files:
        from local_websearch.models.vocabulary import lighten

        if lighten(location.cache_folder, fetch(layout.PIECES_FILE)):
            kept.append(layout.SPLITTER_FILE)
    published = layout.int8_file(files)
    if not published and (converted := _converted(order, files, fetch)):
        location.record(converted[0], [*kept, *converted])
    elif published := published or layout.float_file(files):
        model = [name for name in (published, f"{published}_data") if name in files]
        for name in model:
            fetch(name)
        location.record(published, [*kept, *model])
    else:
        raise ValueError("it has neither an ONNX file nor safetensors that a plugin can convert")


def _converted(order: Order, files: Collection[str], fetch: Fetch) -> tuple[str, ...]:
    """The ONNX file and its weights, or nothing if the model cannot be converted."""
    location = order.location
    if layout.SAFETENSORS not in files or "config.json" not in files:
        return ()
    config = json.loads((location.cache_folder / "config.json").read_bytes())
    converter = next((each for each in order.converters if each.can_convert(config)), None)
    if converter is None:
        return ()
    checkpoint = fetch(layout.SAFETENSORS)
    sys.stderr.write(f"Converting {location.name} to int8 ONNX\n")
    return tuple(converter.convert(checkpoint, config, location.cache_folder))


def _require(wanted: Iterable[str], files: Collection[str]) -> None:
    if missing := [name for name in wanted if name not in files]:
        raise ValueError(f"it has no {missing[0]}")
