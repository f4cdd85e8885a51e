"""Compiles the kernels with a given NVRTC, which needs neither a toolkit nor a host compiler.

usage: compile_kernels.py LIBNVRTC SOURCE OUTPUT ARCHITECTURE...

OUTPUT gets machine code for each architecture from the newest down, then the oldest one's PTX. Each
follows its length in 8 bytes, and is padded to a multiple of 8. A length of zero ends the list.
"""

import ctypes
import struct
import sys
from pathlib import Path

# NVRTC has no C library, and the kernels take only these from it.
HEADERS = {
    b"limits.h": b"#define INT_MAX 2147483647\n#define INT_MIN (-INT_MAX - 1)\n",
    b"math.h": b"#define INFINITY __int_as_float(0x7f800000)\n",
}


def strings(items: list[bytes]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(items))(*items)


def fetch(nvrtc: ctypes.CDLL, program: ctypes.c_void_p, part: str) -> bytes:
    size = ctypes.c_size_t()
    nvrtc[f"nvrtcGet{part}Size"](program, ctypes.byref(size))
    contents = ctypes.create_string_buffer(size.value)
    nvrtc[f"nvrtcGet{part}"](program, contents)
    return contents.raw


def compiled(nvrtc: ctypes.CDLL, source: Path, architecture: int) -> ctypes.c_void_p:
    program = ctypes.c_void_p()
    headers = len(HEADERS), strings(list(HEADERS.values())), strings(list(HEADERS))
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.read_bytes(), bytes(source), *headers)
    options = [b"-arch=sm_%d" % architecture, b"-I" + bytes(source.parent)]
    if nvrtc.nvrtcCompileProgram(program, len(options), strings(options)) != 0:
        sys.exit(f"{source}, sm_{architecture}:\n{fetch(nvrtc, program, 'ProgramLog').decode()}")
    return program


def main(library: str, source: str, output: str, *architectures: str) -> None:
    # NVRTC opens its other half by name, which finds it only if it is loaded already.
    for builtins in Path(library).parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))
    nvrtc = ctypes.CDLL(library)
    newest_first = sorted(map(int, architectures), reverse=True)
    programs = [compiled(nvrtc, Path(source), each) for each in newest_first]
    images = [fetch(nvrtc, program, "CUBIN") for program in programs]
    images += [fetch(nvrtc, programs[-1], "PTX"), b""]
    padded = (image + bytes(-len(image) % 8) for image in images)
    Path(output).write_bytes(b"".join(struct.pack("=Q", len(each)) + each for each in padded))


if __name__ == "__main__":
    main(*sys.argv[1:])
