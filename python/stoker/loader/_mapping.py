"""The thread that runs a loader's `map`.

It gets finished batches and never touches the pipeline, so the loader's state is the consumer's
alone. It is no ThreadPoolExecutor, because Ctrl-C can leave a future's lock held; a SimpleQueue's
calls are whole or not at all.
"""

import contextlib
import threading
import weakref
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from stoker._tensors.streams import torch_on_cuda
from stoker.errors import CallbackError
from stoker.loader._batches import with_attributes

_STOP_SECONDS = 2  # for a call that is under way when its iterator is dropped


class Job:
    result: Any = None
    error: BaseException | None = None

    def __init__(self, function: Callable[[Any], Any], batch: Any) -> None:
        self._function, self._batch = function, batch
        self._is_done = False
        self._wake_up: SimpleQueue[None] = SimpleQueue()
        # The batch's tensors were made on this stream, and the result will be used on it.
        torch = torch_on_cuda()
        self._stream = (
            torch.cuda.stream(torch.cuda.current_stream()) if torch else contextlib.nullcontext()
        )

    def run(self) -> None:
        try:
            attributes = dict(vars(self._batch))
            with self._stream:
                self.result = with_attributes(self._function(self._batch), attributes)
        except StopIteration as stop:  # It would pass for the end of the epoch.
            self.error = CallbackError("the loader's map raised StopIteration")
            self.error.__cause__ = stop
        except BaseException as error:
            self.error = error
        self._batch, self._is_done = None, True
        self._wake_up.put(None)

    def wait(self) -> None:
        while not self._is_done:
            self._wake_up.get()


def _serve(jobs: SimpleQueue[Job | None], previous: threading.Thread | None) -> None:
    if previous:
        previous.join()  # The function is never called twice at once.
    while job := jobs.get():
        job.run()
        del job  # The function may hold the iterator, whose end is to stop this thread.


def _stop(jobs: SimpleQueue[Job | None], thread: threading.Thread) -> None:
    jobs.put(None)
    if thread.is_alive() and thread is not threading.current_thread():
        thread.join(_STOP_SECONDS)


class Worker:
    """Runs jobs in their order, until `stop()` is called or `owner` is dropped."""

    def __init__(self, owner: object, previous: "Worker | None") -> None:
        self.jobs: SimpleQueue[Job | None] = SimpleQueue()
        before = previous._thread if previous else None
        self._thread: threading.Thread = threading.Thread(
            target=_serve, args=(self.jobs, before), name="stoker map", daemon=True
        )
        self.stop = weakref.finalize(owner, _stop, self.jobs, self._thread)
        self._thread.start()
