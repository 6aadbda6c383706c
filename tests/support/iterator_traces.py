"""What iterators give over a grid of settings. As a program, it prints what DALI's give."""

import itertools
import json
import logging
import sys
import warnings

import numpy as np

EPOCHS = 5
POLICIES = ["FILL", "DROP", "PARTIAL"]


def grid():
    """The count of files, batch size, shards, which of those are read, and so on."""
    layouts = [(7, 3, 1, [0]), (6, 3, 1, [0]), (2, 5, 1, [0]), (10, 3, 3, [0, 1, 2])]
    layouts += [(10, 3, 3, [2]), (11, 2, 4, [1, 3]), (13, 4, 2, [0, 1]), (5, 4, 3, [0, 1, 2])]
    flags = [False, True]
    settings = itertools.product(layouts, POLICIES, flags, ["moving", "sticky", "size"])
    return [(*x, *rest, flags[i % 2]) for i, (x, *rest) in enumerate(settings)]


def make_iterator(library, iterator, policies, folder, setting, checkpoints=None):
    count, batch_size, shards, ids, policy, padded, mode, auto_reset = setting

    @library.pipeline_def(
        batch_size=batch_size, num_threads=1, device_id=None, enable_checkpointing=True
    )
    def labels(shard):
        return library.fn.readers.file(
            files=[f"{folder}/sample"] * count,
            shard_id=shard,
            num_shards=shards,
            pad_last_batch=padded,
            stick_to_shard=mode == "sticky",
            name="reader",
        )[1]

    saved = checkpoints or [None] * len(ids)
    pipes = [labels(shard, checkpoint=x) for shard, x in zip(ids, saved, strict=True)]
    sizing = {"size": count, "last_batch_padded": padded}
    return iterator(
        pipes,
        auto_reset=auto_reset,
        last_batch_policy=policies[policy],
        **(sizing if mode == "size" else {"reader_name": "reader"}),
    )


def trace(batches):
    return [[batches.size, len(batches), list(batches)] for _ in range(EPOCHS)]


def stoker_iterator(folder, setting, checkpoints=None):
    import stoker
    from stoker.plugin.base_iterator import LastBatchPolicy, _DaliBaseIterator

    class Labels(_DaliBaseIterator):
        def __next__(self):
            return [np.ravel(x[0].as_array())[:count].tolist() for x, count in self._next_outputs()]

    return make_iterator(stoker, Labels, LastBatchPolicy, folder, setting, checkpoints)


def dali_traces(folder):
    import nvidia.dali
    from nvidia.dali.plugin.base_iterator import LastBatchPolicy, _DaliBaseIterator

    class Labels(_DaliBaseIterator):
        def __next__(self):
            self._ever_consumed = True
            step = [np.ravel(x[0].as_array()).tolist() for x in self._get_outputs()]
            self._schedule_runs()
            self._advance_and_check_drop_last()
            if self._reader_name:
                cut, left = self._remove_padded()
                return [x[: max(0, left[i])] if np.any(cut) else x for i, x in enumerate(step)]
            if self._last_batch_policy is LastBatchPolicy.PARTIAL and self._counter > self._size:
                kept = sum(step, [])[: self._size - self._counter]  # noqa: RUF017
                return [kept[i : i + self.batch_size] for i in range(0, len(kept), self.batch_size)]
            return step

    return [trace(make_iterator(nvidia.dali, Labels, LastBatchPolicy, folder, x)) for x in grid()]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    json.dump(dali_traces(sys.argv[1]), sys.stdout)
