"""Random Arrow columns, and what a reader should make of them by pyarrow's to_pylist()."""

import numpy as np
import pyarrow as pa
from running import make

import stoker
from stoker import errors

NUMBERS = [pa.from_numpy_dtype(np.dtype(code)) for code in "?bhiqBHIQefd"]
BLOBS = [pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary()]
BLOBS += [pa.binary_view(), pa.binary(5)]
BAD = "a bad sample"


def is_text(kind):
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def random_column(random, views=True):
    """A type, the rest of a name that leads to its values, and the type of those."""
    is_blob = random.random() < 0.4
    kind = leaf = random.choice(BLOBS if is_blob else NUMBERS)
    if is_blob and leaf in (pa.string(), pa.binary()) and random.random() < 0.5:
        kind = pa.dictionary(random.choice([pa.int8(), pa.uint16(), pa.int32()]), leaf)
    name = ""
    for depth in reversed(range(random.randrange(4))):
        wrappers = [pa.list_, pa.large_list, lambda x: pa.list_(x, 2)]
        wrappers += [pa.list_view, pa.large_list_view] * (views and depth == 0)
        if is_blob or random.random() < 0.3:
            kind, name = pa.struct({"other": pa.int8(), "f": kind}), f".f{name}"
        else:
            kind = random.choice(wrappers)(kind)
    return kind, name, leaf


def random_value(random, kind, nulls, lengths):
    """Lists at one depth are mostly as long as `lengths` says."""
    if random.random() < nulls:
        return None
    if pa.types.is_dictionary(kind):
        word = random.choice(["cat", "", "é" * 20])
        return word if is_text(kind.value_type) else word.encode()
    if pa.types.is_struct(kind):
        return {field.name: random_value(random, field.type, nulls, lengths) for field in kind}
    if kind.num_fields:
        length = getattr(kind, "list_size", lengths[0] + (random.random() < nulls))
        return [random_value(random, kind.value_type, nulls, lengths[1:]) for _ in range(length)]
    if kind in BLOBS:
        length = 5 if kind == pa.binary(5) else random.choice([0, 3, 12, 13, 2000])
        return (
            "".join(random.choices("aé€😀\0", k=length))
            if is_text(kind)
            else random.randbytes(length)
        )
    return (
        random.random() < 0.5
        if kind == pa.bool_()
        else kind.to_pandas_dtype()(random.randrange(100))
    )


def random_array(random, kind, rows, nulls):
    lengths = ([random.choice([0, 1, 2, 3]) for _ in range(3)] for _ in range(rows))
    return pa.array([random_value(random, kind, nulls, x) for x in lengths], kind)


def pick(value, fields):
    if isinstance(value, list):
        return [pick(item, fields) for item in value]
    if value is None:
        raise ValueError("null")
    return pick(value[fields[0]], fields[1:]) if fields else value


def expected(value, name, leaf):
    """As `read_all` gives it."""
    try:
        picked = pick(value, name.split(".")[1:])
        if leaf in BLOBS:
            return picked
        return np.array(picked, leaf.to_pandas_dtype()).tolist()
    except ValueError:  # NumPy's too, for lists of different lengths
        return BAD


def read_all(reader, blobs=False, **options):
    """The first output of each sample, as a Python value, or BAD."""
    pipe = make(reader, batch_size=1, **options)
    values = []
    for _ in range(len(stoker.Loader(make(reader, batch_size=1)))):
        try:
            (batch, *_) = pipe.run()
        except errors.DataError as error:
            values.append(BAD if error.bad_sample else error)
            continue
        value = batch.at(0)
        if batch.layout() == "$":
            values.append(value.tobytes().decode())
        else:
            values.append(value.tobytes() if blobs else value.tolist())
    return values


def loader(reader, batch_size=4, num_threads=2, **options):
    return stoker.Loader(
        make(reader, batch_size=batch_size, num_threads=num_threads, seed=None), **options
    )


def first_outputs(batches):
    """Of the samples that are neither repeats nor substitutes."""
    return [x for batch in batches for x in batch[0][batch.valid].tolist()]
