"""Write weights as Orbax does for openpi's trainer, with each array as a single compressed chunk."""

import json

import numpy as np
import tensorstore
import torch

from pi05_mini.checkpoints import jax_layout


def jax_arrays(config, tensor_of):
    """Yield each array of openpi's tree. `tensor_of` gives one of our tensors by its name."""
    for name, leaf in jax_layout.leaves(config).items():
        array = torch.empty(len(leaf.names), *leaf.shape)
        for row, ours in zip(array, leaf.names, strict=True):
            as_ours = leaf.convert(row)  # a view, so that writing to it undoes the conversion
            as_ours.copy_(tensor_of(ours).reshape(as_ours.shape))
        yield name, array.view(*leaf.stack, *leaf.shape).numpy()


def write_orbax(folder, arrays, zarr3=False, suffix=".value"):
    tree = {}
    for name, array in arrays:
        key = f"params.{name}{suffix}"
        chunk = list(array.shape)
        zarr2 = {"chunks": chunk, "compressor": {"id": "zstd", "level": 1}}
        grid = {"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk}}}
        spec = {
            "driver": "zarr3" if zarr3 else "zarr",
            "kvstore": {"driver": "ocdbt", "base": f"file://{folder}/params/", "path": key},
            "metadata": grid if zarr3 else zarr2,
            "store_data_equal_to_fill_value": True,
        }
        store = tensorstore.open(spec, create=True, shape=array.shape, dtype=np.dtype(array.dtype)).result()
        store.write(array, can_reference_source_data_indefinitely=True).result()
        tree[str(tuple(key.split(".")))] = {
            "key_metadata": [{"key": part, "key_type": 2} for part in key.split(".")]
        }
    metadata = {"tree_metadata": tree, "use_zarr3": zarr3, "store_array_data_equal_to_fill_value": True}
    (folder / "params/_METADATA").write_text(json.dumps(metadata))
    return folder
