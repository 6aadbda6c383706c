"""Copying a graph's batches to pinned memory, one ahead and off the training thread."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import torch
from torch.utils.data._utils.pin_memory import pin_memory


def pinned(batches: Iterator[Any]) -> Iterator[Any]:
    device = torch.cuda.current_device()
    with ThreadPoolExecutor(1, initializer=torch.cuda.set_device, initargs=(device,)) as thread:
        ahead: list[Future[Any]] = []
        try:
            for batch in batches:
                ahead.append(thread.submit(pin_memory, batch))
                if len(ahead) > 1:
                    yield ahead.pop(0).result()
        except Exception:
            yield from (x.result() for x in ahead)  # They came before the one that failed.
            raise
        yield from (x.result() for x in ahead)
