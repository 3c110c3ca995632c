#!/usr/bin/python3
# SPDX-License-Identifier: BSD-3-Clause
"""abi.py check|renew: holds the ABI against abi.xml, or stores today's there.

libabigail reads a stand-in for the library: the public headers' functions with empty bodies, linked
with the real version map. It has no private type, takes no time to build, and shows the constants
as well, which the real library's debug information does not.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

LIB = Path(__file__).resolve().parents[2] / "lib"
BASELINE = Path(__file__).resolve().with_name("abi.xml")
# It has no `size`: a call touches only the fields that its mask names.
GROWS_BY_MASK = "uroce_qp_attr"
INCLUDE = "#include <uroce/uroce.h>\n"


def output_of(*command: str | Path, cwd: Path, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True,
                          cwd=cwd).stdout


def build_stand_in(lib: Path, folder: Path) -> Path:
    """Variables named abi_* make every struct and constant reachable from a symbol.

    Each constant has an enum to itself: in a shared one, abidiff lets some changes of value pass.
    """
    def gcc(text: str, *options: str) -> str:
        return output_of("gcc", f"-I{lib}/include", "-xc", "-", *options, cwd=folder, text=text)

    gcc(INCLUDE, "-fsyntax-only", "-aux-info", "prototypes")
    functions = re.findall(r"/uroce/.* extern (.*);", (folder / "prototypes").read_text())
    code = gcc(INCLUDE, "-E", "-P", "-dD")
    structs = re.findall(r"\bstruct (uroce_\w+) \{", code)
    constants = {*re.findall(r"^\s*(UROCE_\w+)", code, re.MULTILINE),
                 *re.findall(r"^#define (UROCE_\w+) +\S", code, re.MULTILINE)}
    (folder / "map").write_text((lib / "uroce.map").read_text() + "TYPES { global: abi_*; };\n")
    gcc(INCLUDE + "".join(f"{function} {{}}\n" for function in functions)
        + "".join(f"struct {name} *abi_{name};\n" for name in structs)
        + "".join(f"enum {name}_ {{ _{name} = {name} }} abi_{name};\n"
                  for name in sorted(constants)),
        "-g", "-shared", "-fPIC", "-Wl,--version-script=map", "-o", "stand-in.so")
    return folder / "stand-in.so"


def describe(lib: Path, folder: Path) -> str:
    return output_of("abidw", "--no-corpus-path", "--no-comp-dir-path", "--no-show-locs",
                     "--no-elf-needed", "--no-parameter-names", "--type-id-style", "hash",
                     build_stand_in(lib, folder), cwd=folder)


def growing_structs(corpus: ElementTree.Element) -> dict[str, ElementTree.Element]:
    return {struct.attrib["name"]: struct for struct in corpus.iter("class-decl")
            if struct.find("data-member[1]/var-decl[@name='size']") is not None
            or struct.attrib["name"] == GROWS_BY_MASK}


def offset_of(field: ElementTree.Element) -> int:
    return int(field.attrib["layout-offset-in-bits"])


def without_growth(description: str, baseline: Path) -> str:
    """Drops the fields past the old end of each struct that may grow.

    A suppression for them would hide other changes to the same struct. A field in the padding that
    the old `size` covered stays, and is refused: an old program may have left anything there.
    """
    corpus = ElementTree.fromstring(description)
    old_structs = growing_structs(ElementTree.parse(baseline).getroot())
    for name, struct in growing_structs(corpus).items():
        old = old_structs.get(name, struct)
        old_bits = int(old.attrib["size-in-bits"])
        end = offset_of(old.findall("data-member")[-1]) + 1 if name == GROWS_BY_MASK else old_bits
        old_names = {variable.get("name") for variable in old.iter("var-decl")}
        for field in struct.findall("data-member"):
            if offset_of(field) >= end and field[0].get("name") not in old_names:
                struct.remove(field)
                struct.set("size-in-bits", str(old_bits))
    return ElementTree.tostring(corpus, encoding="unicode").replace('"', "'")


def breaks(lib: Path, folder: Path, baseline: Path = BASELINE) -> str:
    """abidiff's report of what would break a program built for the baseline; empty if nothing."""
    (folder / "new.xml").write_text(without_growth(describe(lib, folder), baseline))
    result = subprocess.run(["abidiff", "--no-default-suppression", "--no-added-syms", baseline,
                             folder / "new.xml"], capture_output=True, text=True, check=False)
    return f"{result.stdout}{result.stderr}[status {result.returncode}]" * bool(result.returncode)


def main(arguments: list[str]) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        if arguments == ["check"]:
            return breaks(LIB, Path(folder)) or None
        if arguments == ["renew"]:
            if report := breaks(LIB, Path(folder)):
                print(f"Warning: the new record accepts these breaks.\n{report}", file=sys.stderr)
            BASELINE.write_text(describe(LIB, Path(folder)))
            return None
    return __doc__


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
