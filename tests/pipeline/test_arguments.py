"""What `fn` makes of its descriptors, and of what it is given."""

import inspect

import numpy as np
import pytest
from running import apply, collect, feed, make

from stoker import _core, fn, ops, types
from stoker._graph.schema import schema_of
from stoker.errors import LimitError

OPERATORS = [name for name, _, hidden in _core.operators() if not hidden]


@pytest.mark.parametrize("name", OPERATORS)
def test_every_operator_and_argument_is_documented(name):
    schema = schema_of(name)
    assert schema.doc.endswith(".")
    assert all(param.doc for param in schema.params.values())


def test_signature_and_docstring():
    parameters = inspect.signature(fn.crop_mirror_normalize).parameters
    assert parameters["dtype"].default is types.FLOAT
    assert parameters["output_layout"].default == "CHW"
    assert parameters["std"].default == [1.0]
    assert "mirror : " in fn.crop_mirror_normalize.__doc__
    assert "no effect: " in fn.decoders.image.__doc__
    assert {"resize", "readers"} <= set(dir(fn))


def test_import_paths():
    import stoker.fn.random
    from stoker.fn.decoders import image

    assert image is fn.decoders.image
    assert stoker.fn.random.uniform.__module__ == "stoker.fn.random"


@pytest.mark.parametrize(
    ("reach", "meant"),
    [
        (lambda: fn.resise, "fn.resize"),
        (lambda: fn.decoders.image_random_corp, "fn.decoders.image_random_crop"),
        (lambda: fn.reader, "fn.readers"),
        (lambda: fn.image_random_crop, "fn.decoders.image_random_crop"),
        (lambda: fn.crop_normalize, "fn.crop_mirror_normalize"),
        (lambda: fn.gaussian_bl, "fn.gaussian_blur"),
        (lambda: fn.filp, "fn.flip"),
        (lambda: getattr(fn, "resize\0"), "fn.resize"),
        (lambda: ops.Resise, "ops.Resize"),
    ],
)
def test_a_misspelt_operator(reach, meant):
    with pytest.raises(AttributeError, match=rf"did you mean stoker\.{meant}\?"):
        reach()


def test_a_misspelt_argument():
    with pytest.raises(KeyError, match=r"coin_flip: .*'probabilty'; did you mean 'probability'"):
        fn.random.coin_flip(probabilty=0.1)


@pytest.mark.parametrize(
    ("define", "message"),
    [
        (
            lambda: fn.random.coin_flip(probability=2),
            "'probability' must be between 0 and 1, not 2",
        ),
        (lambda: fn.random.coin_flip(probability=np.nan), "between 0 and 1, not nan"),
        (lambda: fn.random.coin_flip(probability="half"), "takes numbers, not text"),
        (lambda: fn.random.coin_flip(probability=[0, 1]), "must be one number"),
        (lambda: fn.random.coin_flip(probability={}), "'probability'"),
        (lambda: fn.random.uniform(range=[1, 2, 3]), "must have 2 values, not 3"),
        (lambda: fn.random.uniform(range=[2, 1]), "in order"),
        (lambda: fn.random.uniform(range=[0, 1], values=[1]), "not both"),
        (lambda: fn.random.uniform(shape=[1e30]), "64-bit integer"),
        (lambda: fn.random.uniform(dtype=types.RGB), "expected a DALIDataType"),
        (lambda: fn.random.uniform(device="tpu"), "'cpu', 'mixed' or 'gpu', not 'tpu'"),
        (lambda: fn.random.uniform(seed=fn.random.coin_flip()), "must be a constant"),
        (lambda: fn.cast(1), "'dtype' is required"),
        (lambda: fn.cast(1, 2, dtype=types.FLOAT), "takes 1 input, not 2"),
        (lambda: (fn.cast(1, dtype=0, name="a"), fn.cast(2, dtype=0, name="a")), "named 'a' too"),
    ],
)
def test_a_bad_argument_fails_before_anything_runs(define, message):
    with pytest.raises(ValueError, match=message):
        make(define).build()


def test_arguments_are_coerced():
    (draws,) = collect(
        lambda: fn.random.uniform(
            shape=(np.int64(2), 1e1), dtype=np.float16, range=range(2), name=None
        ),
        batch_size=1,
    )
    assert (draws.shape, draws.dtype) == ((2, 10), np.float16)


@pytest.mark.parametrize("dtype", [np.bool_, np.uint8, np.int64, np.float16, np.float64])
def test_per_sample_arguments_are_converted(dtype):
    chances = [np.array([x], dtype) for x in (1, 0, 0, 1)]
    assert apply(lambda x: fn.random.coin_flip(probability=x), chances) == [1, 0, 0, 1]


def test_a_bad_per_sample_argument_names_the_users_line():
    pipe = make(lambda: fn.random.coin_flip(probability=feed(np.float32([0, 1, 7, 0]))))
    line = inspect.currentframe().f_lineno - 1
    with pytest.raises(ValueError, match=rf"(?s)between 0 and 1, not 7.*test_arguments.py:{line}"):
        pipe.run()


def test_a_constant_shape_above_the_limit_fails_at_build():
    pipe = make(lambda: fn.random.uniform(shape=[10**6, 10**6]))
    with pytest.raises(LimitError, match=r"random\.uniform: .*STOKER_MAX_SAMPLE_BYTES"):
        pipe.build()


def test_equal_seeds_give_equal_draws_and_nothing_else_does():
    def graph():
        return [fn.random.uniform(seed=seed) for seed in (5, 5, 1, None, None)]

    draws = [batch.as_array().tobytes() for batch in make(graph).run()]
    assert draws[0] == draws[1] == make(graph, seed=99).run()[0].as_array().tobytes()
    assert len(set(draws)) == 4


def test_draws_do_not_depend_on_which_outputs_are_used():
    def graph(chosen):
        return [fn.random.uniform(), fn.random.normal()][chosen]

    alone = make(lambda: graph(1)).run()[0]
    assert np.array_equal(alone, make(lambda: graph(slice(None, None, -1))).run()[0])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"idata": 3}, np.int32([3])),
        ({"idata": 5, "shape": []}, np.int32(5)),
        ({"fdata": [1.5], "shape": [2]}, np.float32([1.5, 1.5])),
        ({"idata": [1, 300], "dtype": types.UINT8}, np.uint8([1, 255])),
    ],
)
def test_the_older_form_of_constants(arguments, expected):
    for graph in (lambda: fn.constant(**arguments), ops.Constant(**arguments)):
        np.testing.assert_array_equal(
            make(lambda g=graph: g()).run()[0].at(0), expected, strict=True
        )
    with pytest.raises(ValueError, match="either 'fdata' or 'idata'"):
        fn.constant()
