import numpy as np
import pytest
from running import feed, make

from stoker import fn
from stoker.errors import ArgumentError, DataError

torch = pytest.importorskip("torch")
plugin = pytest.importorskip("stoker.plugin.pytorch")
PARTIAL = plugin.LastBatchPolicy.PARTIAL


def images(data, shard=0, shards=1):
    def graph():
        sharding = {"shard_id": shard, "num_shards": shards, "pad_last_batch": True}
        files, labels = fn.readers.file(**data, **sharding, name="r")
        return fn.resize(fn.decoders.image(files), size=8), labels

    return make(graph, batch_size=3)


def test_shards_give_each_sample_once(data_set):
    pipes = [images(data_set(10), shard, 3) for shard in range(3)]
    batches = plugin.DALIClassificationIterator(pipes, reader_name="r", last_batch_policy=PARTIAL)
    steps = list(batches)
    assert [[x["label"].flatten().tolist() for x in step] for step in steps] == [
        [[0, 1, 2], [3, 4, 5], [6, 7, 8]],
        [[], [], [9]],
    ]
    assert steps[1][0]["data"].shape == (0, 8, 8, 3)
    assert np.array_equal(steps[0][0]["data"], images(data_set(10)).run()[0].as_array())


def test_fill_last_batch(data_set):
    with pytest.warns(UserWarning, match="last_batch_policy"):
        batches = plugin.DALIClassificationIterator(images(data_set(4)), 4, fill_last_batch=False)
    assert [len(step[0]["data"]) for step in batches] == [3, 1]


def test_outputs_are_not_copied():
    batches = plugin.DALIGenericIterator(make(lambda: fn.random.uniform(shape=[5])), ["x"])
    address = batches._DaliBaseIterator__fetched[0][0].data_ptr()
    assert next(batches)[0]["x"].data_ptr() == address


def test_ragged_outputs():
    arrays = [np.int32([[1, 2]]), np.int32([[3], [4]]), np.int32([[5]])]

    def ragged(tags):
        pipe = make(lambda: (feed(arrays), feed(arrays), feed(np.arange(3))), batch_size=3)
        return plugin.DALIRaggedIterator(
            pipe, list("abc"), 5, None, tags, last_batch_policy=PARTIAL
        )

    boxes = [[[1, 2], [0, 0]], [[3, 0], [4, 0]], [[5, 0], [0, 0]]]
    for (step,), count in zip(ragged(["sparse_list", "sparse_coo", "dense"]), [3, 2], strict=True):
        assert [x.tolist() for x in step["a"]] == [x.tolist() for x in arrays[:count]]
        assert step["b"].to_dense().tolist() == boxes[:count]
        assert step["c"].tolist() == [0, 1, 2][:count]
    with pytest.raises(DataError, match="shapes differ"):
        next(ragged(None))
    with pytest.raises(ArgumentError, match="output_types"):
        ragged(["dense", "dense", "sparse"])


def test_feed_ndarray():
    (batch,) = make(lambda: fn.random.uniform(shape=[5])).run()
    for target in (torch.empty(4, 5), torch.empty(5, 4).T):
        assert plugin.feed_ndarray(batch, target) is target
        assert np.array_equal(target, batch.as_array())
    assert np.array_equal(plugin.feed_ndarray(batch[1], torch.empty(5)), batch.at(1))
    for target in (torch.empty(4, 4), torch.empty(4, 5, dtype=torch.int32)):
        with pytest.raises(DataError, match="cannot copy"):
            plugin.feed_ndarray(batch, target)
