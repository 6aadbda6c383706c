"""Defining and running pipelines."""

from stoker._base.exports import set_module
from stoker._conditionals.convert import do_not_convert
from stoker.data_node import DataNode
from stoker.pipeline import experimental
from stoker.pipeline._decorator import pipeline_def
from stoker.pipeline._pipeline import Pipeline
from stoker.pipeline._plan import Plan, PlanNode
from stoker.pipeline._preview import Preview
from stoker.pipeline._profile import Profile
from stoker.pipeline._settings import OperatorConcurrency, QueueDepthPolicy, StreamPolicy

__all__ = [
    "DataNode",
    "OperatorConcurrency",
    "Pipeline",
    "Plan",
    "PlanNode",
    "Preview",
    "Profile",
    "QueueDepthPolicy",
    "StreamPolicy",
    "do_not_convert",
    "experimental",
    "pipeline_def",
]

set_module(__name__, Pipeline, Plan, PlanNode, Preview, Profile, do_not_convert, pipeline_def)
set_module(__name__, OperatorConcurrency, QueueDepthPolicy, StreamPolicy)
