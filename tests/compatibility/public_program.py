"""The commands and flags of the `stoker` program, and the variables that Stoker reads."""

import re
import subprocess
from pathlib import Path

import stoker

ROOT = Path(__file__).parents[2]
PROGRAM = Path(stoker.__file__).parent / "bin" / "stoker"
SOURCES = ["src/**/*.[ch]", "cli/**/*.[ch]", "python/binding/*.c", "python/stoker/**/*.py"]


def output_of(*words):
    return subprocess.check_output([PROGRAM, *words], text=True)


def _option(placeholder, help_text):
    facts = ["takes a value"] if placeholder else []
    if choices := re.search(r"One of (.*?)\.", help_text):
        facts = [f"takes {choice}" for choice in choices[1].split(", ")]
    default = re.search(r"By default (\S+)\.$", help_text)
    return facts + ([f"default {default[1]}"] if default else [])


def _command(name):
    _, usage, table, *_ = output_of(name, "--help").split("\n\n")
    operands = enumerate(usage.split()[3:-1])
    keys = {f"operand {at}": [] if "[" in word else ["required"] for at, word in operands}
    for row in re.split(r"\n(?=  \S)", table):
        if option := re.match(r"  (--\S+) ([A-Z]*)", row):
            keys[option[1]] = _option(option[2], " ".join(row.split()))
    return dict(sorted(keys.items()))


def commands():
    names = re.findall(r"^  (\w+)", output_of("--help"), re.MULTILINE)
    recipes = {path.name.partition(".")[0] for path in ROOT.glob("cli/recipes/*.json")}
    surface = {f"stoker {name}": _command(name) for name in names}
    return surface | {"recipes": {name: [] for name in sorted(recipes)}}


def variables():
    """STOKER_SIM_* are for Stoker's own tests."""
    text = "".join(path.read_text() for pattern in SOURCES for path in ROOT.glob(pattern))
    names = re.findall(r'"(STOKER_(?!SIM_)[A-Z0-9_]+)"', text)
    names += re.findall(r'environ(?:\[|\.get\()"(\w+)"', text)
    return {"variables": {name: [] for name in sorted(set(names))}}
