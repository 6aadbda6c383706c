"""Has the library plan a graph, with the stream passes and the profile that the settings name."""

import contextlib
import os
from collections.abc import Callable

from stoker import _core
from stoker._base.paths import local_path
from stoker._runtime.progress import ProgressLine
from stoker._tensors.enums import BACKENDS
from stoker.errors import ArgumentError, CallbackError
from stoker.pipeline._settings import ProfileSource, Settings
from stoker.pipeline.stream_passes import Graph, Node, StreamPass, Streams


def profile_json(profile: ProfileSource) -> str:
    if isinstance(profile, str | os.PathLike):
        return local_path(profile).read_text("utf-8", "replace")
    if not hasattr(profile, "to_json"):
        raise ArgumentError(f"profile must be a profile or the path of one, not {profile!r}")
    return profile.to_json()


def _graph_of(handle: object) -> Graph:
    nodes: list[Node] = []
    for index, (name, op, backend, cost, inputs) in enumerate(_core.pass_nodes(handle)):
        where, producers = BACKENDS[backend], tuple(nodes[i] for i in inputs)
        nodes.append(Node(index, name, op, where, None if cost < 0 else cost, producers))
        for producer in producers:
            producer._consumers.append(nodes[-1])
    return Graph(tuple(nodes))


def _adapt(
    function: StreamPass, raised: list[BaseException]
) -> tuple[str, Callable[[object], bytes | None]]:
    def run(handle: object) -> bytes | None:
        try:
            graph = _graph_of(handle)
            function(graph, Streams(handle, graph))
        except BaseException as error:
            raised.append(error)
            return f"{type(error).__name__}: {error}".encode(errors="backslashreplace")
        return None

    return getattr(function, "__name__", type(function).__name__), run


def build_core(graph: _core.Graph, settings: Settings, will_run: bool) -> _core.Pipeline:
    if settings.batch_size is None:
        raise ArgumentError("the pipeline needs a batch_size")
    raised: list[BaseException] = []
    passes = tuple(_adapt(function, raised) for function in settings.stream_passes or ())
    json = None if settings.profile is None else profile_json(settings.profile)
    try:
        with contextlib.closing(ProgressLine()) as progress:
            return _core.Pipeline(graph, settings.options(), will_run, passes, json, progress)
    except CallbackError as error:
        if not raised:
            raise
        if not isinstance(raised[0], Exception):  # Such as KeyboardInterrupt.
            raise raised.pop() from None
        raise error from raised.pop()
