"""Training loops in JAX, and feeding its arrays.

JAX computes on another stream than it names to DLPack, and lets go of an input before it is read.
"""

import functools

import pytest
from known_batches import CUDA, GPUS, SHAPE, Photos, check_feeding, check_source, checksums
from running import make

from stoker import Loader, fn

jax = pytest.importorskip("jax")
jnp = jax.numpy
GIB = 1 << 30


@functools.partial(jax.jit, donate_argnums=0)
def slowly(state):
    """Holds up the device for some milliseconds. No element of the result is above 1."""
    return jax.lax.fori_loop(0, 100, lambda _, x: jnp.sin(x), state)


def new_state(device=None):
    return jnp.ones(1 << 26 if CUDA else 1 << 10, device=device)


def step(state, images, labels):
    """The images are read only once `state` is ready. A donated batch is overwritten."""
    zero = (state[0] > 1).astype("uint8")
    images = jax.tree.map(lambda x: x + zero, images)
    return checksums(jnp, images), labels + zero, jax.tree.map(lambda x: ~x, images)


keeping, donating = jax.jit(step), jax.jit(step, donate_argnums=(1, 2))


def train(batches, step):
    steps, state = [], new_state()
    for batch in batches:
        assert {x.device.platform for x in jax.tree.leaves([*batch])} == {"gpu" if CUDA else "cpu"}
        state = slowly(state)
        steps.append(step(state, *batch)[:2])
        del batch
    return steps


def loader(photos):
    return photos.epochs(Loader(photos.pipeline(), output="jax"))


def iterator(photos):
    from stoker.plugin.jax import DALIGenericIterator

    steps = DALIGenericIterator(
        photos.pipeline(), ["x", "y"], reader_name="reader", auto_reset=True
    )
    return map(lambda step: (step["x"], step["y"]), photos.epochs(steps))  # noqa: C417


def dlpack(photos):
    return photos.exported(jnp.from_dlpack)


# Only memory that JAX owns may be donated, and its iterator gives no ragged batches.
every_loop = pytest.mark.parametrize(
    ("batches", "ragged", "step"),
    [
        pytest.param(batches, ragged, step, id=f"{batches.__name__}-{shape}-{use}")
        for batches in (loader, iterator, dlpack)
        for ragged, shape in ((False, "dense"), (True, "ragged"))
        for step, use in ((keeping, "kept"), (donating, "donated"))
        if (batches, ragged) != (iterator, True) and (batches, step) != (dlpack, donating)
    ],
)


@every_loop
def test_every_batch_is_intact(tmp_path, batches, ragged, step):
    photos = Photos(tmp_path, ragged)
    photos.check(train(batches(photos), step))


def test_padding_stays_on_the_device():
    pipe = make(lambda: fn.readers.indexed([[1.0, 2.0], [3.0]]).gpu(), device_id=0)
    ((padded,),) = Loader(pipe, output="jax", pad={0: -1})
    assert padded.device.platform == ("gpu" if CUDA else "cpu")
    assert padded.tolist() == [[1, 2], [3, -1]]


@jax.jit
def filled_after(state, value):
    return jnp.full(SHAPE, value + (state[0] > 1), "int32")


def unfinished(value, device=None):
    return filled_after(slowly(new_state(device)), value)


@pytest.mark.parametrize("no_copy", [False, True])
def test_a_fed_array_is_waited_for(no_copy):
    check_feeding(unfinished, no_copy)


@pytest.mark.parametrize("device_id", GPUS)
@pytest.mark.parametrize("run_ahead", [False, True])
def test_a_source_s_array_is_waited_for(device, run_ahead, device_id):
    devices = jax.local_devices(backend=device)
    if device_id >= len(devices):
        pytest.skip("there is only one GPU")
    check_source(lambda value: unfinished(value, devices[device_id]), run_ahead, device_id)


@pytest.mark.real_gpu
@every_loop
def test_on_a_full_card(tmp_path, batches, ragged, step):
    """This comes last, since JAX never gives memory back."""
    photos = Photos(tmp_path, ragged)
    built = batches(photos)
    memory = jax.local_devices()[0].memory_stats()
    count = (memory["bytes_limit"] - memory["bytes_in_use"]) // GIB - 2
    jax.block_until_ready([jnp.zeros(GIB // 4) for _ in range(count)])
    photos.check(train(built, step))
