"""Where this package keeps what a plug-in or a C program is built against."""

from pathlib import Path

__all__ = [
    "get_cmake_dir",
    "get_compile_flags",
    "get_include_dir",
    "get_lib_dir",
    "get_link_flags",
    "get_pkg_config_dir",
]

_PACKAGE = Path(__file__).resolve().parent


def get_include_dir() -> str:
    return str(_PACKAGE / "include")


def get_lib_dir() -> str:
    return str(_PACKAGE)


def get_cmake_dir() -> str:
    """For `cmake -DStoker_DIR=...`."""
    return str(_PACKAGE / "cmake" / "Stoker")


def get_pkg_config_dir() -> str:
    """For `PKG_CONFIG_PATH`."""
    return str(_PACKAGE / "pkgconfig")


def get_compile_flags() -> list[str]:
    return [f"-I{get_include_dir()}"]


def get_link_flags() -> list[str]:
    return [f"-L{get_lib_dir()}", "-lstoker"]
