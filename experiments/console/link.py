"""The link between a running session and the console's server: datagrams on 127.0.0.1.

A datagram that cannot be delivered is dropped, so nothing that the server does or fails to do can
make the session wait. The session writes its port and a random key to a private file
(private.py), and ignores whatever arrives without that key.

- The session sends *news*: the latest state of one *topic*, such as the scene or the gaze.
- While a page is open, the server says "watch" every second, with the news that it has had. It is
  sent what it lacks, which both introduces a new server and makes up for anything that was dropped.
- The server passes on the operator's *orders*, and gets a reply to each.
"""

import json
import secrets
import select
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from gazebias.experiments.console.private import private_folder, write_private
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.layout import LOCK_FILE
from gazebias.sessions.storage.running import is_running

LOOPBACK = "127.0.0.1"
ADDRESS_FILE = "address.json"
WATCH = "watch"
WATCH_EVERY_S = 1.0
# With no "watch" for this long, the page counts as closed.
WATCH_LASTS_S = 3.0
REPLY_PATIENCE_S = 3.0
# Long enough to outlast another process's probe of the lock.
LOCK_PATIENCE_S = 0.2
REST_AFTER_STRANGER_S = 0.01
LARGEST_DATAGRAM_BYTES = 65_535


class Address(NamedTuple):
    """Where a running session listens, and the key that it asks for."""

    port: int
    key: str


class Order(NamedTuple):
    """A `Request`'s word, or "note" with its text, or "focus", or "watch"."""

    word: str
    text: str = ""
    # With "watch": the number of the latest news that the server has of each topic.
    numbers_seen: dict[str, int] | None = None


class News(NamedTuple):
    topic: str
    number: int  # rises with each piece of news, so that a repeated one is known for old
    content: object


class SessionEnd:
    """The session's end of the link. `obey` carries out an order, and returns the reply."""

    def __init__(self, obey: Callable[[Order], str]) -> None:
        self._obey = obey
        self._socket: socket.socket | None = None
        self._numbers = count(1)
        # The number and the datagram of each topic's latest news.
        self._latest: dict[str, tuple[int, bytes]] = {}
        # Until when each open page counts as open, by the port of its watch. The link's thread
        # replaces this whole, so the task's thread can go through it without a lock.
        self._watched_until_s: dict[int, float] = {}

    def is_watched(self) -> bool:
        return bool(self._watching_ports())

    def publish(self, topic: str, content: object) -> None:
        """Keep a topic's new state, and send it if a page is open. This never waits."""
        number = next(self._numbers)
        datagram = json.dumps(News(topic, number, content)).encode()
        self._latest[topic] = number, datagram
        for port in self._watching_ports():
            self._send(datagram, port)

    @contextmanager
    def listening(self, study_folder: Path) -> Iterator[None]:
        """Take orders in a thread. Raises OSError if it cannot, or another session does so."""
        folder = private_folder(study_folder, "session")
        with FileLock(folder / LOCK_FILE, timeout=LOCK_PATIENCE_S), _new_socket() as opened:
            opened.setblocking(False)
            address = Address(opened.getsockname()[1], secrets.token_hex(16))
            write_private(folder / ADDRESS_FILE, json.dumps(address))
            self._socket = opened
            threading.Thread(target=self._listen, args=(opened, address.key), daemon=True).start()
            try:
                yield
            finally:
                self._socket = None
                with suppress(OSError):
                    # This wakes the thread, which then ends.
                    opened.sendto(b"", (LOOPBACK, address.port))
                    (folder / ADDRESS_FILE).unlink()

    def _listen(self, opened: socket.socket, key: str) -> None:
        """Answer the server. Each step takes Python from the task's thread, so there are few."""
        while self._socket is opened:
            try:
                select.select([opened], [], [])
                datagram, (_, port) = opened.recvfrom(LARGEST_DATAGRAM_BYTES)
            # The socket has been closed, or (on Windows) earlier news found nobody.
            except (OSError, ValueError):
                continue
            if not secrets.compare_digest(datagram[: len(key)], key.encode()):
                # A flood of these must not keep Python from the task's own thread.
                time.sleep(REST_AFTER_STRANGER_S)
                continue
            order = Order(*json.loads(datagram[len(key) :]))
            if order.word == WATCH:
                self._welcome(port, order.numbers_seen or {})
            else:
                self._send(self._obey(order).encode(), port)

    def _welcome(self, port: int, numbers_seen: dict[str, int]) -> None:
        still_open = {other: self._watched_until_s[other] for other in self._watching_ports()}
        self._watched_until_s = still_open | {port: time.monotonic() + WATCH_LASTS_S}
        for topic, (number, datagram) in self._latest.copy().items():
            if number > numbers_seen.get(topic, 0):
                self._send(datagram, port)

    def _watching_ports(self) -> list[int]:
        now_s = time.monotonic()
        return [port for port, until_s in self._watched_until_s.items() if now_s < until_s]

    def _send(self, datagram: bytes, port: int) -> None:
        if opened := self._socket:
            with suppress(OSError):
                opened.sendto(datagram, (LOOPBACK, port))


def running_session(study_folder: Path) -> Address | None:
    """Return the address of the session that this user is running in a study, if there is one."""
    folder = private_folder(study_folder, "session")
    # A killed session leaves its file behind, but not its lock.
    with suppress(OSError):
        if is_running(folder):
            return Address(*json.loads((folder / ADDRESS_FILE).read_bytes()))
    return None


def give_order(study_folder: Path, order: Order) -> str:
    """Send an order to the running session, and return its reply."""
    address = running_session(study_folder)
    if address is None:
        raise GazebiasError("No session is running, so that was not done.")
    try:
        with _socket_to(address, REPLY_PATIENCE_S) as opened:
            opened.send(_signed(order, address))
            return opened.recv(LARGEST_DATAGRAM_BYTES).decode()
    except OSError:
        raise GazebiasError(
            "The session did not answer. Try again, or press Escape in the task's window."
        ) from None


def watch(study_folder: Path, patience_s: float) -> Iterator[dict[str, object]]:
    """Follow whichever session runs, for ever, and yield what has changed, by topic.

    The topic "run" changes when a session starts (to a number) or ends (to None), and all earlier
    news is then void. When nothing changes for `patience_s`, an empty result is yielded.
    """
    while True:
        address = running_session(study_folder)
        yield {"run": address and address.port}
        if address is None:
            time.sleep(patience_s)
            continue
        with _socket_to(address, patience_s) as opened:
            numbers_seen: dict[str, int] = {}
            while running_session(study_folder) == address:
                yield from _news_of_one_watch(opened, address, numbers_seen)


def _news_of_one_watch(
    opened: socket.socket, address: Address, numbers_seen: dict[str, int]
) -> Iterator[dict[str, object]]:
    until_s = time.monotonic() + WATCH_EVERY_S
    with suppress(OSError):
        opened.send(_signed(Order(WATCH, numbers_seen=numbers_seen), address))
    while time.monotonic() < until_s:
        try:
            datagram = opened.recv(LARGEST_DATAGRAM_BYTES)
        except OSError:
            yield {}
            continue
        # Python writes a NaN into JSON, which a browser would refuse.
        news = News(*json.loads(datagram, parse_constant=lambda _: None))
        if news.number > numbers_seen.get(news.topic, 0):
            numbers_seen[news.topic] = news.number
            yield {news.topic: news.content}


def _signed(order: Order, address: Address) -> bytes:
    return (address.key + json.dumps(order, ensure_ascii=False)).encode()


def _socket_to(address: Address, patience_s: float) -> socket.socket:
    """Open a socket that hears from this address alone."""
    opened = _new_socket()
    opened.settimeout(patience_s)
    opened.connect((LOOPBACK, address.port))
    return opened


def _new_socket() -> socket.socket:
    opened = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    if sys.platform == "win32":
        # Otherwise another program could bind the same port.
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
    # By default macOS sends no datagram over 9 kB, which a page of text could exceed.
    opened.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * LARGEST_DATAGRAM_BYTES)
    opened.bind((LOOPBACK, 0))
    return opened
