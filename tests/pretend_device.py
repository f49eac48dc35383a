"""A second device for a machine with only a CPU, so that tests can run the code that is meant for a GPU.

Its tensors lie in ordinary memory, and the CPU does their arithmetic. As on a GPU, an operation that mixes
the two devices is refused, and NumPy cannot read them. It says nothing of a GPU's kernels, memory or speed,
and autocast does nothing on it.
PyTorch cannot forget a device, so `install` belongs in a process of its own.
"""

from collections import Counter

import torch
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _DummyBackendModule, _setup_privateuseone_for_python_backend

aten = torch.ops.aten
NAME = "pretend"
VIEWS = {aten.as_strided, aten.view, aten._reshape_alias, aten.unfold}  # these touch no numbers
INDEXING = {aten.index, aten._index_put_impl_}  # whose indices may be the host's
operations = Counter()  # that have run on the device
library = torch.library.Library("_", "IMPL")


def is_ours(value):
    return isinstance(value, torch.Tensor) and value.device.type == NAME


def on_host(operation, *args, **kwargs):
    return operation.redispatch(torch.DispatchKeySet(torch.DispatchKey.CPU), *args, **kwargs)


def alias(tensor, blank):
    """Make a tensor of one device hold the very memory of a tensor of the other."""
    own = tensor.untyped_storage()
    storage = torch._C._construct_storage_from_data_pointer(own.data_ptr(), blank.device, own.nbytes())
    storage.owner = own
    layout = tensor.storage_offset(), tensor.shape, tensor.stride()
    return on_host(aten.set_.source_Storage_storage_offset, blank, storage, *layout)


def to_host(value):
    if is_ours(value):
        blank = torch.empty(0, dtype=value.dtype)
        return alias(value, blank) if value.numel() else blank.new_empty(value.shape)
    return torch.device("cpu") if isinstance(value, torch.device) else value


def compute(operation, *args, **kwargs):
    operations[operation.overloadpacket] += 1
    if operation.overloadpacket in VIEWS:
        return on_host(operation, *args, **kwargs)
    if operation.overloadpacket is aten._copy_from:
        to_host(args[1]).copy_(to_host(args[0]))
        return args[1]
    checked = [args[0], *args[2:]] if operation.overloadpacket in INDEXING else (args, kwargs)
    if any(torch.is_tensor(x) and x.ndim and not is_ours(x) for x in tree_leaves(checked)):
        raise RuntimeError(f"Expected all tensors of {operation} to be on the same device.")

    host_args, host_kwargs = tree_map(to_host, (args, kwargs))
    pairs = zip(tree_leaves((host_args, host_kwargs)), tree_leaves((args, kwargs)), strict=True)
    given = {id(host): x for host, x in pairs if is_ours(x)}

    def to_device(value):
        if not torch.is_tensor(value):
            return value
        if id(value) in given:  # changed in place, and perhaps resized
            target = given[id(value)]
            return target if target.shape == value.shape else alias(value, target)
        return alias(value, torch._C._acc.create_empty_tensor((0,), value.dtype))

    return tree_map(to_device, operation(*host_args, **host_kwargs))


class Backend(_DummyBackendModule):
    def get_amp_supported_dtype(self):
        return [torch.bfloat16, torch.float16]


def install():
    _setup_privateuseone_for_python_backend(NAME, Backend())
    library.fallback(compute, "PrivateUse1")
    library.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")
    return torch.device(NAME)
