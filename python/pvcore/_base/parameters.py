"""Types of parameters. Their ranges are checked by the core."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .. import _core

T = TypeVar("T")

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform

    @dataclass_transform(eq_default=False, field_specifiers=(field,))
    def with_parameters(cls: type[T]) -> type[T]: ...

else:

    def with_parameters(cls: type) -> type:
        """Gives an estimator an `__init__` that stores the parameters which its body declares."""
        dataclass(cls, eq=False, repr=False, match_args=False)
        # Dask and others take a dataclass for its fields alone, and would mistake two fits for one.
        del cls.__dataclass_fields__
        return cls


def number(value: Any, name: str) -> float:
    if not isinstance(value, Real) or math.isnan(value):
        raise ValueError(f"{name} must be a number, not {value!r}")
    return float(value)


def integer(value: Any, name: str, least: int = 1, most: int = 2**63 - 1) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        limits = f"of at least {least}" if most == 2**63 - 1 else f"from {least} to {most}"
        raise ValueError(f"{name} must be an integer {limits}, not {value!r}")
    return int(value)


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def optional(check: Callable[..., T], value: Any, name: str, **limits: int) -> T | None:
    return None if value is None else check(value, name, **limits)


def number_or_auto(value: Any, name: str) -> float | None:
    if value is None or (isinstance(value, str) and value == "auto"):
        return None
    if isinstance(value, str):
        raise ValueError(f"{name} must be 'auto' or a number, not {value!r}")
    return number(value, name)


def choice(value: Any, name: str, options: Mapping[Any, T]) -> T:
    if not isinstance(value, str | None) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return options[value]


def seed(random_state: Any) -> int:
    """From an integer, a `RandomState`, or None for NumPy's global one, as in scikit-learn."""
    if isinstance(random_state, Integral):
        random_state = np.random.RandomState(int(random_state))
    if random_state is None or random_state is np.random:
        random_state = np.random
    elif not isinstance(random_state, np.random.RandomState):
        raise ValueError(
            f"random_state must be an integer, a RandomState or None, not {random_state!r}"
        )
    return int(random_state.randint(2**31 - 1))


def own_seed(random_state: Any) -> int:
    """An integer is its own seed, so that it means the same in C and C++."""
    if isinstance(random_state, Integral):
        return integer(random_state, "random_state", least=0, most=2**32 - 1)
    return seed(random_state)


def base_kernel(kernel: Any, gamma: Any, degree: Any, coef0: Any) -> _core.Kernel:
    return _core.Kernel(
        choice(kernel, "kernel", _core.KernelType.__members__),
        number(gamma, "gamma"),
        integer(degree, "degree", most=2**31 - 1),
        number(coef0, "coef0"),
    )


def adjacent_columns(columns: Any, width: int) -> _core.Columns:
    with suppress(TypeError, ValueError):
        kept = range(width)[columns]
        if isinstance(kept, range) and kept and kept.step == 1 and (columns.stop or 0) <= width:
            return _core.Columns(kept.start, len(kept))
    raise ValueError(
        f"columns must be a slice of adjacent features out of {width}, not {columns!r}"
    )


def named_blocks(blocks: Any) -> dict[str, slice]:
    """Groups of columns by name. The one block of all columns has none."""
    if blocks is None:
        return {"": slice(None)}
    if isinstance(blocks, list | tuple) and blocks:
        return {f"block {place}": block for place, block in enumerate(blocks)}
    if not isinstance(blocks, Mapping) or not blocks:
        raise ValueError(f"blocks must be a list or dict of column slices, not {blocks!r}")
    return {str(name): block for name, block in blocks.items()}
