"""Downloads a model and, where it has to, converts it. It runs in a child process."""

import json
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from local_websearch.api.plugins import Converter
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
            _prepare(order, layout.files_in(own), partial(_local, own, location.staging_folder))
        else:
            _from_hub(order)


def discard_download(location: Location) -> None:
    """Delete what an installation downloaded, however it ended, unless another is under way."""
    from filelock import FileLock

    # The lock's timeout is an OSError too.
    with suppress(OSError), FileLock(location.lock_file, timeout=0):
        shutil.rmtree(location.staging_folder)


def _is_done(order: Order) -> bool:
    location = order.location
    if order.wanted:
        return location.folder_with(order.wanted) is not None
    model = location.installed()
    return not (model is None or order.again or location.is_superseded(model))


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
    order: Order, files: Collection[str], fetch: Fetch, revision: str | None = None
) -> None:
    location = order.location
    _require(layout.TOKENIZER_FILES, files)
    kept = [name for name in layout.SIDE_FILES if name in files]
    for name in kept:
        fetch(name)
    if layout.PIECES_FILE in files:
        from local_websearch.models.vocabulary import lighten

        if lighten(location.staging_folder, fetch(layout.PIECES_FILE)):
            kept.append(layout.SPLITTER_FILE)
    model = _onnx_model(order, files, fetch)
    location.adopt(model[0], [*kept, *model], revision)


def _onnx_model(order: Order, files: Collection[str], fetch: Fetch) -> Sequence[str]:
    """Download or convert the ONNX file, and return its name and those of its weights."""
    # Every threshold was measured on our conversion of the defaults, which is also the faster.
    is_default = order.location.is_default
    published = None if is_default else layout.int8_file(files)
    if not published and (converted := _converted(order, files, fetch)):
        return converted
    if is_default:
        raise ValueError("it needs the `bert` converter, which is disabled or has failed")
    if not (published := published or layout.float_file(files)):
        raise ValueError("it has neither an ONNX file nor safetensors that a plugin can convert")
    model = [name for name in (published, f"{published}_data") if name in files]
    for name in model:
        fetch(name)
    return model


def _converted(order: Order, files: Collection[str], fetch: Fetch) -> tuple[str, ...]:
    """Convert the checkpoint. Returns the ONNX file and its weights, or nothing if it cannot."""
    location = order.location
    if layout.SAFETENSORS not in files or "config.json" not in files:
        return ()
    config = json.loads((location.staging_folder / "config.json").read_bytes())
    converter = next((each for each in order.converters if each.can_convert(config)), None)
    if converter is None:
        return ()
    checkpoint = fetch(layout.SAFETENSORS)
    size = f"{checkpoint.stat().st_size / 1e6:,.0f} MB"
    fate = "" if location.own_folder else f"; the download of {size} is not kept"
    sys.stderr.write(f"Converting {location.name} to int8 ONNX{fate}\n")
    return tuple(converter.convert(checkpoint, config, location.staging_folder))


def _require(wanted: Iterable[str], files: Collection[str]) -> None:
    if missing := [name for name in wanted if name not in files]:
        raise ValueError(f"it has no {missing[0]}")
