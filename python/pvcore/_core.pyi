"""The compiled core. It mirrors cpp/include/pvcore, where each name is explained.

Arrays are never converted: they must be C-contiguous and of the stated dtype, as `_validation`
leaves them. An `Execution` comes from `_runtime.running`.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Floats: TypeAlias = NDArray[np.floating[Any]]  # float32 or float64
_Doubles: TypeAlias = NDArray[np.float64]
_Ints: TypeAlias = NDArray[np.int64]
_Pairs: TypeAlias = tuple[_Floats, _Ints]  # samples (m, d), index (n, 2)
_Execution: TypeAlias = tuple[int, float, Callable[[], None] | None]  # n_threads, memory_mb, poll
_Progress: TypeAlias = Callable[[Progress], bool] | None
_Step: TypeAlias = Columns | Centre | Projection | UnitLength | KernelValues
_Form: TypeAlias = Distance | InnerProduct | Quadratic | SparseQuadratic

# Configuration

class OverBudget(ValueError): ...

class Config:
    blas: str
    eigen_version: str
    instruction_set: str
    openmp: bool
    n_threads: int

def config() -> Config: ...
def set_blas(name: str, capsules: Mapping[str, object]) -> None: ...
def set_blas_thread_functions(get: int, set: int) -> None: ...
def exchange_local_blas_threads(count: int) -> int: ...
def default_threads() -> int: ...
def forget_other_threads() -> None: ...

# Data

class Dataset:
    @overload
    def __init__(
        self, samples: _Floats, identities: _Ints, cameras: _Ints | None = None
    ) -> None: ...
    @overload
    def __init__(self, pairs: _Pairs, same: NDArray[np.uint8]) -> None: ...
    @property
    def n_same(self) -> int: ...
    @property
    def n_different(self) -> int: ...

class KernelType:
    __members__: ClassVar[dict[str, KernelType]]  # linear, rbf, poly, chi2

class Kernel:
    type: KernelType
    gamma: float
    degree: int
    coef0: float
    def __init__(self, type: KernelType, gamma: float, degree: int, coef0: float) -> None: ...

def pair_gram(
    rows: _Pairs, cols: _Pairs | None, kernel: Kernel, out: _Floats, execution: _Execution
) -> None: ...

# The model

class Columns:
    first: int
    count: int
    def __init__(self, first: int, count: int) -> None: ...

class Centre:
    mean: _Doubles
    def __init__(self, mean: ArrayLike) -> None: ...

class Projection:
    components: _Doubles
    def __init__(self, components: ArrayLike) -> None: ...

class UnitLength: ...

class KernelValues:
    kernel: Kernel
    support: _Doubles
    def __init__(self, kernel: Kernel, support: ArrayLike) -> None: ...

class FeatureMap:
    def __init__(self, steps: Sequence[_Step]) -> None: ...
    @property
    def steps(self) -> list[_Step]: ...
    def output_width(self, width: int) -> int: ...
    def transform(self, samples: _Floats, out: _Doubles, execution: _Execution) -> None: ...
    def compose(self, second: FeatureMap, execution: _Execution) -> FeatureMap: ...

class Distance: ...
class InnerProduct: ...

class Quadratic:
    a: _Doubles
    b: _Doubles
    c: _Doubles
    def __init__(self, a: ArrayLike, b: ArrayLike, c: ArrayLike) -> None: ...

class SparseQuadratic:
    a: _Doubles
    b_index: _Ints
    b_values: _Doubles
    c: _Doubles
    def __init__(self, a: ArrayLike, b_index: _Ints, b_values: ArrayLike, c: ArrayLike) -> None: ...

class Term:
    map: FeatureMap
    form: _Form
    weight: float
    def __init__(self, map: FeatureMap, form: _Form, weight: float = 1.0) -> None: ...

class NormalisedTerm:
    model: Model
    size: int
    top: int
    weight: float

class Model:
    """`calibration`, `columns`, `labels` and `notes` are read as copies: assign to change them."""

    threshold: float
    calibration: Calibration | None
    columns: list[str]
    labels: list[str]
    notes: dict[str, str]
    def __init__(self, n_features: int, terms: Sequence[Term], bias: float = 0.0) -> None: ...
    @property
    def n_features(self) -> int: ...
    @property
    def terms(self) -> list[Term]: ...
    @property
    def normalised_terms(self) -> list[NormalisedTerm]: ...
    @property
    def bias(self) -> float: ...
    @property
    def embedding_width(self) -> int: ...
    def copy(self) -> Model: ...
    def after(self, map: FeatureMap, n_features: int, execution: _Execution) -> Model: ...
    def to_bytes(self) -> bytes: ...
    def save(self, path: str | os.PathLike[str]) -> None: ...

def fuse(models: Sequence[Model], weights: ArrayLike, bias: float) -> Model: ...
def from_bytes(data: bytes) -> Model | Gallery: ...
def load(path: str | os.PathLike[str]) -> Model | Gallery: ...
def python_state(model: Model) -> tuple[int, bytes] | None: ...
def set_python_state(model: Model, state: tuple[int, bytes] | None) -> None: ...

class FileWriter:
    def __init__(self, path: str | os.PathLike[str], named: bool = False) -> None: ...
    def fileno(self) -> int: ...
    def commit(self) -> None: ...
    def close(self) -> None: ...

# Cohorts and adaptation

class CohortOptions:
    size: int
    n_components: int
    seed: int
    def __init__(self) -> None: ...

class CameraScaler:
    def __init__(
        self, cameras: Sequence[str], means: ArrayLike, scales: ArrayLike, columns: Sequence[str]
    ) -> None: ...
    @property
    def cameras(self) -> list[str]: ...
    @property
    def means(self) -> _Doubles: ...
    @property
    def scales(self) -> _Doubles: ...
    @property
    def columns(self) -> list[str]: ...
    def standardise(self, samples: _Floats, cameras: Sequence[str], out: _Doubles) -> None: ...
    def save(self, path: str) -> None: ...

class AdaptationOptions:
    ridge: float
    def __init__(self) -> None: ...

def draw_cohort(samples: _Floats, options: CohortOptions, execution: _Execution) -> _Doubles: ...
def cohort_normalised(
    model: Model, cohort: _Floats, top: int | None, execution: _Execution
) -> Model: ...
def fit_camera_scaler(samples: _Floats, cameras: Sequence[str]) -> CameraScaler: ...
def load_camera_scaler(path: str) -> CameraScaler: ...
def cluster(
    model: Model, samples: _Floats, threshold: float | None, execution: _Execution
) -> _Ints: ...
def adapt(
    model: Model,
    samples: _Floats,
    reference: _Floats,
    options: AdaptationOptions,
    execution: _Execution,
) -> Model: ...
def recentre(model: Model, samples: _Floats, execution: _Execution) -> Model: ...

# Scores

class Side:
    query: ClassVar[Side]
    gallery: ClassVar[Side]

def pair_scores(model: Model, pairs: _Pairs, execution: _Execution) -> _Doubles: ...
def score_matrix(
    model: Model, queries: _Floats, gallery: _Floats, out: _Doubles, execution: _Execution
) -> None: ...
def embed(
    model: Model, samples: _Floats, side: Side, out: _Floats, execution: _Execution
) -> None: ...
def evaluate(model: Model, data: Dataset, execution: _Execution, max_scores: int = ...) -> Roc: ...

# Metrics

class OperatingPoint:
    threshold: float
    far: float
    tar: float

class Roc:
    def __init__(self, genuine: ArrayLike, impostor: ArrayLike) -> None: ...
    @property
    def genuine(self) -> _Doubles: ...  # A read-only view, ascending.
    @property
    def impostor(self) -> _Doubles: ...
    def auc(self) -> float: ...
    def log_auc(self, min_far: float = 1e-3) -> float: ...
    def eer(self) -> float: ...
    def at_far(self, far: float) -> OperatingPoint: ...
    def at_false_accepts(self, count: int) -> OperatingPoint: ...
    def least_error(self, p_target: float) -> OperatingPoint: ...
    def cllr(self) -> float: ...
    def min_cllr(self) -> float: ...
    def curve(self) -> tuple[_Doubles, _Doubles, _Doubles]: ...  # threshold, far, tar

class RateCurve:
    confidence: float | None
    n_people: int
    n_pairs_of_people: int

class Calibration:
    slope: float
    intercept: float
    p_target: float
    far: float | None
    n_impostors: int
    tail_counts: _Ints
    tail_thresholds: _Doubles
    curve: RateCurve | None
    def llr(self, scores: _Doubles) -> _Doubles: ...
    def probability(self, scores: _Doubles) -> _Doubles: ...
    def threshold_for(self, far: float) -> float: ...

class Decision:
    threshold: float
    calibration: Calibration

def calibrate(scores: Roc, far: float | None = None, p_target: float = 0.5) -> Decision: ...

class Target:
    def __init__(
        self, far: float | None, p_target: float | None, confidence: float | None, /
    ) -> None: ...

def calibrate_trials(
    scores: _Doubles, same: NDArray[np.uint8], people: _Ints, target: Target
) -> Decision: ...
def calibrated(model: Model, data: Dataset, target: Target, execution: _Execution) -> Model: ...
def pairs_of_people_needed(rate: float, confidence: float | None) -> float: ...

# query_ids, gallery_ids, query_cameras, gallery_cameras, leave_one_out
_RetrievalLabels: TypeAlias = tuple[_Ints, _Ints, _Ints | None, _Ints | None, bool]
# first_rank, average_precision, trapezoid_precision
_Outcomes: TypeAlias = tuple[_Ints, _Doubles, _Doubles]

def rank_queries(scores: _Floats, labels: _RetrievalLabels, execution: _Execution) -> _Outcomes: ...
def rank_queries_by_model(
    model: Model,
    queries: _Floats,
    gallery: _Floats,
    labels: _RetrievalLabels,
    rerank: bool,
    execution: _Execution,
) -> _Outcomes: ...

# Checks of samples

class UsualSize:
    median: float
    batch_factor: float
    row_factor: float
    def __init__(self, median: float, batch_factor: float, row_factor: float, /) -> None: ...

class TrainingStatistics:
    mean: _Doubles
    length: UsualSize
    distance: UsualSize
    def __init__(self, mean: ArrayLike, length: UsualSize, distance: UsualSize, /) -> None: ...

class TrainingProblems:
    zero_rows: _Ints
    wild_rows: _Ints
    dominant_columns: _Ints
    spread: float

class InputKind:
    zero: ClassVar[InputKind]
    length: ClassVar[InputKind]
    position: ClassVar[InputKind]

class InputProblem:
    kind: InputKind
    rows: _Ints
    message: str

def training_statistics(data: Dataset) -> TrainingStatistics | None: ...
def training_of(model: Model) -> TrainingStatistics | None: ...
def set_training(model: Model, statistics: TrainingStatistics | None) -> None: ...
def training_problems(samples: _Floats) -> TrainingProblems: ...
def sample_problems(model: Model, samples: _Floats) -> list[InputProblem]: ...
def pair_problems(model: Model, pairs: _Pairs) -> list[InputProblem]: ...
def zero_rows(samples: _Floats) -> _Ints: ...

# The gallery

class Pooling:
    __members__: ClassVar[dict[str, Pooling]]  # max, mean, template
    name: str

class OpenSetThreshold:
    threshold: float
    far: float
    n_impostors: int

class LabelType:
    strings: ClassVar[LabelType]
    integers: ClassVar[LabelType]
    undecided: ClassVar[LabelType]
    name: str

def make_template(samples: _Floats, weights: _Doubles) -> _Doubles: ...

class Gallery:
    def __init__(self, model: Model, pooling: Pooling) -> None: ...
    def enrol(
        self,
        samples: _Floats,
        labels: Sequence[str],
        label_type: LabelType | None,
        cameras: Sequence[str],
        weights: _Doubles,
        execution: _Execution,
    ) -> _Ints: ...
    def remove_ids(self, ids: _Ints) -> None: ...
    def remove_labels(self, labels: Sequence[str]) -> None: ...
    def size(self) -> int: ...
    def ids(self) -> _Ints: ...
    def labels_of(self, ids: _Ints) -> list[str]: ...
    def model(self) -> Model: ...
    def pooling(self) -> Pooling: ...
    def people(self) -> list[str]: ...
    def contains(self, label: bytes) -> bool: ...
    def label_type(self) -> LabelType: ...
    def search(
        self,
        queries: _Floats,
        k: int,
        cameras: Sequence[str] | None,
        rerank: bool,
        execution: _Execution,
    ) -> tuple[_Doubles, _Ints]: ...
    def rank_people(
        self, queries: _Floats, k: int, execution: _Execution
    ) -> tuple[_Doubles, list[str], int]: ...
    def claim_scores(
        self, queries: _Floats, claims: Sequence[str], execution: _Execution
    ) -> _Doubles: ...
    def calibrate(
        self,
        probes: _Floats,
        labels: Sequence[str],
        far: float | None,
        execution: _Execution,
        confidence: float | None,
    ) -> Decision: ...
    def calibration(self) -> Calibration | None: ...
    def decision(self) -> Decision | None: ...
    def threshold(self) -> float: ...
    def open_set_threshold(self, fpir: float | None) -> OpenSetThreshold: ...
    def to_bytes(self) -> bytes: ...
    def save(self, path: str | os.PathLike[str]) -> None: ...

# Learners

class Loss:
    __members__: ClassVar[dict[str, Loss]]  # hinge, log, smooth_hinge, squared

class Status:
    converged: ClassVar[Status]
    iteration_limit: ClassVar[Status]
    badly_scaled: ClassVar[Status]
    cancelled: ClassVar[Status]

class Progress:
    iteration: int
    objective: float

class Report:
    status: Status
    iterations: int
    objective: float
    gap: float
    history: _Doubles

class TrainingOptions:
    def __init__(
        self, blocks: bool | None, early_stopping: bool | None, max_pairs: int | None, seed: int
    ) -> None: ...

class DualSolution:
    keys: _Ints
    coefficients: _Doubles
    def __init__(self, keys: ArrayLike, coefficients: ArrayLike) -> None: ...

class LadfOptions:
    C: float
    same_weight: float
    different_weight: float
    prior: float | None
    kernel: Kernel
    auto_gamma: bool
    loss: Loss
    semidefinite: bool
    rank: int | None
    tol: float
    max_iter: int | None
    warm_start: DualSolution
    p_target: float | None
    training: TrainingOptions
    def set_prior_learner(self, fit: Callable[[_Ints], Model], /) -> None: ...

class LadfResult:
    model: Model
    report: Report
    dual: DualSolution

def support_pairs(
    data: Dataset, options: LadfOptions, fit: LadfResult, execution: _Execution, /
) -> _Ints: ...
def fit_ladf(
    data: Dataset, options: LadfOptions, execution: _Execution, progress: _Progress = None
) -> LadfResult: ...

class Privileged:
    def __init__(self, samples: _Floats, alpha: float | None, init: float) -> None: ...

class ErmmlOptions:
    loss: Loss
    alpha: float
    offset: float
    accelerated: bool
    adaptive_steps: bool
    tol: float
    max_iter: int
    patience: int
    training: TrainingOptions
    def set_prior_learner(self, fit: Callable[[_Ints], Model], /) -> None: ...

class ErmmlResult:
    model: Model
    report: Report
    privileged_matrix: _Doubles

def fit_ermml(
    data: Dataset,
    options: ErmmlOptions,
    execution: _Execution,
    progress: _Progress = None,
    privileged: Privileged | None = None,
) -> ErmmlResult: ...
def fit_euclidean(data: Dataset, execution: _Execution) -> Model: ...
def fit_cosine(data: Dataset, execution: _Execution) -> Model: ...
def fit_raw_cosine(data: Dataset, execution: _Execution) -> Model: ...
def fit_unlabelled_cosine(samples: _Floats, centre: bool) -> Model: ...
def fit_unlabelled_euclidean(samples: _Floats) -> Model: ...
def fit_kissme(data: Dataset, ridge: float, execution: _Execution) -> Model: ...
def fit_xqda(data: Dataset, ridge: float | None, execution: _Execution) -> Model: ...
def fit_plda(data: Dataset, ridge: float, execution: _Execution) -> Model: ...

class Whitening:
    __members__: ClassVar[dict[str, Whitening]]  # none, total, within

class WhitenerOptions:
    n_components: int | None
    whiten: Whitening
    ridge: float
    unit_length: bool

def fit_whitener(data: Dataset, options: WhitenerOptions, execution: _Execution) -> FeatureMap: ...
