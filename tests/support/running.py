"""Short ways to run a graph in a test."""

import numpy as np

from stoker import fn, pipeline_def


def make(graph, **options):
    return pipeline_def(graph, **{"batch_size": 4, "num_threads": 2, "seed": 1, **options})()


def samples(batch):
    return [np.array(sample) for sample in batch]


def collect(graph, iterations=1, **options):
    """The samples of the first output, over some iterations."""
    pipe = make(graph, **options)
    return [sample for _ in range(iterations) for sample in samples(pipe.run()[0])]


def feed(arrays, layout=None):
    """A node that gives the same list of arrays in every iteration."""
    return fn.external_source(source=lambda: arrays, layout=layout)


def apply(operator, arrays, layout=None, **arguments):
    """The samples that `operator(node, **arguments)` makes of `arrays`."""
    return collect(lambda: operator(feed(arrays, layout), **arguments), batch_size=len(arrays))


def apply_to_one(operator, array, layout=None, **arguments):
    return apply(operator, [array], layout, **arguments)[0]


def work_of(graph):
    """The operators that run for each sample, in order."""
    pipe = make(graph, prefetch_queue_depth=1)
    pipe.run()
    return [node["operator"] for node in pipe.executor_statistics().values() if node["samples"]]


def assert_same(got, expected):
    np.testing.assert_array_equal(got, expected, strict=True)
