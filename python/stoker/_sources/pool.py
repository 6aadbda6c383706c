"""The worker processes of sources with parallel=True, as their parent sees them."""

from __future__ import annotations

import contextlib
import itertools
import multiprocessing
import os
import pickle
import select
import signal
import socket
import time
import weakref
from collections.abc import Iterator
from multiprocessing import resource_tracker
from typing import Any, TypeAlias, cast

from stoker._sources import pickling, shared_memory, worker
from stoker._sources.ahead import Lookahead, Outcome, Promise, Request
from stoker._sources.feed import join_batches
from stoker._sources.producer import Producer
from stoker._sources.source import WorkerSettings
from stoker._sources.stall import POLL_INTERVAL_S, StallWatch
from stoker.errors import ArgumentError, CallbackError

_EXIT_TIMEOUT_S = 0.5  # for workers to exit by themselves, and flush what they printed
_MAX_UNANSWERED = 64  # More could fill the socket, and deadlock both sides.


class _Task:
    def __init__(self, owner: Worker, number: int, block: shared_memory.Block, title: str) -> None:
        self._owner = owner
        self._number = number
        self._block = block
        self._title = title

    def wait(self) -> Outcome:
        self._owner.wait_for(self._number, self._title)
        outcome, note = self._block.read()
        if note:
            outcome.add_note(note)
        return cast(Outcome, outcome)


class Worker:
    """One process. It answers in order."""

    def __init__(self, context: Any, producers: list[Producer] | None) -> None:
        self._channel, channel = socket.socketpair(type=socket.SOCK_SEQPACKET)
        parent_sentinel, self._sentinel = context.Pipe(duplex=False)
        self._channel.setblocking(True)  # whatever default timeout the program has set
        self._replies = select.poll()
        self._replies.register(self._channel, select.POLLIN)
        self._exit_reason = ""
        self._sent = self._answered = 0
        self._blocks: dict[shared_memory.Block, tuple[int, weakref.ref[_Task]]] = {}
        self._process = context.Process(
            target=worker.main, args=(channel, parent_sentinel, producers)
        )
        _workers.add(self)
        try:
            with channel, parent_sentinel, _without_ctrl_c():
                self._process.start()
        except BaseException:
            self.close_pipes()
            raise
        # At exit, multiprocessing would wait for it, and would do so in a forked child too.
        multiprocessing.process._children.discard(self._process)  # type: ignore[attr-defined]

    def send(self, message: object, block: shared_memory.Block) -> None:
        with contextlib.suppress(ConnectionError):  # Waiting for the answer tells what happened.
            socket.send_fds(self._channel, [pickle.dumps(message)], [block.descriptor])

    def submit(self, source: int, title: str, request: Request, share: range | None) -> _Task:
        self.wait_for(self._sent - _MAX_UNANSWERED, title)
        block = self._free_block()
        self._sent += 1
        task = _Task(self, self._sent, block, title)
        self._blocks[block] = (self._sent, weakref.ref(task))
        self.send((self._sent, source, request, share), block)
        return task

    def _free_block(self) -> shared_memory.Block:
        for block, (number, task) in self._blocks.items():
            if number <= self._answered and task() is None and not block.is_read():
                return block
        return shared_memory.Block()

    def wait_for(self, number: int, title: str) -> None:
        watch = StallWatch(f"{title}, in worker {self._process.pid}")
        while self._answered < number:
            self.check_alive()
            if self._replies.poll(POLL_INTERVAL_S * 1000):
                self._take_reply()
            elif self._process.exitcode is None:
                watch.check()
            elif not self._replies.poll(0):  # A child of a dead worker may keep its socket open.
                self._record_exit()

    def _take_reply(self) -> None:
        """It is peeked at before it is consumed, so that Ctrl-C cannot lose it."""
        # A worker that dies with requests unread causes one error, ahead of its last replies.
        with contextlib.suppress(ConnectionError):
            if reply := self._channel.recv(worker.MESSAGE_BYTES, socket.MSG_PEEK):
                self._answered = int(reply)
                self._channel.recv(worker.MESSAGE_BYTES)
            else:
                self._record_exit()

    def _record_exit(self) -> None:
        self._process.join(_EXIT_TIMEOUT_S)
        if (code := self._process.exitcode) is None:
            self._exit_reason = "stopped answering"
        elif code < 0:
            self._exit_reason = f"died with signal {-code} ({signal.strsignal(-code)})"
        else:
            self._exit_reason = f"died with status {code}"

    def check_alive(self) -> None:
        if self._exit_reason:
            raise CallbackError(f"external_source: worker {self._process.pid} {self._exit_reason}")

    def close_channel(self) -> None:
        self._channel.close()
        self._blocks.clear()

    def close_pipes(self) -> None:
        self.close_channel()
        self._sentinel.close()

    def reap(self, deadline: float) -> None:
        self._process.join(max(0, deadline - time.monotonic()))
        self._process.kill()
        self._process.join()
        self._sentinel.close()
        with contextlib.suppress(ValueError):  # The program ignores SIGCHLD, so there is no status.
            self._process.close()


_Assignment: TypeAlias = list[
    tuple[Worker, range | None]
]  # Which worker makes which samples of a batch.

_workers: weakref.WeakSet[Worker] = weakref.WeakSet()


def _close_inherited_pipes() -> None:
    """A forked child that held the parent's ends would keep the workers alive."""
    for inherited in list(_workers):
        inherited.close_pipes()


os.register_at_fork(after_in_child=_close_inherited_pipes)


@contextlib.contextmanager
def _without_ctrl_c() -> Iterator[None]:
    """A new process inherits the mask, which covers it until it ignores the signal."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _check(settings: WorkerSettings) -> None:
    count, method = settings.count, settings.start_method
    if not hasattr(count, "__index__") or count < 1:
        raise ArgumentError(f"parallel=True needs py_num_workers of 1 or more, not {count!r}")
    if method not in ("fork", "spawn"):
        raise ArgumentError(f"py_start_method must be 'fork' or 'spawn', not {method!r}")
    if method == "fork" and settings.pickler is not None:
        raise ArgumentError("py_callback_pickler needs py_start_method='spawn'")


class Pool:
    """The processes that all parallel sources of a pipeline share."""

    def __init__(self, producers: list[Producer], settings: WorkerSettings) -> None:
        _check(settings)
        self._producers = producers
        self._workers: list[Worker] = []
        self._next_worker = itertools.count()
        try:
            self._start(settings)
        except BaseException:
            self.close()
            raise

    def _start(self, settings: WorkerSettings) -> None:
        context = multiprocessing.get_context(settings.start_method)
        forks = settings.start_method == "fork"
        if not forks:
            # Among the arguments, they would hang start() if the child died before reading them.
            pickled = shared_memory.Block()
            data = pickling.dumps(self._producers, settings.pickler)
            shared_memory.write(pickled.descriptor, data)
            resource_tracker.ensure_running()  # Starting it later would unblock Ctrl-C.
        count = settings.count
        if not any(producer.source.indexed for producer in self._producers):
            count = min(count, len(self._producers))
        for _ in range(count):
            self._workers.append(Worker(context, self._producers if forks else None))
            if not forks:
                self._workers[-1].send(None, pickled)

    def attach(self, producer: Producer) -> Lookahead:
        source, number, workers = producer.source, self._producers.index(producer), self._workers
        if not source.indexed:
            workers = [workers[next(self._next_worker) % len(workers)]]
        if source.batch:
            assignments: list[_Assignment] = [[(owner, None)] for owner in workers]
        else:
            assignments = [_split_batch(producer.batch_size, workers)]
        round_robin = itertools.cycle(assignments)

        def submit(request: Request) -> Promise:
            for each in workers:
                each.check_alive()  # The others alone would give an epoch with holes.
            shares = next(round_robin)
            tasks = [x.submit(number, producer.title, request, share) for x, share in shares]
            return lambda: _join(tasks)

        return Lookahead(submit, source.indexed, source.depth or len(assignments))

    def close(self) -> None:
        workers, self._workers = self._workers, []
        deadline = time.monotonic() + _EXIT_TIMEOUT_S
        for each in workers:
            each.close_channel()
        for each in workers:
            each.reap(deadline)


def _split_batch(size: int, workers: list[Worker]) -> _Assignment:
    bounds = [size * i // len(workers) for i in range(len(workers) + 1)]
    shares = zip(workers, map(range, bounds, bounds[1:]), strict=True)
    return [(owner, share) for owner, share in shares if share]


def _join(tasks: list[_Task]) -> Outcome:
    parts = []
    for task in tasks:
        if isinstance(outcome := task.wait(), BaseException):
            return outcome
        parts.append(outcome)
    return [join_batches(column) for column in zip(*parts, strict=True)]
