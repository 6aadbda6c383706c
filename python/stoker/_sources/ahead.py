"""Sources that work ahead of the pipeline, on a thread or in other processes."""

import queue
import threading
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from stoker._sources.feed import Batch, copy_batch
from stoker._sources.producer import Producer
from stoker._sources.stall import POLL_INTERVAL_S, StallWatch

Outcome: TypeAlias = list[Batch] | BaseException
Promise: TypeAlias = Callable[[], Outcome]  # Waits. After Ctrl-C, it may be called again.

_STOP_TIMEOUT_S = 2.0  # for a call that is under way when its pipeline is dropped


class Request(NamedTuple):
    iteration: int
    epoch: int
    generation: int  # Changes whenever the requests that were sent ahead become void.


class Runner:
    """Serves requests in order, but never calls a source past the end of its epoch."""

    def __init__(self, producer: Producer) -> None:
        self.producer = producer
        self._ended_generation = -1
        self._last: tuple[Request, list[Batch]] | None = None

    def serve(self, request: Request, share: range | None = None) -> Outcome:
        if request.generation == self._ended_generation:
            return StopIteration()
        if self._last and self._last[0] == request:
            return self._last[1]  # Ctrl-C made the sender forget that it had asked.
        self._last = None
        try:
            self._last = request, self.producer.pull(request.iteration, request.epoch, share)
            return self._last[1]
        except BaseException as error:
            if isinstance(error, StopIteration):
                self._ended_generation = request.generation
            return error


class Lookahead:
    """Gives what `Producer.pull` would, and keeps `depth` later batches under way."""

    def __init__(self, submit: Callable[[Request], Promise], indexed: bool, depth: int) -> None:
        self._submit = submit
        self._indexed = indexed
        self._depth = depth
        self._generation = 0
        self._pending: deque[tuple[Request, Promise]] = deque()

    def pull(self, iteration: int, epoch: int) -> list[Batch]:
        pending = self._pending
        if self._indexed and pending and pending[0][0][:2] != (iteration, epoch):
            self._discard_pending()  # Something else has ended the epoch.
        while len(pending) <= self._depth:
            request = Request(iteration + len(pending), epoch, self._generation)
            pending.append((request, self._submit(request)))
        try:
            outcome = pending[0][1]()
        except Exception as error:  # The other sources lose this iteration, so this one must too.
            outcome = error
        if not isinstance(outcome, BaseException):
            del pending[0]  # No call may follow, as Ctrl-C is raised at calls.
            return outcome
        del pending[0]
        if isinstance(outcome, StopIteration):
            self._discard_pending()
        try:
            raise outcome
        finally:
            del outcome  # A frame that held its own exception would keep the pipeline alive.

    def _discard_pending(self) -> None:
        self._pending.clear()
        self._generation += 1


class _Job:
    def __init__(self, runner: Runner, request: Request) -> None:
        self._runner = runner
        self._request = request
        self._outcome: Outcome | None = None
        self._unfinished = threading.Lock()  # Ctrl-C can leave an Event's own lock held.
        self._unfinished.acquire()

    def run(self) -> None:
        try:
            outcome = self._runner.serve(self._request)
            # The source is called again before this is fed, and may fill the same arrays.
            if isinstance(outcome, list) and not self._runner.producer.source.no_copy:
                outcome = list(map(copy_batch, outcome))
        except MemoryError as error:
            outcome = error
        self._outcome = outcome
        self._unfinished.release()
        del self, outcome  # An exception's traceback leads to this frame.

    def wait(self) -> Outcome:
        watch = StallWatch(self._runner.producer.title)
        while self._outcome is None:
            if not self._unfinished.acquire(timeout=POLL_INTERVAL_S):
                watch.check()
        return self._outcome


class Background:
    """A thread for one source. While idle, it holds nothing that could keep a pipeline alive."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="stoker source", daemon=True)
        self._closed = False

    def attach(self, producer: Producer) -> Lookahead:
        runner = Runner(producer)

        def submit(request: Request) -> Promise:
            if self._thread.ident is None:
                self._thread.start()
            self._jobs.put(job := _Job(runner, request))
            return job.wait

        return Lookahead(submit, producer.source.indexed, producer.source.depth or 1)

    def _work(self) -> None:
        while (job := self._jobs.get()) and not self._closed:
            job.run()
            del job

    def close(self) -> None:
        self._closed = True
        self._jobs.put(None)
        if self._thread.is_alive() and self._thread.ident != threading.get_ident():
            self._thread.join(_STOP_TIMEOUT_S)
