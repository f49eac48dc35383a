"""openpi's JAX checkpoints: against its own outputs where those are at hand, and on folders written here."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

import pi05_mini
from pi05_mini import CheckpointError
from pi05_mini.checkpoints import PRESETS
from pi05_mini.model import Pi05
from pi05_mini.runtime import fast
from tests.folders import shared, write_statistics
from tests.orbax_folders import jax_arrays, write_orbax
from tests.tiny import TINY, character_tokenizer, frame, randomise

CONFIG = replace(TINY, horizon=50)  # no array tells the horizon
ATTENTION, MLP = "PaliGemma.llm.layers.attn.", "PaliGemma.llm.layers.mlp."


@pytest.fixture
def model():
    return randomise(Pi05(CONFIG))


@pytest.fixture
def arrays(model):
    return dict(jax_arrays(CONFIG, model.state_dict().get))


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("name", ["plain", "lora"])
def test_the_actions_are_those_of_openpis_jax_model(name, mapped, monkeypatch):
    monkeypatch.setattr(fast, "LARGE", 0 if mapped else fast.LARGE)
    recorded = {
        key: torch.from_numpy(value) for key, value in np.load(shared(f"openpi-jax/{name}.npz")).items()
    }
    expected = recorded.pop("actions")
    actions = pi05_mini.load_model(shared(f"openpi-jax/{name}")).sample_actions(**recorded)
    torch.testing.assert_close(actions, expected, atol=2e-4, rtol=0)


@pytest.mark.parametrize(("zarr3", "suffix", "mapped"), [(False, ".value", False), (True, "", True)])
def test_every_number_arrives(tmp_path, model, arrays, monkeypatch, zarr3, suffix, mapped):
    monkeypatch.setattr(fast, "LARGE", 0 if mapped else fast.LARGE)
    write_orbax(tmp_path, arrays.items(), zarr3, suffix)
    for source in (tmp_path, tmp_path / "params"):
        loaded = pi05_mini.load_model(source)
        assert loaded.config == CONFIG
        torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)


def test_a_merged_layer_computes_what_openpis_equations_do(tmp_path, arrays):
    rng = np.random.default_rng(0)
    factors = {}
    for name in (ATTENTION + "q_einsum.w", ATTENTION + "attn_vec_einsum.w", MLP + "gating_einsum"):
        *leading, inputs, outputs = arrays[name].shape
        stem = name[:-1] if name.endswith(".w") else name + "_"
        arrays[stem + "lora_a"] = rng.standard_normal((*leading, inputs, 3), np.float32)
        arrays[stem + "lora_b"] = rng.standard_normal((*leading, 3, outputs), np.float32)
        factors[name] = [arrays[key][1] for key in (name, stem + "lora_a", stem + "lora_b")]
    block = pi05_mini.load_model(write_orbax(tmp_path, arrays.items())).backbone.blocks[1]
    x = rng.standard_normal((4, TINY.width), np.float32)
    heads = x.reshape(4, TINY.heads, TINY.head_size)

    w, a, b = factors[ATTENTION + "q_einsum.w"]
    query = np.einsum("TD,NDH->TNH", x, w) + np.einsum("TNL,NLH->TNH", np.einsum("TD,NDL->TNL", x, a), b)
    w, a, b = factors[ATTENTION + "attn_vec_einsum.w"]
    out = np.einsum("TNH,NHD->TD", heads, w) + np.einsum("TL,NLD->TD", np.einsum("TNH,NHL->TL", heads, a), b)
    w, a, b = factors[MLP + "gating_einsum"]
    up = x @ w[1] + x @ a[1] @ b[1]
    for layer, expected in ((block.query, query), (block.out, out), (block.mlp.up, up)):
        np.testing.assert_allclose(layer(torch.from_numpy(x)).detach(), expected.reshape(4, -1), atol=1e-4)


def test_a_policy_takes_its_statistics_from_the_assets_and_needs_no_jax(tmp_path, model, arrays):
    write_orbax(tmp_path, arrays.items())
    character_tokenizer().save(str(tmp_path / "tokenizer.json"))
    write_statistics(tmp_path, ([0, 0], [1, 1]), ([10, 10], [30, 30]), "arm")
    write_statistics(tmp_path, ([0], [1]), ([0], [1]), "lab/leg")
    preset = replace(PRESETS["openpi"], horizon=5, relative=(1,))
    with pytest.raises(CheckpointError, match=r"several robots\. Pass one as stats: arm, lab/leg"):
        pi05_mini.load(tmp_path, preset=preset)
    policy = pi05_mini.load(tmp_path, preset=preset, stats="arm")
    observation, noise = policy.observe({"base_0_rgb": frame()}, [0.25, 0.75]), policy.noise(1)
    prefix = replace(policy, model=model).read(observation, policy.prompts(observation, ["go"]))
    expected = 20 + 10 * model.denoise(prefix, noise)[-1, 0, :, :2] + torch.tensor([0, 0.75])
    actions = policy.act({"base_0_rgb": frame()}, [0.25, 0.75], "go", noise=noise[0])
    np.testing.assert_allclose(actions, expected.detach(), atol=1e-3)

    program = "import sys; sys.modules['jax'] = None; import pi05_mini; pi05_mini.load_model(sys.argv[1])"
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time_mlp_in.bias": None}, "missing.*time_mlp_in.bias"),
        ({"value_head.kernel": (2, 2)}, "unexpected.*value_head"),
        ({"time_mlp_in.kernel": (4, 16)}, r"time_mlp_in.kernel is \(4, 16\), not \(8, 8\)"),
        ({MLP + "linear_lora_a": (2, 24, 3)}, "missing.*linear_lora_b"),
        ({MLP + "linear_lora_b": (2, 3, 16)}, "unexpected.*linear_lora_b"),
        ({"state_proj.kernel": (8, 8)}, "π0 .*state_proj"),
    ],
)
def test_a_wrong_array_is_refused_by_name(tmp_path, arrays, change, message):
    arrays |= {name: shape and np.ones(shape, np.float32) for name, shape in change.items()}
    write_orbax(tmp_path, [(name, array) for name, array in arrays.items() if array is not None])
    with pytest.raises(CheckpointError, match=message):
        pi05_mini.load_model(tmp_path)


@pytest.mark.parametrize("damage", ["delete", "cut"])
def test_a_partial_copy_never_reads_as_zeros(tmp_path, arrays, damage):
    write_orbax(tmp_path, arrays.items())
    largest = max(tmp_path.glob("params/d/*"), key=lambda path: path.stat().st_size)
    if damage == "delete":
        largest.unlink()
    else:
        largest.write_bytes(largest.read_bytes()[:100])
    with pytest.raises(CheckpointError, match="incomplete or damaged"):
        pi05_mini.load_model(tmp_path)
