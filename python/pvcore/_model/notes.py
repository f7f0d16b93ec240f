"""Parameters and fitted attributes as JSON. Reading it builds only data, and our own estimators."""

import base64
import json
import sys
from collections.abc import Mapping
from inspect import signature
from typing import Any

import numpy as np

from .. import _core
from .._base.scikit_learn import is_instance, named

#: Of the JSON in a model file's section for Python. Attributes may be added without raising it.
VERSION = 1

#: The public estimators that have been imported, by name.
CLASSES: dict[str, Any] = {}


def class_named(name: Any) -> Any:
    """One of the public estimators, which alone a file can ask for; or None."""
    package = sys.modules["pvcore"]
    if name in package.__all__:
        getattr(package, name)  # Imports it.
    return CLASSES.get(name)


def _parameter_names(cls: type) -> list[str]:
    return sorted(signature(cls).parameters)


def describe(estimator: Any) -> dict[str, Any]:
    """The name and parameters of an estimator; a user's subclass counts as its ancestor."""
    cls: Any = next(base for base in type(estimator).__mro__ if base in CLASSES.values())
    names = _parameter_names(cls)
    params = {name: getattr(estimator, name) for name in names if hasattr(estimator, name)}
    return {"class": cls.__name__, "params": params}


def construct(description: Mapping[str, Any]) -> Any:
    """The unfitted estimator. Parameters that this version lacks are dropped."""
    cls, params = class_named(description["class"]), description["params"]
    return cls(**{name: params[name] for name in _parameter_names(cls) if name in params})


def attach(model: _core.Model, state: Mapping[str, Any] | None) -> None:
    """Set or clear what the model's file keeps for Python."""
    model.python_state = None if state is None else (VERSION, dumps(state).encode())


def attached(model: _core.Model) -> Any:
    """What `attach` set. Empty if there is none, or if it is laid out as in a later release."""
    version, text = model.python_state or (VERSION, b"{}")
    return loads(text.decode()) if version <= VERSION else {}


def dumps(value: Any) -> str:
    return json.dumps(_encode(value), allow_nan=False, separators=(",", ":"))


def loads(text: str) -> Any:
    return json.loads(text, object_hook=_decode)


def _encode(value: Any) -> Any:
    """What JSON lacks becomes an object with one key, which starts with $."""
    if isinstance(value, np.generic):
        value = float(value) if isinstance(value, np.floating) else value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return {"$float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_encode(item) for item in value]
    if isinstance(value, tuple):
        return {"$tuple": _encode(list(value))}
    if isinstance(value, slice):
        return {"$slice": _encode([value.start, value.stop, value.step])}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: _encode(item) for key, item in value.items()}
        return {"$dict": _encode([list(item) for item in value.items()])}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        array = value.astype(value.dtype.newbyteorder("<"))
        return {
            "$array": [array.dtype.str, array.shape, base64.b64encode(array.tobytes()).decode()]
        }
    if isinstance(value, tuple(CLASSES.values())):
        return {"$estimator": _encode(describe(value))}
    if is_instance(value, "pipeline.Pipeline"):
        return {"$pipeline": _encode(list(value.steps))}
    if is_instance(value, "base.BaseEstimator"):  # a search, or FrozenEstimator
        return _encode(getattr(value, "best_estimator_", getattr(value, "estimator", None)))
    if not isinstance(value, np.ndarray) and hasattr(value, "__array__"):  # such as a data frame
        return _encode(np.asarray(value, np.float64))
    if isinstance(value, np.random.RandomState):
        return None  # It has moved on since the fit, so it could not repeat it.
    if callable(value):
        return None  # A file holds no code, and a fitted model needs none.
    raise TypeError(f"A model file cannot hold {value!r}")


def _decode(fields: dict[str, Any]) -> Any:
    match fields:
        case {"$float": text}:
            return float(text)
        case {"$tuple": items}:
            return tuple(items)
        case {"$slice": bounds}:
            return slice(*bounds)
        case {"$dict": items}:
            return dict(items)
        case {"$array": [dtype, shape, data]}:
            return np.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()
        case {"$pipeline": steps}:
            return named("pipeline.Pipeline")(steps)
        case {"$estimator": description}:
            return construct(description) if class_named(description["class"]) else None
    return fields
