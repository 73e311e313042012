import asyncio
import json
import ssl
from dataclasses import replace

import pytest
import trustme

from local_websearch import NotReadyError, SwitchedOffError
from local_websearch.config.settings import MODEL_REVISIONS, ModelSettings, NetworkSettings
from local_websearch.models.files import int8_file
from local_websearch.models.service import LocalModels
from local_websearch_plugins.converters.bert import Bert
from tests.support.hub import Hub, save, tiny_model
from tests.support.models import model_processes, until
from tests.support.proxies import HttpProxy, SocksProxy
from tests.support.site import Reply

NAME = "tiny/embedder"
NO_PROXY = NetworkSettings()


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with Hub() as running:
        running.publish(NAME, tiny_model())
        monkeypatch.setenv("HF_ENDPOINT", running.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub-home"))
        yield running
        running.flowing.set()


@pytest.fixture
async def make(tmp_path):
    made = []

    def models(name=NAME, network=NO_PROXY, *, enabled=True, **keywords):
        settings = ModelSettings(cache_dir=tmp_path / "cache", embedding_model=name)
        made.append(
            LocalModels(replace(settings, enabled=enabled), network, converters=[Bert], **keywords)
        )
        return made[-1]

    yield models
    for each in made:
        await each.aclose()


def state(models, key="embedder"):
    return models.states()[key]["state"]


async def test_no_call_waits_and_two_servers_share_one_download(hub, make):
    hub.flowing.clear()
    first, second = make(), make()
    assert state(first) == "absent"
    for models in (first, second):
        with pytest.raises(NotReadyError, match="the embedding model is still downloading"):
            await asyncio.wait_for(models.embed(["tide"]), 1)
    await until(lambda: "model.safetensors" in hub.downloads)
    assert state(first) == state(second) == "downloading"
    hub.flowing.set()
    await until(lambda: state(first) == state(second) == "on disk")
    assert (await second.embed(["tide"])).shape == (1, 16)
    assert hub.downloads.count("model.safetensors") == 1


async def test_a_failed_download_is_tried_again_after_a_pause(hub, make):
    hub.add(f"/api/models/{NAME}", Reply("", 403))
    now = [0.0]
    models = make(clock=lambda: now[0])
    models.warm("embedder")
    await until(lambda: state(models) == "failed")
    hub.publish(NAME, tiny_model())
    with pytest.raises(NotReadyError, match="could not be installed: the hub answered HTTP 403"):
        await models.embed(["tide"])
    assert hub.hits(f"/api/models/{NAME}") == 1
    now[0] += 60
    models.warm("embedder")
    await until(lambda: state(models) == "on disk")


async def test_an_interrupted_or_damaged_model_is_installed_again(hub, make, tmp_path):
    hub.flowing.clear()
    others, interrupted = {*model_processes()}, make()
    interrupted.warm("embedder")
    await until(lambda: "model.safetensors" in hub.downloads)
    await interrupted.aclose()
    assert {*model_processes()} <= others
    assert not interrupted.is_on_disk("embedder")
    assert [path.suffix for path in (tmp_path / "cache").iterdir()] == [".lock"]

    hub.flowing.set()
    models = make()
    models.install("embedder")
    assert models.is_on_disk("embedder")
    assert not [*tmp_path.rglob("*.incomplete"), *tmp_path.rglob("*.safetensors")]
    next(tmp_path.rglob("converted.onnx")).write_bytes(b"cut short")
    assert state(models) == "absent"


@pytest.mark.parametrize("installed_by_1_0", [False, True])
async def test_a_damaged_file_of_the_right_size_has_a_remedy_that_works(
    hub, make, tmp_path, installed_by_1_0
):
    (models := make()).install("embedder")
    manifest = next(tmp_path.rglob("installed.json"))
    if installed_by_1_0:
        recorded = json.loads(manifest.read_text())
        manifest.write_text(json.dumps({key: recorded[key] for key in ("onnx_file", "sizes")}))
    # With other weights a model still loads, so only a checksum can tell.
    damaged = manifest.with_name("converted.onnx" if installed_by_1_0 else "converted.weights")
    whole = damaged.read_bytes()
    damaged.write_bytes(bytes(len(whole)))
    with pytest.raises(NotReadyError, match="`local-websearch-mcp setup` installs it again"):
        await models.embed(["tide"])
    with pytest.raises(NotReadyError, match="is damaged, and the profile is offline"):
        make(allow_download=False).install("embedder")
    models.install("embedder")
    assert damaged.read_bytes() == whole
    assert len(await models.embed(["tide"])) == 1
    models.install("embedder")
    assert hub.downloads.count("model.safetensors") == 2


def test_a_default_model_comes_from_its_pinned_revision_and_not_the_latest(hub, make):
    name = ModelSettings.embedding_model
    hub.publish(name, tiny_model(), MODEL_REVISIONS[name])
    hub.publish(name, {"README.md": b"The weights have moved."})
    (models := make(name)).install("embedder")
    assert models.is_on_disk("embedder")
    assert {models.states()[role]["name"] for role in models.roles} == set(MODEL_REVISIONS)


INT8_FILE = "onnx/model_quantized.onnx"


def publish_default(hub):
    name = ModelSettings.embedding_model
    hub.publish(name, {**tiny_model(), INT8_FILE: b"never run"}, MODEL_REVISIONS[name])
    return name


def test_a_default_model_is_converted_although_an_int8_file_is_published(hub, make, tmp_path):
    make(publish_default(hub)).install("embedder")
    assert INT8_FILE not in hub.downloads
    kept = {path.name for path in (tmp_path / "cache").rglob("*.*") if path.suffix != ".lock"}
    assert kept == {"converted.onnx", "converted.weights", "installed.json", *tiny_model()} - {
        "model.safetensors"
    }


async def test_a_default_s_published_file_serves_until_the_conversion_replaces_it(
    hub, make, tmp_path
):
    name = ModelSettings.embedding_model
    make().install("embedder")
    # As release 1.1 left it: a file under the publisher's name, which does run.
    folder = (tmp_path / "cache/tiny--embedder").rename(
        tmp_path / "cache" / name.replace("/", "--")
    )
    published = (folder / "converted.onnx").rename(folder / "model_quantized.onnx")
    manifest = folder / "installed.json"
    manifest.write_text(manifest.read_text().replace("converted.onnx", published.name))

    make(name, allow_download=False).install("embedder")
    with pytest.raises(NotReadyError, match="could not be installed: the hub answered HTTP 404"):
        make(name).install("embedder")
    publish_default(hub)
    hub.flowing.clear()
    before = await (models := make(name)).embed(["tide"])
    assert published.exists()
    hub.flowing.set()
    await until(lambda: models.is_on_disk("embedder") and not published.exists())
    assert not models.is_superseded("embedder")
    assert await models.embed(["tide"]) == pytest.approx(before)


def test_a_damaged_model_comes_back_with_the_weights_that_made_its_vectors(hub, make, tmp_path):
    (models := make()).install("embedder")
    hub.publish(NAME, tiny_model(bfloat16=True), "1" * 40)
    weights = next(tmp_path.rglob("converted.weights"))
    whole = weights.read_bytes()
    weights.write_bytes(b"cut short")
    models.install("embedder")
    assert weights.read_bytes() == whole


async def test_another_model_s_published_int8_file_is_preferred_to_converting(hub, make):
    hub.publish(NAME, {**tiny_model(), "onnx/model.onnx": b"a", "onnx/model_quantized.onnx": b"b"})
    models = make()
    models.install("embedder")
    weights = [name for name in hub.downloads if not name.endswith(".json")]
    assert weights == ["onnx/model_quantized.onnx"]
    with pytest.raises(NotReadyError, match="the embedding model failed"):
        await models.embed(["that file is no model"])
    assert state(models) == "failed"


def test_the_file_for_this_processor_comes_first():
    native = {"onnx/model_quint8_avx2.onnx", "onnx/model_qint8_arm64.onnx"}
    assert int8_file({"onnx/model_quantized.onnx", *native}) in native
    assert int8_file({"onnx/model.onnx"}) is None


@pytest.mark.parametrize("kind", [HttpProxy, SocksProxy])
async def test_files_come_through_the_proxy_and_authority_of_the_settings(
    kind, make, tmp_path, monkeypatch
):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("hub.example").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Hub(tls=tls) as hub, kind("user", "p@ss") as proxy:
        hub.publish("tiny/other", {"a/wanted.txt": b"yes", "unwanted.txt": b"no"})
        monkeypatch.setenv("HF_ENDPOINT", f"https://hub.example:{hub.port}")
        models = make(network=NetworkSettings(https_proxy=proxy.url, ca_file=tmp_path / "ca.pem"))
        with pytest.raises(NotReadyError, match="tiny/other is still downloading"):
            await models.files("tiny/other", ["a/wanted.txt"])
        await until(lambda: state(models, "tiny/other") != "downloading")
        folder = await models.files("tiny/other", ["a/wanted.txt"])
    assert (folder / "a/wanted.txt").read_bytes() == b"yes"
    assert hub.downloads == ["a/wanted.txt"]


@pytest.mark.parametrize(
    ("keywords", "error", "shown"),
    [
        ({"allow_download": False}, NotReadyError, "absent"),
        ({"enabled": False}, SwitchedOffError, "disabled"),
    ],
)
async def test_nothing_is_sent_when_offline_or_switched_off(hub, make, keywords, error, shown):
    others, models = {*model_processes()}, make(**keywords)
    models.warm("embedder")
    for call in (models.embed(["a"]), models.cross_encode("a", ["b"]), models.files(NAME, ["c"])):
        with pytest.raises(error):
            await call
    with pytest.raises(error):
        models.install("embedder")
    assert (state(models), hub.requests, {*model_processes()} - others) == (shown, [], set())


async def test_a_folder_is_converted_offline_and_left_as_it_was(hub, make, tmp_path):
    folder = save(tiny_model(), tmp_path / "my modèl")
    models = make(str(folder), allow_download=False)
    models.install("embedder")
    assert models.is_on_disk("embedder")
    assert {path.name for path in folder.iterdir()} == set(tiny_model())
    assert hub.requests == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (None, "no such folder"),
        ({"config.json": b'{"model_type": "t5"}'}, "neither an ONNX file nor safetensors"),
        ({"model.safetensors": b"version https://git-lfs"}, "not a safetensors file"),
    ],
)
def test_a_bad_folder_is_named_with_its_fault(make, tmp_path, changes, cause):
    if changes:
        save(tiny_model() | changes, tmp_path / "model")
    with pytest.raises(NotReadyError, match=f"model could not be installed: .*{cause}"):
        make(str(tmp_path / "model")).install("embedder")
