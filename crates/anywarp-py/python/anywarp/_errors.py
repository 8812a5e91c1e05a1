"""anywarp's own exceptions. Bad arguments raise `TypeError` or `ValueError` instead."""


class Error(RuntimeError):
    """A device, the compiler or a kernel failed."""


class CompileError(Error):
    """The source is invalid, or uses something that its target lacks."""


class KernelFault(Error):
    """A failed `assert`, trap, invalid `free`, stack overflow or deadlock stopped the launch."""

    block: tuple[int, int, int]
    thread: tuple[int, int, int]
    location: str | None
    """As `file:line:column`."""


class CheckError(Error):
    """A checked launch had findings. The message is the whole report."""

    findings: list[str]
    """Each one's lines of the report."""


class Cancelled(Error):
    """The launch ran past its time limit, or `Device.cancel` stopped it."""


class KernelWarning(UserWarning):
    """A warning from the compiler, or about a launch that succeeded."""
