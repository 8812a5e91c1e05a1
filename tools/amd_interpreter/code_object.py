"""Reads the kernels of an HSA code object."""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgpack

from .values import EmulationError

SHT_NOTE, SHT_DYNSYM = 7, 11
NT_AMDGPU_METADATA = 32


class Section(NamedTuple):
    kind: int
    offset: int
    size: int
    link: int


class CodeObject:
    def __init__(self, elf: bytes) -> None:
        (start,), (count,) = struct.unpack_from("<Q", elf, 40), struct.unpack_from("<H", elf, 60)
        headers = struct.iter_unpack("<4xI16xQQI20x", elf[start : start + 64 * count])
        self._elf, self._sections = elf, [Section(*header) for header in headers]
        self.symbols = dict(self._dynamic_symbols())
        metadata = self._metadata()
        self.processor: str = metadata["amdhsa.target"].split("--")[1].split(":")[0]
        self.kernels: dict[str, dict[str, Any]] = {
            kernel[".name"]: kernel for kernel in metadata["amdhsa.kernels"]
        }

    def _contents(self, section: Section) -> bytes:
        return self._elf[section.offset : section.offset + section.size]

    def _dynamic_symbols(self) -> Iterator[tuple[str, int]]:
        for section in (it for it in self._sections if it.kind == SHT_DYNSYM):
            strings = self._contents(self._sections[section.link])
            for start, offset in struct.iter_unpack("<I4xQ8x", self._contents(section)):
                yield strings[start : strings.index(0, start)].decode(), offset

    def _metadata(self) -> dict[str, Any]:
        for section in (it for it in self._sections if it.kind == SHT_NOTE):
            notes, position = self._contents(section), 0
            while position < len(notes):
                name_size, size, kind = struct.unpack_from("<III", notes, position)
                start = position + 12 + (name_size + 3) // 4 * 4
                if kind == NT_AMDGPU_METADATA:
                    return dict(msgpack.unpackb(notes[start : start + size]))
                position = start + (size + 3) // 4 * 4
        raise EmulationError("the code object has no metadata")
