"""The child process that downloads a model and, where it has to, converts it."""

import json
import shutil
import ssl
import sys
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from local_websearch.models import layout
from local_websearch.models.child import Message, serve
from local_websearch.models.layout import Location

_PATIENCE_SECONDS = 30

Fetch = Callable[[str], Path]


def install(request: Message) -> Message:
    """`wanted` lists plain files. Without it, the model is made ready to run."""
    from filelock import FileLock

    location = Location(request["name"], Path(request["cache_dir"]))
    own, folder, wanted = location.own_folder, location.cache_folder, request["wanted"]
    if own and not own.is_dir():
        raise ValueError("no such folder")
    location.cache_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if location.folder_with(wanted) if wanted else location.installed():
            return {"done": True}  # Another process held the lock, and did the work.
        for abandoned in folder.rglob("*.incomplete"):
            abandoned.unlink()
        if own:
            _prepare(location, layout.files_in(own), lambda name: _local(own, folder, name))
        else:
            _from_hub(location, wanted, request["ca_file"])
        shutil.rmtree(folder / ".cache", ignore_errors=True)
    return {"done": True}


def _local(own: Path, folder: Path, name: str) -> Path:
    if name == layout.SAFETENSORS:
        return own / name
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(own / name, folder / name)


def _from_hub(location: Location, wanted: list[str] | None, ca_file: str | None) -> None:
    import httpx2
    import huggingface_hub as hub
    import truststore

    def client() -> httpx2.Client:
        trust = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if ca_file:
            trust.load_verify_locations(ca_file)
        return httpx2.Client(verify=trust, follow_redirects=True, timeout=_PATIENCE_SECONDS)

    def fetch(name: str) -> Path:
        folder = location.cache_folder
        return Path(hub.hf_hub_download(location.name, name, revision=info.sha, local_dir=folder))

    if hub.is_offline_mode():
        raise ValueError("HF_HUB_OFFLINE is set")
    hub.set_client_factory(client)
    try:
        info = hub.model_info(location.name, timeout=_PATIENCE_SECONDS)
        files = {sibling.rfilename for sibling in info.siblings or ()}
        if wanted:
            _require(wanted, files)
            for name in wanted:
                fetch(name)
        else:
            _prepare(location, files, fetch)
            (location.cache_folder / layout.SAFETENSORS).unlink(missing_ok=True)
    except (hub.errors.HfHubHTTPError, hub.errors.LocalEntryNotFoundError) as error:
        cause = error.__cause__ or error
        if response := getattr(cause, "response", None):
            raise ValueError(f"the hub answered HTTP {response.status_code}") from error
        raise ValueError(f"the hub cannot be reached: {cause}") from error
    except httpx2.TransportError as error:
        raise ValueError(f"the hub cannot be reached: {error}") from error


def _prepare(location: Location, files: Collection[str], fetch: Fetch) -> None:
    _require(layout.TOKENIZER_FILES, files)
    location.forget()
    for rewritten in ("tokenizer.json", layout.SPLITTER_FILE):
        (location.cache_folder / rewritten).unlink(missing_ok=True)
    kept = [name for name in layout.SIDE_FILES if name in files]
    for name in kept:
        fetch(name)
    if layout.PIECES_FILE in files:
        from local_websearch.models.vocabulary import lighten

        if lighten(location.cache_folder, fetch(layout.PIECES_FILE)):
            kept.append(layout.SPLITTER_FILE)
    published = layout.int8_file(files)
    if not published and (converted := _converted(location, files, fetch)):
        location.record(converted[0], [*kept, *converted])
    elif published := published or layout.float_file(files):
        model = [name for name in (published, f"{published}_data") if name in files]
        for name in model:
            fetch(name)
        location.record(published, [*kept, *model])
    else:
        raise ValueError("it has neither an ONNX file nor BERT or RoBERTa safetensors")


def _converted(location: Location, files: Collection[str], fetch: Fetch) -> tuple[str, ...]:
    """The ONNX file and its weights, or nothing if the model cannot be converted."""
    from local_websearch.models import convert

    if layout.SAFETENSORS not in files or "config.json" not in files:
        return ()
    config = json.loads((location.cache_folder / "config.json").read_bytes())
    if not convert.can_convert(config):
        return ()
    checkpoint = fetch(layout.SAFETENSORS)
    sys.stderr.write(f"Converting {location.name} to int8 ONNX\n")
    convert.convert(checkpoint, config, location.cache_folder)
    return convert.ONNX_FILE, convert.WEIGHTS_FILE


def _require(wanted: Iterable[str], files: Collection[str]) -> None:
    if missing := [name for name in wanted if name not in files]:
        raise ValueError(f"it has no {missing[0]}")


if __name__ == "__main__":
    serve(install)
