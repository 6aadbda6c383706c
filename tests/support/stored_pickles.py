"""An object of each kind that can be pickled, and what a program can observe of it.

As in stored_programs.py, the pickles name this module, so its cases never change. Add new ones.
They run in a folder of tests/compatibility/stored.
"""

import pickle
import pickletools
import warnings
from pathlib import Path

import numpy as np
import stored_programs as programs
from stored_programs import make

import stoker
from stoker import Pipeline, errors, fn, ops, tfrecord, types
from stoker.auto_aug import augmentations, auto_augment, core
from stoker.loader import LoadError
from stoker.pipeline import do_not_convert
from stoker.plugin.ray import Stage
from stoker.tensors import TensorCPU, TensorListCPU

PICKLES = Path(__file__).parents[1] / "compatibility" / "pickles"
CASES = {}  # by name: what makes the object, and what observes it


def case(observe):
    def add(function):
        CASES[function.__name__] = function, observe
        return function

    return add


def stored(name):
    """That case's pickle from each released version that has it."""
    files = [pickle.loads(path.read_bytes()) for path in sorted(PICKLES.iterdir())]
    return [pickles[name] for pickles in files if name in pickles]


def private_names(value):
    """The private modules and classes of Stoker that its pickle names."""
    data = pickle.dumps(value, 3)  # In this protocol, one opcode has both a module and a name.
    names = [x for code, x, _ in pickletools.genops(data) if code.name == "GLOBAL"]
    return {x for x in names if x.startswith("stoker") and ("._" in x or " _" in x)}


def lists(batch):
    return [np.asarray(sample).tolist() for sample in batch.as_cpu()]


def steps(pipe):
    return [[lists(batch) for batch in pipe.run()] for _ in range(2)]


def rows(iteration):
    return np.arange(2) + iteration, np.ones((2, 1), np.float32)


def counting():
    yield from (np.full(2, i) for i in range(3))


def doubled(batch):
    return [x * 2 for x in batch]


@case(steps)
def conditionals():
    graph = lambda: programs.sign(fn.random.uniform())
    return stoker.pipeline_def(graph, batch_size=8, seed=1, enable_conditionals=True)()


@case(steps)
def sources():
    def graph():
        return (
            *fn.external_source(rows, num_outputs=2),
            fn.external_source(programs.numbered, batch=False, run_ahead=True),
            fn.external_source(counting, cycle=True, cuda_stream=0),
            fn.external_source([np.zeros((2, 1))], cycle="quiet", no_copy=True),
        )

    return make(graph)


@case(steps)
def callbacks():
    columns = fn.readers.indexed((np.arange(4), range(4)))
    cloned = fn.noise.gaussian([fn.cast(x, dtype=types.FLOAT) for x in columns])
    pipe = Pipeline(2, 1, seed=2)
    pipe.set_outputs(*cloned, fn.python_function(columns[0], function=doubled, batch_processing=1))
    return pipe


@case(steps)
def deserialized():
    return Pipeline.deserialize(filename="pipeline-plain.json")


@case(lambda pipe: (steps(pipe), pipe.concurrency, pipe.output_dtype(), pipe.gpu_queue_size))
def settings():
    return make(
        lambda: programs.on_gpu()[0],
        seed=3,
        prefetch_queue_depth={"cpu_size": 1, "gpu_size": 3},
        concurrency=stoker.OperatorConcurrency.NONE,
        queue_policy=stoker.QueueDepthPolicy.OUTPUT_ONLY,
        stream_policy=stoker.StreamPolicy.PER_OPERATOR,
        stream_passes=[stoker.balance_streams(2)],
        profile="profile.json",
        output_dtype=types.UINT8,
        py_start_method="spawn",
        py_callback_pickler=(pickle, {"protocol": 4}),
    )


@case(steps)
def undefined_subclass():
    return programs.Subclass(3)


def feed_and_extend(parts):
    pipe, node = parts
    with pipe:
        pipe.set_outputs(node[stoker.newaxis] * 2)
    pipe.feed_input(node, np.arange(2))
    return lists(pipe.run()[0])


@case(feed_and_extend)
def pipeline_with_its_node():
    with Pipeline(2, 1, prefetch_queue_depth=1) as pipe:
        return pipe, fn.external_source()


@case(lambda node: steps(make(lambda: node)))
def lone_node():
    return (fn.readers.indexed(np.arange(8).reshape(4, 2)) + 1)[0]


@case(lambda parts: steps(make(lambda: parts[0](types.Constant([1, 2])[parts[1]] * parts[2]))))
def operator_objects():
    chain = [ops.Cast(dtype=types.FLOAT), ops.reductions.Sum()]
    return ops.Compose(chain), stoker.newaxis("C"), types.Constant(3).uint8()


@case(list)
def names_and_values():
    """Each comes back as itself, or as its equal."""
    return [
        *(types.FLOAT, types.RGB, types.INTERP_NN, stoker.StreamPolicy.SINGLE),
        *(types.SampleInfo(1, 2, 3, 4), types.BatchInfo(1, 2), LoadError("a.jpg", 1, "bad")),
        *(tfrecord.VarLenFeature(tfrecord.int64), stoker.jpeg_index.Info("off", 0, 0, 0)),
        *(types.Constant, types.ScalarConstant, types.to_dali_type, types.to_numpy_type),
        *(stoker.cond, stoker.switch, stoker.pipeline_def, do_not_convert, stoker.math.sqrt),
        *(fn.flip, fn.constant, fn.external_source, fn.python_function, fn.readers.indexed),
        *(fn.readers.tfrecord, ops.Flip, Pipeline, stoker.Loader, stoker.pipeline.Profile),
        *(stoker.tensors.TensorGPU, stoker.tensors.TensorListGPU, core.select, core.signed_bin),
        *(augmentations.warp_x_param, auto_augment.auto_augment, stoker.balance_streams),
    ]


@case(lambda parts: [(x.layout(), x.dtype, np.asarray(x).tolist()) for x in parts])
def tensors():
    return TensorCPU(np.eye(2), "HW"), TensorListCPU(np.eye(2, dtype=np.int8), "W")


@case(lambda batch: (batch[0].tolist(), batch.indices.tolist(), batch.valid.tolist(), batch.epoch))
def loader_batch():
    return next(iter(programs.loader(lambda: fn.readers.indexed(np.arange(4)))))


@case(lambda replay: (replay.outputs[1].tolist(), replay.source, replay.draws))
def replay():
    graph = lambda: (fn.readers.indexed(np.arange(4)), fn.random.uniform())
    return programs.loader(graph).replay(0, 1)


@case(lambda parts: (str(parts[0]), parts[1].png, parts[1].caption))
def plan_and_preview():
    pipe = make(lambda: np.zeros((2, 2, 3), np.uint8))
    return pipe.plan(), pipe.preview()


@case(lambda raised: [(type(error), str(error)) for error in raised])
def exceptions():
    return [getattr(errors, name)("text") for name in ("Error", "DataError", "UnknownNameError")]


def shift(data, amount):
    return data + amount


def apply_policy(parts):
    policy, signed = parts
    first = policy.augmentations["shift"]

    def graph():
        data = fn.constant(fdata=1)
        chosen = auto_augment.apply_auto_augment(policy, data)
        return chosen, first(data, magnitude_bin=signed, num_magnitude_bins=3)

    return steps(make(graph, seed=4))


@case(apply_policy)
def policy():
    step = core.augmentation(shift, mag_range=(0, 8), randomly_negate=True)
    return core.Policy("own", 3, [[(step, 0.5, 1)], [(step, 1, 2)]]), core.signed_bin(2)


@case(lambda stage: stage({"x": np.arange(3)})["y"].tolist())
def ray_stage():
    return Stage(make(lambda: fn.external_source(name="x") * 2), ["y"])


def first_step_and_next_epoch(batches):
    """Its pipelines start again, so only the batch that it had fetched is the original's."""
    return lists(next(batches)[0]), len(list(batches)), len(batches), len(list(batches))


@case(first_step_and_next_epoch)
def iterator():
    pipe = make(lambda: fn.readers.indexed(np.arange(6), name="reader"))
    return programs.Labels(pipe, reader_name="reader")


def drop_in_loader():
    """Not a case, since it needs torchvision. It has given one batch."""
    from stoker.plugin.torchvision import DataLoader

    loader = DataLoader(range(6), 2)
    with warnings.catch_warnings(action="ignore"):  # It runs in Python.
        next(iter(loader))
    return loader


def dumps_of_all():
    makers = {name: maker for name, (maker, _) in CASES.items()}
    makers["drop_in_loader"] = drop_in_loader
    return pickle.dumps({name: pickle.dumps(maker()) for name, maker in makers.items()})
