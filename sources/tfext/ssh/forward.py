"""A loopback port that leads through a bastion. This process holds it, so it outlives a dropped connection."""

import contextlib
import socket
import threading
import time
from collections.abc import Callable, Iterator

from tfext import limits
from tfext.errors import SourceError, debug
from tfext.ssh.connection import Channel, Connection, Endpoint, parse_endpoint

_LOGIN_SECONDS = 60
_RECONNECT_SECONDS = 120


@contextlib.contextmanager
def ssh_forward(bastion: str, to: str, *, ssh_config: str | None = None) -> Iterator[int]:
    """Yields a port on 127.0.0.1 that leads to `to`, a HOST:PORT, through `bastion`, a [USER@]HOST[:PORT].

    It uses OpenSSH with the user's config, or `ssh_config`. The bastion's host key must be known.
    """
    try:
        ends = parse_endpoint(bastion, is_bastion=True), parse_endpoint(to, is_bastion=False)
    except ValueError as error:
        raise SourceError(f"Cannot open an SSH forward: {error}.") from None
    with contextlib.closing(Forward(*ends, ssh_config, debug)) as forward:
        yield forward.open(0, wait_seconds=min(10, limits.seconds_left() / 2))


class Forward:
    def __init__(
        self, bastion: Endpoint, target: Endpoint, config: str | None, report: Callable[[str], None]
    ) -> None:
        self._bastion, self._target, self._config, self._report = bastion, target, config, report
        self._listener: socket.socket | None = None
        self._connection: Connection | None = None
        self._closed = threading.Event()
        self._logging_in, self._replacing = threading.Lock(), threading.Lock()

    def open(self, port: int, wait_seconds: float) -> int:
        """Returns the port once the target has answered. 0 picks a free one."""
        try:
            self._listener = socket.create_server(("127.0.0.1", port), backlog=128)
        except OSError as error:
            raise SourceError(
                f"Cannot listen on port {port}: {error.strerror}.\nChoose another, or let tfext pick."
            ) from None
        connection, give_up = self._logged_in(), time.monotonic() + wait_seconds
        while True:
            try:
                connection.open_channel(self._target, max(1, give_up - time.monotonic())).close()
                break
            except OSError:
                if time.monotonic() > give_up or not connection.is_up():
                    raise SourceError(
                        f"{self._target} does not answer from the bastion {self._bastion}.\n{connection.last_words()}\n"
                        "Check the address, the firewall between the two, and that the bastion allows TCP forwarding."
                    ) from None
                time.sleep(0.25)
        threading.Thread(target=self._accept, args=(self._listener,), daemon=True).start()
        return int(self._listener.getsockname()[1])

    def close(self) -> None:
        self._closed.set()
        if self._listener:
            with self._listener, contextlib.suppress(OSError):
                self._listener.shutdown(socket.SHUT_RDWR)  # wakes accept()
        with self._replacing:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _logged_in(self) -> Connection:
        with self._logging_in:
            with self._replacing:
                if self._closed.is_set():
                    raise SourceError("The forward is closed.")
                if self._connection and not self._connection.is_up():
                    self._report(f"The connection to {self._bastion} is down. Reconnecting.")
                    self._connection.close()
                    self._connection = None
                connection = self._connection = self._connection or Connection(self._bastion, self._config)
            connection.wait_for_login(min(_LOGIN_SECONDS, limits.seconds_left() - 1))
            return connection

    def _accept(self, listener: socket.socket) -> None:
        while not self._closed.is_set():
            try:
                threading.Thread(target=self._serve, args=(listener.accept()[0],), daemon=True).start()
            except OSError:  # closed, or out of descriptors for now
                self._closed.wait(0.1)

    def _serve(self, client: socket.socket) -> None:
        with client:
            if channel := self._channel():
                with contextlib.closing(channel):
                    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    sending = threading.Thread(target=_copy, args=(client, channel.outgoing), daemon=True)
                    sending.start()
                    _copy(channel.incoming, client)
                    sending.join(5)  # closing with unread input would reset, and lose the end of the reply

    def _channel(self) -> Channel | None:
        """The client waits while the connection is made again."""
        give_up, pause = time.monotonic() + _RECONNECT_SECONDS, 0.1
        while not self._closed.is_set():
            try:
                connection = self._logged_in()
                return connection.open_channel(self._target, _LOGIN_SECONDS)
            except SourceError as error:
                problem = str(error)
            except OSError:
                problem = f"{self._target} does not answer from the bastion."
                if not self._closed.wait(0.1) and self._connection and self._connection.is_up():
                    give_up = 0  # the tunnel is fine, so the client should learn it now
            if time.monotonic() > give_up:
                self._report(problem)
                break
            self._closed.wait(pause := min(5, pause * 2))
        return None


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
