"""Serves the launches of the stand-in HIP driver.

usage: python -m amd_interpreter SOCKET

It prints a line once it listens, and ends when its standard input does. The stand-in starts
`connect.py` as its executor. One server for all the tests loads tinygrad and prepares each
instruction only once.
"""

import json
import mmap
import os
import socket
import socketserver
import sys
import threading
from collections.abc import Iterable, Iterator

from .code_object import CodeObject
from .dispatch import Launch, Module
from .memory import Allocation
from .values import EmulationError


def answer(requests: Iterable[str], device_memory: memoryview) -> Iterator[str]:
    """Run each launch, as crates/anywarp-runtime/standin describes them."""
    modules: dict[int, Module] = {}
    for request in map(json.loads, requests):
        base = request["memory_base"]
        allocations = [
            Allocation(address, device_memory[address - base : address - base + size])
            for address, size in request["allocations"]
        ]
        shape = (request[key] for key in ("grid", "block", "shared_bytes", "stack_bytes"))
        grid, block, shared_bytes, stack_bytes = shape
        arguments = bytes.fromhex(request["arguments"])
        try:
            if request["module"] not in modules:
                address, size = request["image"]
                code = CodeObject(bytes(device_memory[address - base : address - base + size]))
                modules[request["module"]] = Module(code, request["load_address"])
            launch = Launch(request["kernel"], grid, block, shared_bytes, stack_bytes, arguments)
            modules[request["module"]].launch(launch, allocations)
        except EmulationError as error:
            yield str(error)
        else:
            yield "ok"


class Session(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        _, (incoming, outgoing, memory), _, _ = socket.recv_fds(self.request, 1, 3)
        device_memory = memoryview(mmap.mmap(memory, 0))
        os.close(memory)
        with open(incoming, encoding="utf-8") as requests, open(outgoing, "w") as answers:
            for line in answer(requests, device_memory):
                print(line, file=answers, flush=True)


def main() -> None:
    server = socketserver.ThreadingUnixStreamServer(sys.argv[1], Session)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print("ready", flush=True)
    sys.stdin.read()


main()
