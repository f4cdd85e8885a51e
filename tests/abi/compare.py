"""Fails unless a plugin or a program built with the old headers still fits the new ones.

usage: compare.py OLD_INCLUDE_FOLDER NEW_INCLUDE_FOLDER

A named enum, or a struct with a struct_size, may grow at its end. Nothing else may change.
"""

import re
import subprocess
import sys

HEADERS = ["backend", "reader", "cluster", "skyweft"]


def types_in(folder):
    """The members of each struct and enum that a plugin or a caller sees."""
    includes = "".join(f'#include "skyweft/{name}.h"\n' for name in HEADERS)
    source = subprocess.check_output(["cc", "-E", "-I", folder, "-"], input=includes, text=True)
    source = re.sub(r"(?m)^#.*", "", source)
    for plain, alias in re.findall(r"typedef (\w+) (skw_real|skw_fixed);", source):
        source = re.sub(rf"\b{alias}\b", plain, source)
    types = {}
    for kind, name, body in re.findall(r"\b(struct|enum) (\w*) ?\{([^{}]*)\}", source):
        members = [
            "".join(member.split()) for member in body.split(";" if kind == "struct" else ",")
        ]
        name = name or members[0].split("=")[0]
        if name.lower().startswith("skw_"):
            types[f"{kind} {name}"] = [member for member in members if member]
    return types


def fits(name, old, new):
    may_grow = name.startswith("enum") or "size_tstruct_size" in old
    return old == (new[: len(old)] if may_grow else new)


old_types, new_types = types_in(sys.argv[1]), types_in(sys.argv[2])
assert {"struct skw_backend", "struct skw_format"} <= old_types.keys()
broken = [name for name, old in old_types.items() if not fits(name, old, new_types.get(name, []))]
if broken:
    sys.exit(f"These have changed in a way that breaks old plugins: {', '.join(broken)}")
