"""Refusing the rest of CuPy by name."""

from collections.abc import Callable
from typing import NoReturn


def refusal(module: str) -> Callable[[str], NoReturn]:
    """The `__getattr__` of the module that stands for this one of CuPy's."""

    def refuse(name: str) -> NoReturn:
        raise AttributeError(
            f"anywarp has no `{module}.{name}`: it gives only raw kernels and the calls around a "
            "launch. Compute with NumPy, and move arrays with `asarray` and `asnumpy`"
        )

    return refuse
