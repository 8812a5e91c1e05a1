"""CuPy's devices, streams and events. A launch has ended when it returns, so that NumPy can use its
arrays at once, and there is never anything to wait for."""

import time
from typing import TYPE_CHECKING, ClassVar, Self

from ..._pointer import MemoryPointer
from .._refusal import refusal as _refusal
from . import runtime

__all__ = [
    "Device",
    "Event",
    "MemoryPointer",
    "Stream",
    "get_current_stream",
    "get_elapsed_time",
    "runtime",
]


class Device:
    """The CPU, as device 0."""

    id = 0

    def __init__(self, device: "int | Device | None" = None) -> None:
        if device is not None and int(device) != 0:
            raise ValueError(f"there is no device {device}; the CPU is device 0")

    def synchronize(self) -> None:
        pass

    def use(self) -> Self:
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def __int__(self) -> int:
        return self.id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device)

    def __hash__(self) -> int:
        return self.id


class Event:
    done = True

    def __init__(
        self, block: bool = False, disable_timing: bool = False, interprocess: bool = False
    ) -> None:
        self._seconds: float | None = None

    def record(self, stream: "Stream | None" = None) -> None:
        self._seconds = time.perf_counter()

    def synchronize(self) -> None:
        pass


class Stream:
    null: ClassVar["Stream"]
    done = True
    ptr = 0

    def __init__(self, null: bool = False, non_blocking: bool = False, ptds: bool = False) -> None:
        pass

    def synchronize(self) -> None:
        pass

    def record(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        pass

    def use(self) -> Self:
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


Stream.null = Stream(null=True)


def get_current_stream(device_id: int = -1) -> Stream:
    return Stream.null


def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    """In milliseconds."""
    if start_event._seconds is None or end_event._seconds is None:
        raise ValueError("an event has not been recorded")
    return 1e3 * (end_event._seconds - start_event._seconds)


if not TYPE_CHECKING:
    __getattr__ = _refusal("cupy.cuda")
