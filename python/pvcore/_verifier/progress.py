"""A progress bar for each stage of a fit."""

from typing import Any

from tqdm.auto import tqdm

_QUIET_SECONDS = 1.0  # A stage that ends sooner shows no bar unless asked.


class Progress:
    """Unless `verbose` says otherwise, it shows on a terminal only."""

    def __init__(self, verbose: bool | None) -> None:
        self._settings: dict[str, Any] = {"disable": not verbose}
        if verbose is None:
            self._settings = {"disable": None, "leave": False, "delay": _QUIET_SECONDS}
        self._bar: tqdm | None = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self._bar is None:
            self._bar = tqdm(desc=stage, total=total, unit="fit", **self._settings)
        self._bar.update(done - self._bar.n)
        if done == total:
            self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None
