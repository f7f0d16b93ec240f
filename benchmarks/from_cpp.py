"""Runs from_cpp.cpp, which is linked to the C++ library as its default build makes it."""

import subprocess
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pvcore

from .measure import Measured

ROOT = Path(__file__).parents[1]
BUILD = ROOT / "build-benchmark"


@cache
def _program() -> Path:
    for arguments in (
        ["-S", ROOT, "-B", BUILD, "-DPVCORE_BENCHMARK=ON"],
        ["--build", BUILD, "--parallel", "2"],
    ):
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)
    return BUILD / "pvcore_benchmark"


def run(
    blas: bool, words: list[Any], files: dict[str, Any], read_answer: Callable[[Path], Any]
) -> Measured:
    """`files` are arrays and galleries, by name."""
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            write = content.save if isinstance(content, pvcore.Gallery) else content.tofile
            write(Path(folder, name))
        command = [_program(), "with-blas" if blas else "without-blas", *map(str, words)]
        products, seconds = subprocess.check_output(command, cwd=folder, text=True).split()
        if blas and products in ("built-in", "Eigen"):
            return Measured(None, None)  # This system has no BLAS.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # Axes and zeros are no usual samples.
            return Measured(float(seconds), read_answer(Path(folder)))
