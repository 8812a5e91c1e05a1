"""Noticing a fork. A child has its parent's native handles but none of their threads, so each
object remembers the `current` under which it made its own, and makes another when that changes."""

import _thread
import os

from . import _native

current = object()
renewing = _thread.RLock()


def environment() -> tuple[tuple[str, str], ...]:
    """The variables that a device or compiler reads when it is made."""
    return tuple((name, os.environ[name]) for name in os.environ if name.startswith("ANYWARP_"))


def _after_fork() -> None:
    global current, renewing
    current, renewing = object(), _thread.RLock()
    _native.after_fork()


os.register_at_fork(after_in_child=_after_fork)
