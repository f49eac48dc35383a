"""Time and memory from a cold start to a first two-camera chunk. It needs weights and nothing else."""

import argparse
import json
import resource
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

GIB = 2**30


@contextmanager
def sampling_memory() -> Iterator[list[int]]:
    """Resident bytes, less the pages of files, which the system can take back. Only Linux tells which."""
    samples: list[int] = []
    done = threading.Event()

    def sample() -> None:
        process = psutil.Process()
        while not done.wait(0.02):
            memory = process.memory_info()
            samples.append(memory.rss - getattr(memory, "shared", 0))

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def peak_resident() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a folder or a hub name")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="float32")
    args = parser.parse_args()

    start = time.perf_counter()
    import torch  # part of what a user waits for

    from pi05_mini import load_model

    with sampling_memory() as samples:
        model = load_model(args.source, args.device, args.dtype)
    loaded = time.perf_counter()
    resident_after_loading = peak_resident()
    config = model.config
    length = 51  # the tokens of a short task with eight state values
    inputs = (
        torch.rand(1, 2, 3, config.image_size, config.image_size) * 2 - 1,
        torch.ones(1, 2, dtype=torch.bool),
        torch.randint(config.vocab_size, (1, length)),
        torch.ones(1, length, dtype=torch.bool),
        torch.randn(1, config.horizon, config.action_dim),
    )
    images, image_mask, tokens, token_mask, noise = (tensor.to(args.device) for tensor in inputs)
    model.sample_actions(images, image_mask, tokens, token_mask, noise).cpu()
    end = time.perf_counter()
    usage = resource.getrusage(resource.RUSAGE_SELF)
    report = {
        "threads": torch.get_num_threads(),
        "import_and_load_s": loaded - start,
        "first_chunk_s": end - loaded,
        "total_s": end - start,
        "cpu_s": usage.ru_utime + usage.ru_stime,
        "system_cpu_s": usage.ru_stime,
        "peak_resident_gib": peak_resident() / GIB,
        "loading_resident_gib": resident_after_loading / GIB,
        "loading_anonymous_gib": max(samples, default=0) / GIB,
    }
    if args.device.startswith("cuda"):
        report["peak_gpu_gib"] = torch.cuda.max_memory_allocated(args.device) / GIB
    print(json.dumps({name: round(value, 2) for name, value in report.items()}))


if __name__ == "__main__":
    main()
