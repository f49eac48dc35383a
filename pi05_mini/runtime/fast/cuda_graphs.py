"""CUDA graphs: record a function's kernels once, and launch them all with one call from then on."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import torch
from torch import Tensor

Stage = Callable[..., tuple[Tensor, ...]]  # takes tensors with the batch first, and whole numbers


class Recording(NamedTuple):
    graph: Any
    inputs: list[Any]  # a graph knows only addresses, so it always reads these tensors
    outputs: tuple[Tensor, ...]  # and always writes these


class Recorder:
    """Keeps one recording for each stage and shape of input. All of them share their working memory."""

    def __init__(self, device: torch.device) -> None:
        self.device, self.stream = device, torch.cuda.Stream(device)
        self.pool = torch.cuda.graph_pool_handle()
        self.recordings: dict[tuple[int, Hashable], Recording] = {}
        self.lock = threading.Lock()

    def __call__(self, stage: Stage, *args: Any) -> tuple[Tensor, ...]:
        shapes = tuple((arg.shape, arg.dtype) if isinstance(arg, Tensor) else arg for arg in args)
        batch = len(args[0])
        key = batch, (stage.__name__, shapes)
        with self.lock, torch.cuda.device(self.device), torch.inference_mode(False), torch.no_grad():
            if key not in self.recordings:
                recording = self.record(stage, args)
                # Memory stays bounded: one robot's recordings are kept, and those of the latest batch size.
                kept = {known: old for known, old in self.recordings.items() if known[0] in (1, batch)}
                self.recordings = kept | {key: recording}
            graph, inputs, outputs = self.recordings[key]
            for buffer, arg in zip(inputs, args, strict=True):
                if isinstance(arg, Tensor):
                    buffer.copy_(arg)
            graph.replay()
            return tuple(output.clone() for output in outputs)  # the next replay overwrites the originals

    def record(self, stage: Stage, args: tuple[Any, ...]) -> Recording:
        inputs = [
            arg.clone(memory_format=torch.contiguous_format) if isinstance(arg, Tensor) else arg
            for arg in args
        ]
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            stage(*inputs)  # compiling, tuning and cuBLAS's set-up must not be recorded
        torch.cuda.current_stream().wait_stream(self.stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self.pool, self.stream, capture_error_mode="thread_local"):
            outputs = stage(*inputs)
        return Recording(graph, inputs, outputs)
