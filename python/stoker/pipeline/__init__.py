"""Defining and running pipelines."""

from stoker._conditionals.convert import do_not_convert
from stoker.data_node import DataNode
from stoker.pipeline import experimental
from stoker.pipeline._decorator import pipeline_def
from stoker.pipeline._pipeline import Pipeline
from stoker.pipeline._preview import Preview
from stoker.pipeline._profile import Profile
from stoker.pipeline._settings import OperatorConcurrency, QueueDepthPolicy, StreamPolicy

__all__ = [
    "DataNode",
    "OperatorConcurrency",
    "Pipeline",
    "Preview",
    "Profile",
    "QueueDepthPolicy",
    "StreamPolicy",
    "do_not_convert",
    "experimental",
    "pipeline_def",
]
