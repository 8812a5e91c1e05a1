"""Prints what AMD's comgr reads in a code object, as JSON.

usage: comgr.py LIBRARY CODE_OBJECT
"""

import ctypes
import json
import sys
from ctypes import byref, c_size_t, c_uint64
from pathlib import Path

# From amd_comgr.h, where each handle is a struct of one 64-bit integer.
EXECUTABLE = 8
METADATA_STRING, METADATA_MAP = 1, 2
SYMBOL_NAME_LENGTH, SYMBOL_NAME, SYMBOL_TYPE, SYMBOL_IS_UNDEFINED = 0, 1, 2, 4
SYMBOL_TYPES = {1: "object", 2: "function"}

COMGR = ctypes.CDLL(sys.argv[1])


def call(name: str, *arguments: object) -> None:
    if status := getattr(COMGR, f"amd_comgr_{name}")(*arguments):
        sys.exit(f"amd_comgr_{name} failed with status {status}")


def get(name: str, *arguments: object) -> c_uint64:
    """Call a function whose last argument receives a handle or a number."""
    result = c_uint64()
    call(name, *arguments, byref(result))
    return result


def text(name: str, handle: c_uint64) -> str:
    size = c_size_t()
    call(name, handle, byref(size), None)
    buffer = ctypes.create_string_buffer(size.value)
    call(name, handle, byref(size), buffer)
    return buffer.value.decode()


def metadata(node: c_uint64) -> object:
    kind = get("get_metadata_kind", node).value
    if kind == METADATA_STRING:
        return text("get_metadata_string", node)
    if kind == METADATA_MAP:
        entries = {}

        def add(key: int, value: int, _: int) -> int:
            entries[metadata(c_uint64(key))] = metadata(c_uint64(value))
            return 0

        callback = ctypes.CFUNCTYPE(ctypes.c_int, c_uint64, c_uint64, c_uint64)(add)
        call("iterate_map_metadata", node, callback, None)
        return entries
    indices = map(c_size_t, range(get("get_metadata_list_size", node).value))
    return [metadata(get("index_list_metadata", node, index)) for index in indices]


def symbols(data: c_uint64) -> dict[str, str]:
    found = {}

    def describe(handle: int, _: int) -> int:
        symbol = c_uint64(handle)
        length = get("symbol_get_info", symbol, SYMBOL_NAME_LENGTH).value
        name = ctypes.create_string_buffer(length + 1)
        call("symbol_get_info", symbol, SYMBOL_NAME, name)
        kind = SYMBOL_TYPES.get(get("symbol_get_info", symbol, SYMBOL_TYPE).value, "other")
        is_undefined = get("symbol_get_info", symbol, SYMBOL_IS_UNDEFINED).value
        found[name.value.decode()] = "undefined" if is_undefined else kind
        return 0

    call(
        "iterate_symbols", data, ctypes.CFUNCTYPE(ctypes.c_int, c_uint64, c_uint64)(describe), None
    )
    return found


def main() -> None:
    contents = Path(sys.argv[2]).read_bytes()
    data = get("create_data", EXECUTABLE)
    call("set_data", data, c_size_t(len(contents)), contents)
    report = {"target": text("get_data_isa_name", data), "symbols": symbols(data)}
    print(json.dumps(report | {"metadata": metadata(get("get_data_metadata", data))}))


main()
