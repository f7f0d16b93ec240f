"""What the iterative learners share: their training options, progress bar and report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from .. import _core
from .._base.arrays import Doubles
from .._base.imports import imported
from .._base.parameters import choice, flag, integer, number, optional, seed
from .._base.scikit_learn import named
from .._base.warn import warn
from .._data.labelled import LabelledData
from .._data.training import training_data
from .._model.input_checks import warn_of_training_problems
from .learner import Learner
from .nested import KeepsFittedParameters

_FAILURES = {
    _core.Status.iteration_limit: "reached max_iter after {} steps without converging. Raise "
    "max_iter or tol, or scale the features with Whitener",
    _core.Status.badly_scaled: "cannot converge on features of this scale or offset. Put a "
    "Whitener before it",
}


def _flag_or_auto(value: Any, name: str) -> bool | None:
    if not isinstance(value, str):
        return flag(value, name)
    return choice(value, name, {"auto": None, True: True, False: False})


class Iterative(KeepsFittedParameters, Learner):
    _fitted: ClassVar[tuple[str, ...]] = ("n_iter_", "converged_", "objective_", "history_")

    blocks: bool | str
    early_stopping: bool | str
    max_pairs: int | None
    random_state: Any
    memory_mb: float
    verbose: bool
    n_iter_: int
    converged_: bool
    objective_: float
    history_: Doubles

    def _data(self, X: Any, y: Any, cameras: Any) -> LabelledData:
        memory_mb = number(self.memory_mb, "memory_mb")
        return training_data(X, y, cameras, sample_mb=memory_mb, verbose=self.verbose)

    def _training(self) -> _core.TrainingOptions:
        return _core.TrainingOptions(
            _flag_or_auto(self.blocks, "blocks"),
            _flag_or_auto(self.early_stopping, "early_stopping"),
            optional(integer, self.max_pairs, "max_pairs", least=2),
            seed(self.random_state),
        )

    @contextmanager
    def _progress(self) -> Iterator[Callable[[_core.Progress], bool] | None]:
        if not self.verbose:
            yield None
            return
        with imported("tqdm").tqdm(desc=type(self).__name__, unit=" steps") as bar:

            def show(progress: _core.Progress) -> bool:
                bar.set_postfix(objective=f"{progress.objective:.6g}", refresh=False)
                bar.update(progress.iteration - bar.n)
                return True

            yield show

    def _finish(
        self, model: _core.Model, data: LabelledData, report: _core.Report, **fitted: Any
    ) -> None:
        warn_of_training_problems(data)
        status = report.status
        self._adopt(
            model,
            data,
            n_iter_=report.iterations,
            converged_=status == _core.Status.converged,
            objective_=report.objective,
            history_=report.history,
            **fitted,
        )
        if failure := _FAILURES.get(status):
            message = f"{type(self).__name__} {failure.format(report.iterations)}"
            warn(message, named("exceptions.ConvergenceWarning"))
