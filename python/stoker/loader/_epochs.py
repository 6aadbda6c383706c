"""A loader's iterators. Unlike generators, they can go on after a step has raised, and threads can
share them. See _base/lock.py for how a batch is handed over."""

from collections.abc import Callable, Iterator
from typing import Any

from stoker import _core
from stoker.loader._assembly import Assembler
from stoker.loader._batches import Step
from stoker.loader._mapping import Job, Worker
from stoker.pipeline import Pipeline


class Turn:
    """Lasts until its iterator is no longer the loader's current one."""

    is_over = False
    worker: Worker | None = None

    def end(self) -> None:
        self.is_over = True
        if self.worker:
            self.worker.stop()


class Epoch(Iterator[Any]):
    def __init__(
        self, pipe: Pipeline, core: _core.Loader, assembler: Assembler, indices: Iterator[Any]
    ) -> None:
        self.turn = Turn()
        self._pipeline, self._core, self._assembler, self._indices = pipe, core, assembler, indices

    def __next__(self) -> Any:
        lock = self._pipeline._stoker.lock.current()
        lock.held = True
        try:
            batch = self._assemble(self._peek())
            del self._core.peeked
            return batch
        finally:
            del lock.held

    def _wait_for(self, peek: Callable[[Iterator[Any]], Any]) -> Step | None:
        step = self._pipeline._stoker.engine.wait_for(lambda: peek(self._indices))
        return Step(*step) if step else None

    def _peek(self) -> Step:
        """The next step, which `del self._core.peeked` consumes."""
        if self.turn.is_over or not (step := self._wait_for(self._core.peek)):
            self.turn.end()
            raise StopIteration
        self._assembler.warn_of_changes(step)
        return step

    def _assemble(self, step: Step) -> Any:
        try:
            return self._assembler.batch(step)
        except Exception:
            # On the CPU it would fail again. A GPU may have been full, or capturing a graph.
            if all(x.device() < 0 for x in step.outputs):
                del self._core.peeked
            raise


class MappedEpoch(Epoch):
    """Before it hands a batch over, it sends the one after to the worker."""

    _current: Job | None = None
    _following: Job | None = None

    def __init__(
        self,
        pipe: Pipeline,
        core: _core.Loader,
        assembler: Assembler,
        indices: Iterator[Any],
        function: Callable[[Any], Any],
        previous: Worker | None,
    ) -> None:
        super().__init__(pipe, core, assembler, indices)
        self._function = function
        self.turn.worker = Worker(self, previous)
        self._jobs = self.turn.worker.jobs

    def __next__(self) -> Any:
        lock = self._pipeline._stoker.lock.current()
        lock.held = True
        try:
            job = self._finish_current()
            del self._core.peeked
            self._current, self._following = self._following, None
            error, job.error = job.error, None
            if error is not None:
                raise error
            return job.result
        finally:
            error = None  # A cycle through its traceback would keep the thread until a collection.
            del lock.held

    def _finish_current(self) -> Job:
        step = self._peek()
        if not (job := self._current):
            job = self._current = Job(self._function, self._assemble(step))
            self._jobs.put(job)
        if not self._following:
            self._start_following()
        job.wait()
        return job

    def _start_following(self) -> None:
        if not (step := self._wait_for(self._core.peek_ahead)):
            return
        try:
            batch = self._assembler.batch(step)
        except Exception:
            return  # It is tried again in its own step, and raises there.
        self._following = Job(self._function, batch)
        self._jobs.put(self._following)
