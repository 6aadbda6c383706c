"""fn.external_source."""

from typing import Any

from stoker._operators.nodes import add_node
from stoker._sources.source import InputQueue, Source, refuse
from stoker._tensors.streams import as_stream


def external_source(
    source: Any = None,
    num_outputs: int | None = None,
    *,
    cycle: bool | str | None = None,
    name: str | None = None,
    layout: Any = None,
    dtype: Any = None,
    ndim: Any = None,
    batch: bool | None = True,
    batch_info: bool | None = None,
    no_copy: bool | None = None,
    blocking: bool | None = None,
    repeat_last: bool | None = False,
    parallel: bool | None = None,
    run_ahead: bool | None = None,
    prefetch_queue_depth: int | None = None,
    cuda_stream: object = None,
    use_copy_kernel: bool | None = None,
    **common: Any,
) -> Any:
    """Gives batches that come from Python: from `source`, or else from `Pipeline.feed_input`.

    A batch is a list of arrays, one array with the samples along its first axis, or a
    tensor list. It may be smaller than the pipeline's batch_size. With device="gpu", it may be in
    the GPU's memory.

    Parameters
    ----------
    source
        An iterable, a generator function, or a callable that takes nothing or the iteration's
        number. StopIteration ends the epoch, and `Pipeline.reset` begins the next.
    num_outputs
        The source gives a sequence of this many results at a time, and this a list of nodes.
    cycle
        What an iterable does at its end: "no" or False stops, "quiet" or True starts again at
        once, and "raise" ends the epoch and starts again in the next.
    layout, dtype, ndim
        What the samples must have. With `num_outputs`, each may be a list.
    batch
        If false, the source gives one sample at a time, and a callable gets a `SampleInfo`. A
        last batch that is not full is dropped.
    batch_info
        A callable gets a `BatchInfo` instead of the iteration's number.
    no_copy
        The arrays are read in place, so they must not change until their iteration is fetched.
    blocking, repeat_last
        With no source: an iteration that finds nothing fed waits, or takes the last batch again.
    parallel
        Calls the source in the pipeline's `py_num_workers` processes. A callable must give what
        its argument asks for, whatever came before. An iterable stays in one process.
    run_ahead
        Calls the source on a thread of its own, instead of inside `run()`.
    prefetch_queue_depth
        How many batches the processes or the thread work ahead. By default 1, or as many as
        there are processes if they take whole batches in turn.
    cuda_stream
        The stream on which batches in a GPU's memory are ready, and on which they are copied.

    Accepted for DALI's sake, with no effect: use_copy_kernel, bytes_per_sample_hint.
    """
    stream = as_stream(cuda_stream)
    if source is None:
        _refuse_without_source(
            num_outputs=num_outputs is not None,
            cycle=cycle,
            parallel=parallel,
            run_ahead=run_ahead,
            prefetch_queue_depth=prefetch_queue_depth is not None,
        )
    elif repeat_last:
        raise refuse("'repeat_last' is for nodes that have no source")
    else:
        source = Source(
            origin=source,
            cycle=cycle,
            num_outputs=num_outputs,
            batch=batch is None or bool(batch),
            batch_info=bool(batch_info),
            no_copy=bool(no_copy),
            parallel=bool(parallel),
            run_ahead=bool(run_ahead),
            depth=prefetch_queue_depth,
            stream=None if parallel else stream,
        )
    common.update(name=name, blocking=blocking, repeat_last=repeat_last)
    nodes = []
    for position, own in enumerate(_per_output(num_outputs, name, layout, dtype, ndim)):
        nodes += add_node("external_source", (), {**common, **own})
        nodes[-1].source.input_queue = InputQueue(source, position, bool(no_copy), stream)
    return nodes[0] if num_outputs is None else nodes


def _refuse_without_source(**given: object) -> None:
    for name, value in given.items():
        if value:
            raise refuse(f"'{name}' needs a source")


def _per_output(
    count: int | None, name: str | None, layout: Any, dtype: Any, ndim: Any
) -> list[dict[str, Any]]:
    declared = {"layout": layout, "dtype": dtype, "ndim": ndim}
    if count is None:
        return [declared]
    if not hasattr(count, "__index__") or not 0 < count <= 256:
        raise refuse(f"'num_outputs' must be 1 to 256, not {count!r}")
    if name is not None:
        raise refuse("'name' names one node, so it cannot go with 'num_outputs'")
    for key, value in declared.items():
        if not isinstance(value, list | tuple):
            declared[key] = [value] * count
        elif len(value) > count:
            raise refuse(f"'{key}' has {len(value)} entries, but num_outputs={count}")
    return [{key: x[i] for key, x in declared.items() if i < len(x)} for i in range(count)]
