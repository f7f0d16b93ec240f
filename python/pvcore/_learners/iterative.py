"""What the iterative learners share: a cap on pairs, a progress bar, and the solver's report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from .. import _core
from .._base.arrays import Doubles
from .._base.parameters import integer, seed
from .._base.runtime import Execution
from .._base.warn import warn
from .._data.labelled import LabelledData
from .._model.model import Model


class Iterative(Model):
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"cameras": True}
    _fitted: ClassVar[tuple[str, ...]] = (
        "n_iter_",
        "converged_",
        "objective_",
        "history_",
    )

    max_pairs: int | None
    random_state: Any
    verbose: bool
    n_iter_: int
    converged_: bool
    objective_: float
    history_: Doubles

    def _dataset(self, data: LabelledData, execution: Execution) -> _core.Dataset:
        if self.max_pairs is None:
            return data.dataset()
        max_pairs = integer(self.max_pairs, "max_pairs", least=2)
        return data.dataset().sampled(max_pairs, seed(self.random_state), execution)

    @contextmanager
    def _progress(self, stage: str = "") -> Iterator[Callable[[_core.Progress], bool] | None]:
        if not self.verbose:
            yield None
            return
        with tqdm(desc=f"{type(self).__name__}{stage}", unit=" steps") as bar:

            def show(progress: _core.Progress) -> bool:
                bar.set_postfix(objective=f"{progress.objective:.6g}", refresh=False)
                bar.update(progress.iteration - bar.n)
                return True

            yield show

    def _finish(
        self,
        model: _core.Model,
        data: LabelledData,
        report: _core.Report,
        status: _core.Status,
        **fitted: Any,
    ) -> None:
        self._adopt(
            model,
            data,
            n_iter_=report.iterations,
            converged_=status == _core.Status.converged,
            objective_=report.objective,
            history_=report.history,
            **fitted,
        )
        name = type(self).__name__
        if status == _core.Status.iteration_limit:
            warn(
                f"{name} reached max_iter after {report.iterations} steps without converging. "
                "Raise max_iter or tol, or scale the features with Whitener",
                ConvergenceWarning,
            )
        elif status == _core.Status.badly_scaled:
            warn(
                f"{name} cannot converge on features of this scale or offset. Put a Whitener "
                "before it",
                ConvergenceWarning,
            )
