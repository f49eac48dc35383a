"""The time that the server adds to a request, and its memory over many. The client is another process."""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from websockets.frames import Frame, Opcode
from websockets.sync.client import connect

import pi05_mini
from pi05_mini.runtime.serving import Server, wire

CAMERAS = ("top", "left", "right")


def ask(url: str, count: int, cameras: int, height: int, width: int) -> Any:
    """Milliseconds that each request took beyond the policy's own: from its bytes, and from its arrays."""
    pixels = np.random.default_rng(0).integers(0, 256, (cameras, height, width, 3), dtype=np.uint8)
    images = dict(zip(CAMERAS, pixels, strict=False))
    request = {"images": images, "state": np.full(3, 0.5), "prompt": "pick up the red mug"}
    frame = Frame(Opcode.BINARY, wire.pack(request)).serialize(mask=True)

    def added(send: Callable[[], object]) -> float:
        start = time.perf_counter()
        send()
        reply = wire.unpack(connection.recv(decode=False))
        return 1000 * (time.perf_counter() - start) - reply["policy_timing"]["infer_ms"]

    with connect(url, compression=None, proxy=None) as connection:
        connection.recv()
        senders = [lambda: connection.socket.sendall(frame), lambda: connection.send(wire.pack(request))]
        return np.array([[added(send) for _ in range(count // 2)] for send in senders])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timed", type=int, default=400, help="requests of each size")
    parser.add_argument("--many", type=int, default=10_000, help="requests from which memory is judged")
    args = parser.parse_args()
    policy = pi05_mini.load("kitchen")
    policy.conventions = replace(policy.conventions, cameras=CAMERAS, flow_steps=1)  # to get through them

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as robot, Server(policy) as server:
        for done in range(1000, args.many + 1, 1000):
            robot.submit(ask, server.url, 1000, 1, 72, 72).result()
            pages = int(Path("/proc/self/statm").read_text().split()[1])  # the peak could hide a slow leak
            print(f"resident after {done:6,} requests: {pages * resource.getpagesize() / 2**20:.1f} MiB")
        for size in [(1, 72, 72), (3, 224, 224), (3, 480, 640)] if args.timed else []:
            server_side, both = robot.submit(ask, server.url, args.timed, *size).result()
            print(
                f"{size[0]} × {size[2]} × {size[1]}: the server adds {np.median(server_side):.2f} ms "
                f"(least {server_side.min():.2f}, 95% within {np.quantile(server_side, 0.95):.2f}); "
                f"with the client, {np.median(both):.2f}"
            )


if __name__ == "__main__":
    main()
