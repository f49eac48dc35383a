"""gs:// names, against a server on loopback that answers as Google Cloud Storage does."""

import base64
import json
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit

import google_crc32c
import huggingface_hub
import pytest
import torch

import pi05_mini
from pi05_mini import CheckpointError
from pi05_mini.checkpoints import bucket, inspect, locate
from pi05_mini.model import Pi05
from tests.folders import serving, write_statistics
from tests.orbax_folders import jax_arrays, write_orbax
from tests.tiny import TINY, character_tokenizer, frame, randomise

LIBERO = "gs://openpi-assets/checkpoints/pi05_libero"
PAGE = 20


class Storage(BaseHTTPRequestHandler):
    def __init__(self, site, *args):
        self.site = site
        super().__init__(*args)

    def do_GET(self):
        address, site = urlsplit(self.path), self.site
        query = {key: values[0] for key, values in parse_qs(address.query).items()}
        assert "Authorization" not in self.headers
        if address.path == "/storage/v1/b/openpi-assets/o":
            names = [name for name in site.files if name.startswith(query["prefix"])]
            start = int(query.get("pageToken", 0))
            page = {"items": [self.describe(name) for name in names[start : start + PAGE]]}
            if start + PAGE < len(names):
                page["nextPageToken"] = str(start + PAGE)
            return self.reply(200, json.dumps(page).encode())
        name = unquote(address.path).removeprefix("/openpi-assets/")
        if name not in site.files:
            return self.send_error(404)
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        site.log.append((name, start))
        self.reply(206 if start else 200, site.instead.get(name, site.files[name])[start:])

    def describe(self, name):
        data = self.site.files[name]
        crc = base64.b64encode(google_crc32c.value(data).to_bytes(4, "big")).decode()
        return {"name": name, "size": str(len(data)), "generation": "7", "crc32c": crc}

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A small model under the name of openpi's LIBERO checkpoint."""
    model = randomise(Pi05(replace(TINY, horizon=10)))
    folder = write_orbax(tmp_path / "served", jax_arrays(model.config, model.state_dict().get))
    write_statistics(folder, ([0] * 8, [1] * 8), ([-1] * 7, [1] * 7), "physical-intelligence/libero")
    character_tokenizer().save(str(folder / "tokenizer.json"))
    paths = [path for path in folder.rglob("*") if path.is_file()]
    files = {f"checkpoints/pi05_libero/{path.relative_to(folder)}": path.read_bytes() for path in paths}
    files["checkpoints/pi05_libero/train_state/moments"] = b"of no use to a policy"
    largest = max((name for name in files if "/d/" in name), key=lambda name: len(files[name]))
    site = SimpleNamespace(model=model, files=files, largest=largest, instead={}, log=[])
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    cache = partial(huggingface_hub.cached_assets_path, assets_dir=tmp_path / "cache")
    monkeypatch.setattr(huggingface_hub, "cached_assets_path", cache)
    with serving(partial(Storage, site)) as address:
        monkeypatch.setattr(bucket, "ENDPOINT", address)
        yield site


def test_a_released_name_is_checked_without_weights_gets_its_preset_and_is_cached(site):
    found = inspect(locate(LIBERO))
    assert found.problems == [] and not any("/d/" in name for name, _ in site.log)
    policy = pi05_mini.load(LIBERO)
    torch.testing.assert_close(policy.model.state_dict(), site.model.state_dict(), atol=0, rtol=0)
    assert (policy.play, policy.conventions.state_in_prompt, policy.can_plan) == (5, False, False)
    assert policy.act({"base_0_rgb": frame()}, [0] * 8, "go").shape == (10, 7)
    assert sorted(name for name, _ in site.log) == sorted(
        name for name in site.files if "moments" not in name
    )
    site.files.clear()
    assert pi05_mini.load(LIBERO + "/params/").conventions == policy.conventions


def test_a_download_shows_progress_and_resumes_where_it_stopped(site, monkeypatch):
    bars = []
    progress_bar = huggingface_hub.file_download._get_progress_bar_context

    def watched(**settings):
        bars.append(settings)
        return progress_bar(**settings)

    monkeypatch.setattr(huggingface_hub.file_download, "_get_progress_bar_context", watched)
    site.instead[site.largest] = site.files[site.largest][:1000]
    with pytest.raises(CheckpointError, match="could not be downloaded"):
        pi05_mini.load_model(LIBERO)
    site.instead.clear()
    loaded = pi05_mini.load_model(LIBERO)
    torch.testing.assert_close(loaded.state_dict(), site.model.state_dict(), atol=0, rtol=0)
    assert [start for name, start in site.log if name == site.largest] == [0, 1000]
    assert len(site.log) == len(set(site.log))  # nothing came twice
    assert [bar["initial"] for bar in bars if bar["initial"]] == [1000]


def test_a_damaged_file_is_not_kept(site):
    site.instead[site.largest] = bytes(len(site.files[site.largest]))
    with pytest.raises(CheckpointError, match="arrived damaged"):
        pi05_mini.load_model(LIBERO)
    site.instead.clear()
    assert torch.equal(pi05_mini.load_model(LIBERO).backbone.table, site.model.backbone.table)


def test_statistics_can_come_from_a_bucket(site, tmp_path):
    (tmp_path / "served/assets").rename(tmp_path / "elsewhere")
    stats = f"{LIBERO}/assets/physical-intelligence/libero/norm_stats.json"
    assert pi05_mini.load(tmp_path / "served", preset="pi05_libero", stats=stats).action_dim == 7


@pytest.mark.parametrize(
    ("address", "message"),
    [
        (LIBERO + "_x", "nothing at"),
        ("gs://private/run", "public buckets.*404"),
        ("gs://a/../b", "not an address"),
    ],
)
def test_a_wrong_address_is_named(site, address, message):
    with pytest.raises(CheckpointError, match=message):
        locate(address)


def test_a_listing_cannot_write_outside_the_cache(site):
    site.files["checkpoints/pi05_libero/assets/../../../x/norm_stats.json"] = b"{}"
    with pytest.raises(CheckpointError, match="outside its folder"):
        locate(LIBERO)
