"""Puts the licences of third-party code into a wheel, and checks that it may be shipped."""

import argparse
import json
import re
import shutil
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FOLDER = "licenses/third-party"  # in the .dist-info folder, with a folder for each package
INDEX = "index.json"

# Licences that ask for a notice and no more, by their SPDX names. All others are refused.
PERMISSIVE = {
    "0BSD",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "HPND",
    "IJG",
    "ISC",
    "MIT",
    "Zlib",
    "libpng-2.0",
    "libtiff",
    "zlib-acknowledgement",
}

INLINED = {"xxhash"}  # Its header is compiled in, and so leaves no file in the wheel.

# The IJG licence asks for these very words.
ACKNOWLEDGEMENT = "This software is based in part on the work of the Independent JPEG Group.\n"


def original_name(library: str) -> str:
    """auditwheel calls libpng16.so.16 something like libpng16-0123abcd.so.16."""
    return re.sub(r"-[0-9a-f]{8}(?=\.so)", "", library)


def add(unpacked: Path, environment: Path) -> None:
    """Copies the notices of the packages in a conda environment that the wheel has code from."""
    (dist_info,) = unpacked.glob("*.dist-info")
    bundled = sorted(path.name for path in unpacked.glob("*.libs/*"))
    index = {}
    for record in sorted(environment.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        name = package["name"]
        libraries = [x for x in bundled if f"lib/{original_name(x)}" in package["files"]]
        if libraries or name in INLINED:
            texts = Path(package["extracted_package_dir"], "info/licenses")
            if texts.is_dir():
                shutil.copytree(texts, dist_info / FOLDER / name)
            index[name] = {key: package[key] for key in ("version", "license")}
            index[name]["libraries"] = libraries
    (dist_info / FOLDER / INDEX).write_text(json.dumps(index, indent=2) + "\n")
    (dist_info / FOLDER / "NOTICE").write_text(ACKNOWLEDGEMENT)


def is_permissive(expression: str) -> bool:
    """Even a choice between licences is refused if one of them is, until someone has made it."""
    return set(re.split(r" AND | OR ", re.sub(r"[()]", "", expression))) <= PERMISSIVE


def faults(path: Path) -> Iterator[str]:
    with zipfile.ZipFile(path) as wheel:
        files = [file.filename for file in wheel.infolist() if file.file_size]
        listed = [file for file in files if file.endswith(f".dist-info/{FOLDER}/{INDEX}")]
        index: dict[str, Any] = json.loads(wheel.read(listed[0])) if listed else {}
    bundled = {file.rpartition("/")[2] for file in files if ".libs/" in file}
    covered = {library for package in index.values() for library in package["libraries"]}
    for name in sorted((bundled - covered) | (INLINED - set(index))):
        yield f"{name} has no licence notice"
    for name, package in index.items():
        if not any(f".dist-info/{FOLDER}/{name}/" in file for file in files):
            yield f"{name} has no licence notice"
        if not is_permissive(package["license"]):
            yield f"{name} is under {package['license']}, which is not known to be permissive"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    adding = commands.add_parser("add")
    adding.add_argument("unpacked", type=Path, help="the wheel's files")
    adding.add_argument("environment", type=Path, help="where its libraries came from")
    commands.add_parser("check").add_argument("wheel", type=Path)
    options = parser.parse_args()

    if options.command == "add":
        add(options.unpacked, options.environment)
    elif found := list(faults(options.wheel)):
        sys.exit("\n  ".join([f"{options.wheel.name} must not be shipped:", *found]))


if __name__ == "__main__":
    main()
