"""Read the Orbax folders that openpi's JAX trainer saves, with tensorstore alone, and merge their LoRA."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from msgspec import Struct
from torch import Tensor

from pi05_mini.checkpoints import jax_layout
from pi05_mini.checkpoints.headers import DTYPES, Stored, refuse_misfit, refuse_pi0
from pi05_mini.checkpoints.jax_layout import Leaf, adapter_of
from pi05_mini.checkpoints.settings import typed
from pi05_mini.checkpoints.sizes import checked
from pi05_mini.checkpoints.source import ORBAX_METADATA, Source
from pi05_mini.checkpoints.weights import Weights
from pi05_mini.errors import CheckpointError
from pi05_mini.files import reading
from pi05_mini.model import Config

DTYPE_NAMES = {"float32": "F32", "bfloat16": "BF16", "float16": "F16"}
# A whole stack of layers can be one compressed chunk, of up to 4.5 GiB. The cache holds it while its layers
# are copied out, and mapping the file spares a second copy of that size.
CONTEXT = {"cache_pool": {"total_bytes_limit": 2**40}, "file_io_mode": {"mode": "memmap"}}


class Key(Struct):
    key: str | int


class Node(Struct):
    key_metadata: list[Key]


class Metadata(Struct):
    tree_metadata: dict[str, Node]
    use_zarr3: bool = False
    store_array_data_equal_to_fill_value: bool = False


@dataclass(frozen=True)
class Store:
    folder: Path
    metadata: Metadata
    keys: Mapping[str, str]  # each array's key in the store, by its name in `jax_layout`

    def open(self, name: str) -> Any:
        """Each array gets a cache of its own, which goes when the array does."""
        import tensorstore  # only this format has to wait for it

        base = {"driver": "file", "path": f"{self.folder.resolve()}/"}
        spec = {
            "driver": "zarr3" if self.metadata.use_zarr3 else "zarr",
            "kvstore": {"driver": "ocdbt", "base": base, "path": self.keys[name]},
            "recheck_cached_data": False,
            # Older versions of Orbax leave out a chunk of zeros. In newer ones, an absent chunk is damage.
            "fill_missing_data_reads": not self.metadata.store_array_data_equal_to_fill_value,
        }
        return self.wait(tensorstore.open(spec, read=True, context=tensorstore.Context(CONTEXT)), name)

    def wait(self, future: Any, name: str) -> Any:
        try:
            return future.result()
        except ValueError as error:  # tensorstore's report of a missing or damaged file
            cause = str(error).partition(" [")[0][:300]
            raise CheckpointError(
                f"{self.folder} is incomplete or damaged at {name}. Download or copy it again. ({cause})"
            ) from error

    def read(self, array: Any, index: tuple[int, ...], name: str) -> Tensor:
        numbers = self.wait(array[index].read(), name)
        return torch.from_numpy(numbers.view(np.uint8)).view(DTYPES[DTYPE_NAMES[array.dtype.name]])


def orbax_weights(source: Source, download: bool) -> Weights:
    store = _open_store(source)
    refuse_pi0([name for name in store.keys if name.startswith(("state_proj.", "action_time_mlp_"))])
    if source.name and not download:  # only the names are here yet, so the sizes are taken as released
        expected = jax_layout.leaves(Config())
        factors = {factor for name in expected for factor in adapter_of(name)}
        listed = {name: Stored(name, store.folder, "F32", ()) for name in store.keys if name not in factors}
        refuse_misfit(listed, dict.fromkeys(expected, ()))
        return Weights(Config(), downloaded=False)
    source.download(["params/*"])

    found = {}
    for name in store.keys:
        array = store.open(name)
        found[name] = Stored(
            name, store.folder, DTYPE_NAMES.get(array.dtype.name, array.dtype.name), array.shape
        )
    with reading(store.folder):
        config = checked(
            jax_layout.read_config({name: array.shape for name, array in found.items()}), store.folder
        )
    leaves = jax_layout.leaves(config)
    refuse_misfit(found, _expected_shapes(leaves, found))
    stored_as = frozenset(array.dtype for array in found.values())
    return Weights(config, computed=partial(_tensors, store, leaves), stored_as=stored_as)


def _open_store(source: Source) -> Store:
    metadata = typed(source.json(ORBAX_METADATA), Metadata, source.file(ORBAX_METADATA))
    keys = {}
    for node in metadata.tree_metadata.values():
        key = ".".join(str(part.key) for part in node.key_metadata)
        keys[key.removeprefix("params.").removesuffix(".value")] = key  # a training run adds the latter
    return Store(source.file("params"), metadata, keys)


def _expected_shapes(leaves: Mapping[str, Leaf], found: Mapping[str, Stored]) -> dict[str, tuple[int, ...]]:
    shapes = {}
    for name, leaf in leaves.items():
        shapes[name] = (*leaf.stack, *leaf.shape)
        first, second = adapter_of(name)
        if first in found and found[first].shape and len(leaf.shape) > 1:
            *leading, inputs, outputs = shapes[name]
            rank = found[first].shape[-1]
            shapes[first] = (*leading, inputs, rank)
            shapes[second] = (*leading, rank, outputs)
    return shapes


def _tensors(store: Store, leaves: Mapping[str, Leaf]) -> Iterator[tuple[str, Tensor]]:
    for name, leaf in leaves.items():
        yield from _tensors_of(store, name, leaf)


def _tensors_of(store: Store, name: str, leaf: Leaf) -> Iterator[tuple[str, Tensor]]:
    array = store.open(name)
    factors = [store.open(factor) for factor in adapter_of(name) if factor in store.keys]
    for ours, index in zip(leaf.names, np.ndindex(leaf.stack), strict=True):
        tensor = store.read(array, index, name)
        if factors:
            first, second = (store.read(factor, index, name).float() for factor in factors)
            if "attn_vec_einsum" in name:  # openpi's equation for this update sums over the heads (lora.py)
                second = second.sum(dim=0)
            # The scale is recorded nowhere, and is 1 in all of openpi's configs.
            tensor = (first @ second).add_(tensor)
        yield ours, leaf.convert(tensor)
