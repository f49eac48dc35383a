"""A CUDA graph imitated on the CPU, so that the code around the real one is tested without a GPU.

Like the real one, it records operations with their addresses, runs no Python when it is replayed, leaves
its outputs unset until then, and refuses what would make the host wait or send data. Destroying
one spoils the others that were recorded on its stream, and there are only a few streams to go round.
"""

from contextlib import contextmanager, nullcontext
from itertools import cycle
from unittest.mock import Mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten
NOT_RECORDABLE = {aten._local_scalar_dense, aten.nonzero, aten.equal, aten.lift_fresh, aten.masked_select}


class Graph(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []
        self.stream = self.workspace = None

    def __del__(self):
        if self.stream:
            self.stream.workspace = object()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        assert operation.overloadpacket not in NOT_RECORDABLE, f"{operation} cannot be recorded"
        result = operation(*args, **kwargs or {})
        if not operation.is_view:
            self.calls.append((operation, args, kwargs or {}, tree_leaves(result)))
        return result

    def replay(self):
        assert self.workspace is self.stream.workspace, "an illegal memory access"
        for operation, args, kwargs, results in self.calls:
            for old, new in zip(results, tree_leaves(operation(*args, **kwargs)), strict=True):
                old.copy_(new)


def imitate_cuda_graphs(monkeypatch):
    """Returns a list that gains the stream of each graph that is recorded."""
    graphs = []
    streams = cycle([Mock() for _ in range(3)])

    @contextmanager
    def record(graph, pool, stream, capture_error_mode):
        graph.stream, graph.workspace = stream, stream.workspace
        with graph:
            yield
        for *_, results in graph.calls:
            for result in results:
                result.fill_(torch.nan if result.is_floating_point() else 0)
        graphs.append(stream)

    for name in ("current_stream", "graph_pool_handle"):
        monkeypatch.setattr(torch.cuda, name, Mock())
    for name, value in {
        "Stream": lambda device: next(streams),
        "device": nullcontext,
        "stream": nullcontext,
        "CUDAGraph": Graph,
        "graph": record,
    }.items():
        monkeypatch.setattr(torch.cuda, name, value)
    return graphs
