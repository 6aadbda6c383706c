"""The built-in operators. Hidden ones count too, since saved pipelines name them."""

import json
import os
import subprocess
import sys

from public_program import output_of
from public_python import PACKAGE, parameters, spell

from stoker import _core
from stoker._graph.schema import Kind, schema_of
from stoker._operators import namespace
from stoker._operators.functions import HAND_WRITTEN

# Only the `stoker` program and the drop-in loader put these in a graph, and they save none.
PRIVATE = {
    *("check_image", "index_image", "decoders.image_as_pillow", "is_intact_jpeg"),
    *("check_video", "check_video_files", "check_audio", "check_audio_files"),
    *("adjust_as_torch", "box_blur", "look_up_planes", "project", "sample_grid"),
}
COMMON = "(every operator)"


def _argument(param):
    if param.hint:
        return []  # It may come to have an effect.
    facts = [Kind(param.kind).name.lower()]
    if param.required:
        facts.append("required")
    elif param.default is not None:
        facts.append(f"default {spell(param.default)}")
    facts += [f"takes {choice}" for choice in param.choices]
    facts += ["per sample"] * param.per_sample
    return facts + ([f"also {param.old_name}"] if param.old_name else [])


def _operator(name, old_names, outputs):
    schema = schema_of(name)
    paths = [
        x for space in namespace._namespaces for x, op in space._operators.items() if op == name
    ]
    keys = {
        "(names)": [*old_names, *sorted(path.removeprefix("stoker.") for path in paths)],
        "(inputs)": [f"at least {schema.min_inputs}", f"at most {schema.max_inputs}"],
        "(outputs)": [] if outputs is None else [str(outputs)],
        "(function)": parameters(HAND_WRITTEN[name]) if name in HAND_WRITTEN else [],
    }
    arguments = {name: _argument(param) for name, param in schema.params.items()}
    return {key: facts for key, facts in keys.items() if facts} | arguments


def _survey():
    outputs = {x["name"]: x["outputs"] for x in json.loads(output_of("ops", "--json"))["operators"]}
    common = {name: _argument(x) for name, x in schema_of("to_device").params.items()}
    surface = {COMMON: common}
    for name, old_names, _ in _core.operators():
        if name not in PRIVATE:
            keys = _operator(name, old_names, outputs.get(name))
            surface[f"operator {name}"] = {key: x for key, x in keys.items() if key not in common}
    return surface


def operators():
    """From an interpreter of its own, since this one may have loaded plug-ins."""
    environment = {**os.environ, "PYTHONPATH": str(PACKAGE.parent), "STOKER_PLUGIN_PATH": ""}
    return json.loads(subprocess.check_output([sys.executable, __file__], env=environment))


if __name__ == "__main__":
    json.dump(_survey(), sys.stdout)
