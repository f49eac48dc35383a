"""A client for notebooks and tests. openpi's own needs NumPy 1, and so an environment to itself."""

import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self

import numpy as np
from websockets import InvalidStatus, WebSocketException
from websockets.sync.client import connect

from pi05_mini.errors import Error, InputError
from pi05_mini.runtime.serving import access, wire


class Client:
    """A connection to our server or to openpi's, until `close` or the end of a `with` block.

    `metadata` is what the server said of its policy. `timeout` is the seconds that one request may take, or
    None for no limit; the default allows for a large model on a CPU.
    """

    def __init__(self, url: str, api_key: str | None = None, timeout: float | None = 300) -> None:
        if timeout is not None and not 0 < timeout <= threading.TIMEOUT_MAX:
            raise InputError(
                f"The timeout is a number of seconds above 0, or None; it cannot be {timeout!r}."
            )
        self.url = url
        self.timeout = timeout
        self._one_at_a_time = threading.Lock()
        # Replies carry nothing that ties them to a request, so one that is left unread spoils all the rest.
        self._reply_owed = False
        headers = None if api_key is None else {"Authorization": access.authorization(api_key)}
        with self._explaining(), ExitStack() as stack:
            self._connection = stack.enter_context(
                connect(
                    url,
                    additional_headers=headers,
                    compression=None,
                    max_size=wire.MAX_BYTES,
                    ping_timeout=None,  # openpi's server answers no ping while its model runs
                    proxy=None,
                    logger=wire.QUIET,
                )
            )
            with self._deadline():
                self.metadata = self._receive()
            self._resources = stack.pop_all()

    def infer(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """Send `images`, `state` and `prompt`, and wait for `actions`. Any failure ends the connection."""
        message = wire.pack(dict(request))
        with self._one_at_a_time, self._explaining():
            if self._reply_owed:
                raise Error(f"There is no connection to {self.url}: a request failed. Make a new Client.")
            self._reply_owed = True
            with self._deadline():
                self._connection.send(message)
                reply = self._receive()
            self._reply_owed = False
        if not isinstance(reply, dict) or not isinstance(reply.get("actions"), np.ndarray):
            raise Error(f"The reply from {self.url} holds no array of actions.")
        return reply | {"actions": reply["actions"].copy()}  # what was received is read-only

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _receive(self) -> dict[str, Any]:
        message = self._connection.recv()
        if isinstance(message, str):
            raise Error(f"The server refused the request: {message}")
        return wire.unpack(message)

    @contextmanager
    def _deadline(self) -> Iterator[None]:
        """Cut the connection when time is up, which ends a send that is stuck as well as a wait."""
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            self._cut()

        timer = threading.Timer(self.timeout or threading.TIMEOUT_MAX, expire)
        timer.daemon = True
        try:
            timer.start()
            yield
        except BaseException as error:
            self._cut()
            if expired.is_set() and isinstance(error, Exception):
                raise Error(f"{self.url} did not answer within the timeout of {self.timeout:g} s.") from error
            raise
        finally:
            timer.cancel()

    def _cut(self) -> None:
        with suppress(OSError):  # it may be closed already
            self._connection.socket.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except InvalidStatus as error:
            cause = bytes(error.response.body).decode(errors="replace").strip()[:300]
            raise Error(f"{self.url} refused the connection: {cause or error}") from error
        except (WebSocketException, OSError) as error:
            raise Error(f"There is no connection to {self.url}: {error}") from error
