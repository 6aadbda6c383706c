"""What runs in a worker process.

Each message from the parent has a number, and brings the block to put the outcome in. The reply is
that number.
"""

import contextlib
import fcntl
import os
import pickle
import signal
import socket
import traceback
from collections.abc import Sequence
from multiprocessing.connection import Connection

from stoker._sources import pickling, shared_memory
from stoker._sources.ahead import Outcome, Runner
from stoker._sources.producer import Producer

MESSAGE_BYTES = 1024


def main(
    channel: socket.socket, parent_sentinel: Connection, producers: list[Producer] | None
) -> None:
    """With no `producers`, the first message brings them, pickled."""
    _leave_signals_to_parent()
    _die_with_parent(parent_sentinel)
    channel.setblocking(True)
    with channel, contextlib.suppress(ConnectionError):
        _serve(channel, _receive_runners(channel) if producers is None else _runners(producers))


def _leave_signals_to_parent() -> None:
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _die_with_parent(parent_sentinel: Connection) -> None:
    """The kernel kills this process when the pipe's other end closes, even if it is stuck."""
    fcntl.fcntl(parent_sentinel, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(parent_sentinel, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(parent_sentinel, fcntl.F_SETFL, os.O_ASYNC)
    if parent_sentinel.poll():
        os._exit(1)


def _runners(producers: Sequence[Producer]) -> list[Runner]:
    return [Runner(producer) for producer in producers]


def _receive_runners(channel: socket.socket) -> list[Runner] | Exception:
    _, (descriptor,), _, _ = socket.recv_fds(channel, MESSAGE_BYTES, 1)
    try:
        return _runners(pickling.loads(shared_memory.Block(descriptor).read()))
    except Exception as error:
        return error


def _serve(channel: socket.socket, runners: list[Runner] | Exception) -> None:
    while True:
        message, descriptors, _, _ = socket.recv_fds(channel, MESSAGE_BYTES, 1)
        if not message:
            return
        number, source, request, share = pickle.loads(message)
        outcome = runners[source].serve(request, share) if isinstance(runners, list) else runners
        _store(descriptors[0], outcome)
        os.close(descriptors[0])
        channel.send(b"%d" % number)


def _store(descriptor: int, outcome: Outcome) -> None:
    """An exception goes with its traceback as text."""
    if isinstance(outcome, BaseException):
        text = "".join(traceback.format_exception(outcome)).rstrip()
        note = f"In worker process {os.getpid()}:\n{text}"
        shared_memory.write(descriptor, (pickling.portable(outcome), note))
    else:
        shared_memory.write(descriptor, (outcome, None))
