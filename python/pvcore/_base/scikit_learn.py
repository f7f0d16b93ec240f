"""scikit-learn's base classes, without importing it: that takes longer than most programs run.

Estimators inherit from the stand-ins here. As soon as anything imports scikit-learn, the real
classes become the stand-ins' bases, so whoever can name `BaseEstimator` finds it among an
estimator's ancestors. Asking an estimator for one of scikit-learn's methods imports it too.
"""

import re
import sys
import threading
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import MethodType, ModuleType
from typing import TYPE_CHECKING, Any

from .imports import imported

_MODULE = "sklearn.base"
_ITS_OTHER_METHODS = re.compile(
    r"get_metadata_routing|set_\w+_request|set_output|get_feature_names_out|_repr_\w+|__sklearn_\w+"
)

_lock = threading.RLock()
#: The classes that lack their real bases, parents first, with the keywords of their definitions.
_waiting: dict[Any, dict[str, Any]] = {}


def _deferred(name: str) -> Callable[..., Any]:
    def method(self: Any, *arguments: Any, **keywords: Any) -> Any:
        _inherit()
        return getattr(super(BaseEstimator, self), name)(*arguments, **keywords)

    return method


class _Waiting:
    """The stand-ins' base until scikit-learn is imported."""

    # Subclasses reach these through `super()`, which does not ask `__getattr__`.
    get_params = _deferred("get_params")
    set_params = _deferred("set_params")
    __sklearn_tags__ = _deferred("__sklearn_tags__")
    __repr__ = _deferred("__repr__")

    def __init_subclass__(cls, **keywords: Any) -> None:
        with _lock:
            if _Waiting not in cls.__mro__:  # Another thread has just imported scikit-learn.
                return _init_subclass(cls, keywords)
            _waiting[cls] = keywords.copy()
            keywords.pop("auto_wrap_output_keys", None)
            return super().__init_subclass__(**keywords)

    def __getattr__(self, name: str) -> Any:
        if _ITS_OTHER_METHODS.fullmatch(name):
            _inherit()
        return object.__getattribute__(self, name)


if TYPE_CHECKING:
    from sklearn.base import BaseEstimator as BaseEstimator
    from sklearn.base import TransformerMixin

    class NamedTransformerMixin(TransformerMixin): ...  # type: ignore[misc]

else:

    class BaseEstimator(_Waiting):
        """Stands in for its namesake."""

    class NamedTransformerMixin(_Waiting):
        """Stands in for `ClassNamePrefixFeaturesOutMixin` and `TransformerMixin`."""


def _inherit() -> None:
    """Import scikit-learn, and give the estimators their real bases."""
    _inherit_from(imported(_MODULE))


def _inherit_from(base: ModuleType) -> None:
    with _lock:
        if not _waiting:
            return
        BaseEstimator.__bases__ = (base.BaseEstimator,)
        NamedTransformerMixin.__bases__ = (
            base.ClassNamePrefixFeaturesOutMixin,
            base.TransformerMixin,
        )
        for cls, keywords in _waiting.items():
            _init_subclass(cls, keywords)
        _waiting.clear()


def _init_subclass(cls: Any, keywords: dict[str, Any]) -> None:
    """What the real bases do for a new class: they add `set_fit_request` and the like."""
    stand_in: Any = next(c for c in cls.__mro__ if c in (NamedTransformerMixin, BaseEstimator))
    super(stand_in, cls).__init_subclass__(**keywords)


class _ImportWatcher:
    """An import hook that finds nothing itself, and acts once `sklearn.base` has been run."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != _MODULE:
            return None
        finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(
            filter(None, (finder.find_spec(name, path, target) for finder in finders)), None
        )
        if spec is None:
            return None
        loader: Any = spec.loader
        run = loader.exec_module

        def run_then_inherit(module: ModuleType) -> None:
            run(module)
            if module.__name__ == _MODULE:  # One loader may serve many modules.
                _inherit_from(module)

        loader.exec_module = run_then_inherit
        return spec


# In this order, an import that another thread has begun cannot slip between the two.
sys.meta_path.insert(0, _ImportWatcher())
if sys.modules.get("sklearn"):
    _inherit()


def named(name: str) -> Any:
    """Its class or function, such as "pipeline.Pipeline", imported now."""
    module, _, member = name.rpartition(".")
    return getattr(imported(f"sklearn.{module}"), member)


def is_instance(value: Any, name: str) -> bool:
    """Of a class such as "pipeline.Pipeline", which has no instances until it is imported."""
    module, _, cls = name.rpartition(".")
    return isinstance(value, getattr(sys.modules.get(f"sklearn.{module}"), cls, ()))


def not_fitted(message: str) -> Exception:
    error: Exception = named("exceptions.NotFittedError")(message)
    return error


class available_if:
    """A method that only those objects have for which `condition` holds, as in scikit-learn."""

    def __init__(self, condition: Callable[[Any], bool], otherwise: str) -> None:
        self._condition, self._otherwise = condition, otherwise

    def __call__(self, method: Callable[..., Any]) -> "available_if":
        self._method, self.__doc__ = method, method.__doc__
        return self

    def __get__(self, instance: Any, owner: type | None = None) -> Callable[..., Any]:
        if instance is None:
            return self._method
        if not self._condition(instance):
            raise AttributeError(f"This {type(instance).__name__} {self._otherwise}")
        return MethodType(self._method, instance)
