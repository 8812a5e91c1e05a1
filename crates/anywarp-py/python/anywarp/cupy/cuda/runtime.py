"""The calls of `cupy.cuda.runtime` that surround a launch."""

from typing import TYPE_CHECKING

from .._refusal import refusal as _refusal


def deviceSynchronize() -> None:
    """Every launch has ended already."""


def getDevice() -> int:
    return 0


def getDeviceCount() -> int:
    return 1


if not TYPE_CHECKING:
    __getattr__ = _refusal("cupy.cuda.runtime")
