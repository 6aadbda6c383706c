"""Records what is public in snapshot/, and tells additions from breaks. `make snapshot` runs this.

A snapshot has subjects, each with indented keys, each with facts between semicolons:

    operator flip
        horizontal: int; default 1; per sample
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import public_c
import public_operators
import public_program
import public_python

FOLDER = Path(__file__).parent / "snapshot"

# Each gives {subject: {key: [fact, ...]}}.
SURVEYS = {
    "symbols": public_c.symbols,
    "headers": public_c.headers,
    "python": public_python.modules,
    "operators": public_operators.operators,
    "commands": public_program.commands,
    "environment": public_program.variables,
}


class Changes(NamedTuple):
    additions: list[str]
    breaks: list[str]


def to_text(surface):
    lines = []
    for subject, keys in sorted(surface.items()):
        lines.append(subject)
        lines += [f"    {key}: {'; '.join(x)}" if x else f"    {key}" for key, x in keys.items()]
    return "".join(f"{line}\n" for line in lines)


def from_text(text):
    surface, keys = {}, {}
    for line in text.splitlines():
        if line.startswith(" "):
            key, _, facts = line.strip().partition(": ")
            keys[key] = facts.split("; ") if facts else []
        else:
            keys = surface[line] = {}
    return surface


def recorded(name):
    return from_text((FOLDER / f"{name}.txt").read_text())


def _number(facts, word):
    return next(int(fact.split()[1]) for fact in facts if fact.startswith(f"{word} "))


def _why_no_new_key(subject, old, facts):
    if "required" in facts:
        return "it is required"
    if not subject.startswith("struct "):
        return None
    if "may grow" not in old["(whole)"]:
        return "this struct never changes"
    if _number(facts, "offset") < _number(old["(whole)"], "bytes"):
        return "it lies within the old size, where an old caller may have left anything"
    return None


def _compare_facts(where, old, new, changes):
    gone, added = [x for x in old if x not in new], [x for x in new if x not in old]
    if "may grow" in old and _number(new, "bytes") > _number(old, "bytes"):
        gone = [fact for fact in gone if not fact.startswith("bytes ")]
    now_optional = ["required", *(f"{fact.partition('=')[0]} required" for fact in added)]
    gone = [fact for fact in gone if fact not in now_optional]
    now = f", and now has '{'; '.join(added)}'" if added else ""
    if gone:
        changes.breaks.append(f"{where} had '{'; '.join(gone)}'{now}")
    elif any(fact.endswith("required") for fact in added):
        changes.breaks.append(f"{where} now has '{'; '.join(added)}'")
    elif old != new:
        changes.additions.append(f"{where} is now '{'; '.join(new)}'")


def _compare_keys(subject, old, new, changes):
    for key, facts in new.items():
        if key in old:
            _compare_facts(f"{subject}: {key}", old[key], facts, changes)
        elif why := _why_no_new_key(subject, old, facts):
            changes.breaks.append(f"{subject}: {key} is new, and {why}")
        else:
            changes.additions.append(f"{subject}: {key} is new")
    changes.breaks.extend(f"{subject}: {key} is gone" for key in old if key not in new)
    same_order = [key for key in old if key in new] == [key for key in new if key in old]
    if subject.startswith("operator ") and not same_order:
        changes.breaks.append(f"{subject}: stored states depend on the order of its arguments")


def compare(old, new):
    changes = Changes(
        additions=[f"{subject} is new" for subject in new if subject not in old],
        breaks=[f"{subject} is gone" for subject in old if subject not in new],
    )
    for subject in sorted(old.keys() & new.keys()):
        _compare_keys(subject, old[subject], new[subject], changes)
    return changes


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--breaking", action="store_true", help="record removals and changes too")
    breaking = parser.parse_args().breaking

    present = {name: survey() for name, survey in SURVEYS.items()}
    breaks = [x for name in present for x in compare(recorded(name), present[name]).breaks]
    if breaks and not breaking:
        sys.exit("\n  ".join(["Nothing was recorded, since these would break programs:", *breaks]))
    for name, surface in present.items():
        (FOLDER / f"{name}.txt").write_text(to_text(surface))


if __name__ == "__main__":
    main()
