"""The pages of the manual, and running their code as docs/contributing.md describes.

As a program, it runs one page in the working directory: manual.py PAGE [--frameworks]
"""

import doctest
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from stoker import simulator, sysconfig

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(
    r'^(?:<!-- not run: ([^\n]+) -->\n)?```(\w*)(?: title="([^"]+)")?\n(.*?)^```$',
    re.MULTILINE | re.DOTALL,
)


class Block(NamedTuple):
    excuse: str | None
    language: str
    file: str | None
    code: str
    line: int

    @property
    def needs_frameworks(self):
        return self.language == "python" and bool(
            re.search(r"torch|\bjax\b|import datasets", self.code)
        )

    @property
    def is_chore(self):
        """Building, installing and measuring take minutes, and .ci/run does the first two."""
        chore = r"^(make|cmake|pip) |\bbench[/.]|gpu_check"
        return self.language == "sh" and bool(re.search(chore, self.code, re.MULTILINE))


def blocks_of(page):
    text = page.read_text()
    return [Block(*x.groups(), text.count("\n", 0, x.start(4))) for x in FENCED.finditer(text)]


def run_page(page, folder, *options, **variables):
    """In a process of its own, since examples load plug-ins and start workers."""
    programs = [Path(sys.executable).parent, ROOT / "python/stoker/bin", os.environ["PATH"]]
    paths = {"PYTHONPATH": str(ROOT / "python"), "PATH": os.pathsep.join(map(str, programs))}
    # Or the page would see the entries of the user's other processes.
    variables.setdefault("STOKER_JPEG_INDEX_GROUP", str(folder))
    done = subprocess.run(
        [sys.executable, __file__, page, *options],
        cwd=folder,
        env={**os.environ, **paths, **variables},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def run_python(block, names):
    path = Path(f"line_{block.line}.py").resolve()  # Conditionals read their source.
    path.write_text(block.code)
    exec(compile(block.code, path, "exec"), names)


def run_session(block, names):
    session = doctest.DocTestParser().get_doctest(block.code, names, "session", None, block.line)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    assert not runner.run(session, clear_globs=False).failed
    names.update(session.globs)


def run_shell(block, _):
    subprocess.run(["bash", "-euo", "pipefail", "-c", block.code], check=True)


def check_c(block, _):
    if not any(block.code in path.read_text() for path in ROOT.glob("examples/**/*.c")):
        flags = ["-fsyntax-only", "-Wall", "-Werror", *sysconfig.get_compile_flags()]
        subprocess.run(["cc", *flags, "-xc", "-"], input=block.code, text=True, check=True)


RUNNERS = {
    "python": run_python,
    "pycon": run_session,
    "sh": run_shell,
    "c": check_c,
    "json": lambda block, _: json.loads(block.code),
    "text": lambda *_: None,
}


def main(page, option=None):
    names = {"__name__": "__main__"}
    for block in blocks_of(Path(page)):
        if block.excuse or block.is_chore or (block.needs_frameworks and option != "--frameworks"):
            continue
        print(f"{page}:{block.line}", flush=True)
        if block.file:
            Path(block.file).write_text(block.code)
        else:
            RUNNERS[block.language](block, names)
    assert simulator.report().hazards == 0


if __name__ == "__main__":
    main(*sys.argv[1:])
