"""The application's side of `client.handOff`, which docs/hand-off.md describes."""

import os
import socket
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from time import monotonic, sleep

FILE, HOST, PORT, ID = (
    os.environ.get(f"EVENKEEL_HAND_OFF_{name}", "") for name in ("FILE", "HOST", "PORT", "ID")
)


@contextmanager
def hand_off(stop: Event) -> Iterator[None]:
    """Enter once warm, and leave once the consumer is closed. Entering waits for the
    predecessor, or for `stop`; leaving tells the successor."""
    callers: deque[socket.socket] = deque(maxlen=16)
    if FILE:
        Thread(target=_answer, args=[callers], daemon=True).start()
        _wait(stop)
    had_turn = bool(FILE) and not stop.is_set()
    yield
    if had_turn and _orders():
        for caller in list(callers):
            with suppress(OSError):
                caller.sendall(b"released\n")


def _orders() -> list[str]:
    with suppress(FileNotFoundError):
        return Path(FILE).read_text().split()
    return []


def _answer(callers: deque[socket.socket]) -> None:
    family = socket.AF_INET6 if ":" in HOST else socket.AF_INET
    door = socket.create_server((HOST, int(PORT)), family=family)
    while True:
        caller, _ = door.accept()
        with suppress(OSError):
            caller.sendall(f"{ID}\n".encode())
            callers.append(caller)


def _wait(stop: Event) -> None:
    began = monotonic()

    def standing() -> list[str]:
        orders = _orders()
        return orders if orders and monotonic() - began < int(orders[0]) else []

    while (orders := standing()) and not stop.is_set():
        if len(orders) == 3:
            with suppress(OSError), socket.create_connection((orders[1], int(PORT)), 1) as peer:
                peer.settimeout(0.05)
                heard = b""
                while standing() == orders and not stop.is_set():
                    with suppress(TimeoutError):
                        if not (more := peer.recv(99)):
                            break
                        if (heard := heard + more) == f"{orders[2]}\nreleased\n".encode():
                            return
        sleep(0.05)
