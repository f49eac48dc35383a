"""Time and memory from a cold start to a first two-camera chunk. The folder needs only model.safetensors."""

import argparse
import json
import resource
import sys
import time

GIB = 2**30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a folder or a hub name")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="float32")
    args = parser.parse_args()

    start = time.perf_counter()
    import torch  # part of what a user waits for

    from pi05_mini import load_model

    model = load_model(args.source, args.device, args.dtype)
    loaded = time.perf_counter()
    config, length = model.config, 51  # the tokens of a short task with eight state values
    inputs = (
        torch.rand(1, 2, 3, config.image_size, config.image_size) * 2 - 1,
        torch.ones(1, 2, dtype=torch.bool),
        torch.randint(config.vocab_size, (1, length)),
        torch.ones(1, length, dtype=torch.bool),
        torch.randn(1, config.horizon, config.action_dim),
    )
    images, image_mask, tokens, token_mask, noise = (tensor.to(args.device) for tensor in inputs)
    model.sample_actions(images, image_mask, tokens, token_mask, noise).cpu()
    end, usage = time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF)
    report = {
        "threads": torch.get_num_threads(),
        "import_and_load_s": loaded - start,
        "first_chunk_s": end - loaded,
        "total_s": end - start,
        "cpu_s": usage.ru_utime + usage.ru_stime,
        "system_cpu_s": usage.ru_stime,
        "peak_resident_gib": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / GIB,
    }
    if args.device.startswith("cuda"):
        report["peak_gpu_gib"] = torch.cuda.max_memory_allocated(args.device) / GIB
    print(json.dumps({name: round(value, 2) for name, value in report.items()}))


if __name__ == "__main__":
    main()
