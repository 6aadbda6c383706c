"""Starts the `stoker` program, which lies beside the library."""

import os
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    program = Path(__file__).resolve().parent / "bin" / "stoker"
    try:
        os.execv(program, ["stoker", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"stoker: cannot start {program}: {error.strerror}")


if __name__ == "__main__":
    main()
