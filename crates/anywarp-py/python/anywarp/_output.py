"""Shows what kernels print, and warnings about them."""

import sys

from ._errors import KernelWarning


def deliver(text: bytes, messages: list[str]) -> None:
    if text and sys.stdout is not None:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        shown = text.decode(errors="backslashreplace").encode(encoding, "backslashreplace")
        sys.stdout.write(shown.decode(encoding))
        sys.stdout.flush()
    warn(messages)


def warn(messages: list[str]) -> None:
    """Blames the first caller outside this package."""
    if not messages:
        return
    import warnings

    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, KernelWarning, stacklevel=level)
