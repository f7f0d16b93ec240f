"""What all estimators share: a core model, the checks against it, and pickling."""

import sys
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.arrays import Floats
from .._base.runtime import MEMORY_MB, running
from .._base.scikit_learn import BaseEstimator, not_fitted
from .._data.checks import as_samples
from . import notes


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A subclass fits a `_core.Model` and passes it to `_install`."""

    #: The fitted attributes that are not read from the core model. Files and pickles keep them.
    #: A subclass lists only those that it adds.
    _fitted: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        declared = (vars(base).get("_fitted", ()) for base in reversed(cls.__mro__))
        cls._fitted = tuple(dict.fromkeys(name for names in declared for name in names))
        if cls.__module__.startswith("pvcore.") and cls.__name__ in sys.modules["pvcore"].__all__:
            # Pickles name the public path, so that they outlive a change of the private one.
            cls.__module__ = "pvcore"
            notes.CLASSES[cls.__name__] = cls

    def _install(self, model: _core.Model, fitted: Mapping[str, Any]) -> None:
        """Replace all fitted state. Called last, so that a failed fit changes nothing."""
        notes.attach(model, None)
        for name in self._fitted:
            self.__dict__.pop(name, None)
        kept = {name: fitted[name] for name in self._fitted if name in fitted}
        self.__dict__.update(kept, _core_model=model)

    @property
    def _model(self) -> _core.Model:
        model: _core.Model | None = self.__dict__.get("_core_model")
        if model is None:
            raise not_fitted(f"This {type(self).__name__} is not fitted yet: call fit first")
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return "_core_model" in vars(self)

    @property
    def n_features_in_(self) -> int:
        """The number of features that it takes."""
        return self._model.n_features

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """After a fit on named columns: those that later frames must have, in that order."""
        if not self._model.columns:
            raise AttributeError("feature_names_in_ exists only after a fit on named columns")
        return np.array(self._model.columns, dtype=object)

    def _columns_for(self, X: Any) -> list[str] | None:
        """The fitted column names, if X has any to compare with them."""
        return None if getattr(X, "columns", None) is None else self._model.columns

    def _samples(self, X: Any, name: str = "X") -> Floats:
        return as_samples(X, name, self._model.n_features, self._columns_for(X))

    def _running(self, *, uses_blas: bool = True) -> running:
        state = vars(self)
        return running(
            state.get("n_threads"), state.get("memory_mb", MEMORY_MB), uses_blas=uses_blas
        )

    def _export(self) -> _core.Model:
        """A copy of the core model, with a note from which `from_core` restores self."""
        model = self._model.copy()
        fitted = {name: value for name, value in vars(self).items() if name in self._fitted}
        notes.attach(model, notes.describe(self) | {"fitted": fitted})
        return model

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in self._fitted}
        if self.__sklearn_is_fitted__():
            state["_core_model"] = self._export().to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Parameters that are newer than the pickle get their defaults.
        self.__dict__.update(vars(notes.construct(notes.describe(self))), **state)
        if "_core_model" in state:
            with running():
                model = _core.from_bytes(state["_core_model"])
            assert isinstance(model, _core.Model)
            if not (saved := notes.attached(model)):
                raise ValueError("The pickle is from a later release: upgrade pvcore")
            self._install(model, saved["fitted"])


def core_of(estimator: Estimator) -> _core.Model:
    """The fitted estimator's own core model. Copy it before changing it."""
    return estimator._model


def exported(estimator: Estimator) -> _core.Model:
    """A copy of the core model that `from_core` turns back into the estimator."""
    return estimator._export()


def samples_for(estimator: Estimator, X: Any, name: str = "X") -> Floats:
    """Samples, checked against the width and the column names of the fit, and against its kind."""
    return estimator._samples(X, name)


def samples_to_decide(estimator: Estimator, X: Any, name: str = "X") -> Floats:
    """The same for a decision, in which the core judges their kind."""
    return Estimator._samples(estimator, X, name)
