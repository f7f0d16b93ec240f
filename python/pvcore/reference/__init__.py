"""The two papers in plain NumPy: for reading, as the tests' oracle and as the benchmarks' baseline.

Nothing here checks its input or calls the compiled core. Pair labels are -1 and +1.
"""

from ._ermml import ErmmlFit, ErmmlObjective, algorithm_1, project_semidefinite
from ._kernel import pair_features, pair_gram
from ._ladf import LadfFit, fit_ladf
from ._losses import LOSSES
from ._pairs import AllPairs, ListedPairs
from ._smo import DualSolution, smo

__all__ = [
    "LOSSES",
    "AllPairs",
    "DualSolution",
    "ErmmlFit",
    "ErmmlObjective",
    "LadfFit",
    "ListedPairs",
    "algorithm_1",
    "fit_ladf",
    "pair_features",
    "pair_gram",
    "project_semidefinite",
    "smo",
]
