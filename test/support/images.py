"""Reads the device images out of a linked program, as the SYCL runtime finds them."""

import struct
from dataclasses import dataclass
from pathlib import Path

SHT_RELA, SHT_NOBITS, SHF_ALLOC, R_X86_64_RELATIVE = 4, 8, 2, 8
IMAGE = struct.Struct("<HBB4x11Q")


@dataclass(frozen=True)
class Image:
    target: str
    compile_options: str
    link_options: str
    compressed: bool
    entries: tuple[str, ...]
    properties: tuple[tuple[str, tuple[tuple[str, int | bytes], ...]], ...]
    code: bytes


class Memory:
    """The program's sections at their addresses, with its relative relocations applied."""

    def __init__(self, path: Path) -> None:
        file = path.read_bytes()
        table, count, names_index = struct.unpack_from("<Q12xHH", file, 0x28)
        headers = [struct.unpack_from("<IIQQQQ", file, table + 64 * n) for n in range(count)]
        loaded = [header for header in headers if header[2] & SHF_ALLOC and header[1] != SHT_NOBITS]
        self.bytes = bytearray(max(address + size for *_, address, _, size in loaded))
        self.sections = {}
        for name, _, _, address, offset, size in loaded:
            self.bytes[address : address + size] = file[offset : offset + size]
            start = headers[names_index][4] + name
            self.sections[file[start : file.index(0, start)].decode()] = (address, size)
        for _, kind, _, _, offset, size in loaded:
            if kind == SHT_RELA:
                for place, info, addend in struct.iter_unpack("<QQq", file[offset : offset + size]):
                    if info == R_X86_64_RELATIVE:
                        struct.pack_into("<q", self.bytes, place, addend)

    def text(self, address: int) -> str:
        return self.bytes[address : self.bytes.index(0, address)].decode()

    def records(self, layout: str, begin: int, end: int) -> list[tuple[int, ...]]:
        return list(struct.iter_unpack(layout, self.bytes[begin:end]))

    def entries(self, begin: int, end: int) -> tuple[str, ...]:
        # The new offload driver's entries are longer, and have a version in their second word.
        is_long = begin != end and self.records("<QQ", begin, begin + 16)[0][1] & 0xFFFF == 1
        is_long = is_long and self.records("<Q", begin + 16, begin + 24) == [(0,)]
        is_long = is_long and self.records("<Q", begin + 24, begin + 32) != [(0,)]
        layout = "<24xQ24x" if is_long else "<8xQ16x"
        return tuple(self.text(name) for (name,) in self.records(layout, begin, end))

    def properties(self, begin: int, end: int) -> tuple[tuple[str, int | bytes], ...]:
        return tuple(
            (self.text(name), size if kind == 1 else bytes(self.bytes[data : data + size]))
            for name, data, kind, size in self.records("<QQI4xQ", begin, end)
        )

    def image(self, address: int) -> Image:
        _, _, form, target, compile_options, link_options, *ranges = IMAGE.unpack_from(
            self.bytes, address
        )
        return Image(
            self.text(target),
            self.text(compile_options),
            self.text(link_options),
            form == 4,
            self.entries(*ranges[4:6]),
            tuple(
                (self.text(name), self.properties(begin, end))
                for name, begin, end in self.records("<QQQ", *ranges[6:8])
            ),
            bytes(self.bytes[ranges[2] : ranges[3]]),
        )


def images_in(program: Path) -> list[Image]:
    memory = Memory(program)
    start, size = memory.sections.get(".tgtimg", (0, 0))
    code_addresses = [address for address, _ in memory.records("<QQ", start, start + size)]
    wanted = set(code_addresses)
    found = {}
    for name in (".rodata", ".data.rel.ro"):
        start, size = memory.sections.get(name, (0, 0))
        place = memory.bytes.find(b"\x02\x00\x04", start, start + size)
        while place >= 0:
            (code,) = struct.unpack_from("<Q", memory.bytes, place + 48)
            if place % 8 == 0 and code in wanted:
                found[code] = memory.image(place)
            place = memory.bytes.find(b"\x02\x00\x04", place + 1, start + size)
    return [found[address] for address in code_addresses]
