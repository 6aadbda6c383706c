"""What the library exports, and what its headers declare. The compiler gives the numbers."""

import re
import subprocess
from pathlib import Path

import stoker

INCLUDE = Path(__file__).parents[2] / "include"
HEADERS = sorted(INCLUDE.glob("stoker/*.h"))
LIBRARY = max(Path(stoker.sysconfig.get_lib_dir()).glob("libstoker.so.*"))

# A body in braces, with at most one more inside it.
BODY = r"\{((?:[^{}]|\{[^{}]*\})*)\}"


def _output(*command, text=None):
    return subprocess.check_output(list(map(str, command)), input=text, text=True)


def symbols():
    (soname,) = re.findall(r"SONAME +(\S+)", _output("objdump", "-p", LIBRARY))
    rows = _output("nm", "--dynamic", "--defined-only", LIBRARY).splitlines()
    return {soname: {name: [] for name in sorted(row.split()[-1] for row in rows)}}


def _code_and_macros(header):
    """The declarations that a C compiler sees, with no macro expanded."""
    text = re.sub(r"/\*.*?\*/|\\\n", " ", header.read_text(), flags=re.DOTALL)
    macros = re.findall(r"^#define (\w+)(\(.*?\))? *(.*)", text, re.MULTILINE)
    left_out = r"^#ifdef (?:__cplusplus|__CUDACC__|STK_IMAGE_FILE)$.*?^#(?:endif|else)"
    text = re.sub(left_out, "", text, flags=re.MULTILINE | re.DOTALL)
    return " ".join(re.sub(r"^#.*", "", text, flags=re.MULTILINE).split()), macros


def _macros(definitions):
    """Of those that take arguments or make code, only the name and the number of arguments."""
    found = {}
    for name, parameters, value in sorted(definitions):
        if not name.endswith(("_", "_H")):
            arguments = [re.sub(r"\w+", "_", parameters)] if parameters else []
            is_constant = re.fullmatch(r'[-~()\d]+|\(~UINT64_C.*|".*"', value.strip())
            found[f"#define {name}"] = arguments or ([value.strip()] if is_constant else [])
    return found


def _without_parameter_names(declaration):
    return re.sub(r"(?:(?<=\w) |(?<=\*))\w+(?=,|\)(?!\())", "", declaration)


def _functions(code):
    outside = re.sub(BODY, ";", re.sub(r" STK_PRINTF\(.*?\)|(STK_API )?extern [^;]*;", "", code))
    found = re.findall(r"\b(STK_API|static inline|typedef) ([\w *]+?)(\w+)(\([^;]*\)) ?;", outside)
    return {
        name: [
            f"{result}{_without_parameter_names(parameters)}",
            kind.replace("STK_API", "exported"),
        ]
        for kind, result, name, parameters in sorted(found, key=lambda x: x[2])
    }


def _variables(code):
    found = re.findall(r"STK_API extern ([\w ]+) (\w+)(\[\])?;", code)
    return {name: [kind + extent, "exported"] for kind, name, extent in sorted(found)}


def _aliases(code):
    found = re.findall(r"typedef ([\w ]+) (\w+);", code)
    return {name: [meaning, "typedef"] for meaning, name in sorted(found)}


def _fields(body):
    """The name and the type of each."""
    for declaration in filter(None, map(str.strip, re.sub(r"union \{|\}", "", body).split(";"))):
        if callback := re.search(r"\(\*(\w+)\)", declaration):
            yield callback[1], _without_parameter_names(declaration.replace(callback[0], "(*)"))
            continue
        base, names = re.fullmatch(r"([\w ]+?) ((?:\*|\w+(?:\[|,|$)).*)", declaration).groups()
        for declarator in names.split(", "):
            stars, name, extent = re.fullmatch(r"(.*?)(\w+)(\[.*\])?", declarator).groups("")
            yield name, f"{base} {stars}".strip() + extent


def _structs(code):
    """Numbers stand as expressions between @ signs, here and below."""
    for name, body in re.findall(rf"typedef struct (\w+) {BODY}", code):
        fields = dict(_fields(body))
        growth = "may grow" if next(iter(fields)) == "size" else "never changes"
        keys = {x: [kind, f"offset @offsetof({name}, {x})@"] for x, kind in fields.items()}
        yield f"struct {name}", {"(whole)": [f"bytes @sizeof({name})@", growth], **keys}


def _enumerators(body):
    return {name: [f"@{name}@"] for name in re.findall(r"(?:^|,) ?(\w+)", body)}


def _numbers(expressions, compiler):
    """From the assembly, so that a compiler for another processor will do."""
    source = "".join(f"#include <stoker/{header.name}>\n" for header in HEADERS)
    marks = "".join(f'__asm__(".ascii \\"=>%0\\"" : : "i"((long)({x})));\n' for x in expressions)
    flags = ["-std=c11", f"-I{INCLUDE}", "-S", "-o", "-", "-x", "c", "-"]
    assembly = _output(compiler, *flags, text=f"{source}void marks(void) {{\n{marks}}}\n")
    return dict(zip(expressions, re.findall(r"=>[$#]?(-?\d+)", assembly), strict=True))


def headers(compiler="cc"):
    surface = {}
    for header in HEADERS:
        code, macros = _code_and_macros(header)
        own = surface[f"<stoker/{header.name}>"] = _macros(macros)
        for name, body in re.findall(rf"enum (\w*) ?{BODY}", code):
            (surface.setdefault(f"enum {name}", {}) if name else own).update(_enumerators(body))
        own |= _aliases(code) | _variables(code) | _functions(code)
        surface.update(_structs(code))

    lists = [facts for keys in surface.values() for facts in keys.values()]
    numbers = _numbers([x for facts in lists for x in re.findall("@(.*?)@", str(facts))], compiler)
    for facts in lists:
        facts[:] = [re.sub("@(.*?)@", lambda match: numbers[match[1]], fact) for fact in facts]
    return surface
