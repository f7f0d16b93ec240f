"""Which methods each experiment compares, and the figures that the papers print for them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from .. import ERMML, KISSME, LADF, PLDA, XQDA, CohortNorm, Cosine, ERMMLPlus, Euclidean, Whitener
from ._embeddings import all_pairs
from ._learners import after, cosine_after, itml, lmnn, plain, summed, verifier
from ._measures import STEPS, Measure, accuracy, objectives, ranking
from ._privileged import attributes, exchanged, informed, noise, shuffled, supplied, tuned
from ._trial import Fusion, Method

Methods = Mapping[str, Method]


@dataclass(frozen=True)
class Experiment:
    title: str
    benchmark: str
    methods: Methods
    measure: Measure = ranking
    plots: tuple[str, ...] = ("cmc",)
    train_folds: tuple[int | None, ...] = (None,)
    needs_attributes: bool = False
    has_teacher: bool = False

    @property
    def default_methods(self) -> list[str]:
        return [name for name, method in self.methods.items() if method.by_default]


def _published(methods: Methods, figures: Mapping[str, tuple[float, ...]]) -> Methods:
    return {name: replace(one, published=figures.get(name, ())) for name, one in methods.items()}


def _at(methods: Methods, components: int, *, unit_length: bool = False) -> Methods:
    return {
        name: replace(method, components=components, unit_length=unit_length)
        for name, method in methods.items()
    }


def _some(methods: Methods, *names: str) -> Methods:
    return {name: methods[name] for name in names}


# On samples of unit length, Euclidean distance ranks as the cosine does.
_WHITENED_COSINE = after(Whitener(), plain(Euclidean()))
_LADF_WITH_PRIOR = plain(LADF(C=30, prior=5))
# From the identity and on all pairs, as in the paper.
_ERMML, _ERMML_PLUS = ERMML(blocks=False), ERMMLPlus(blocks=False)

_COMMON = {
    "cosine": Method("Cosine", plain(Cosine())),
    "whitened-cosine": Method("Whitened cosine", _WHITENED_COSINE),
    "kissme": Method("KISSME, 100 components", plain(KISSME()), 100),
    "xqda": Method("XQDA", plain(XQDA(ridge=1e-3))),
    "plda": Method("PLDA, 100 components", plain(PLDA(ridge=0)), 100),
    "ladf": Method("LADF, the paper's form", plain(LADF(C=30, prior=0)), 600, True),
    "ladf-prior": Method("LADF with prior", _LADF_WITH_PRIOR, 600, True),
    "ladf-whitened": Method("LADF with prior, whitened", after(Whitener(), _LADF_WITH_PRIOR)),
    "ermml": Method("ERMML", plain(_ERMML)),
    "ermml-plus": Method("ERMML+", informed(_ERMML_PLUS, attributes), needs="attributes"),
    "ladf-ermml": Method(
        "LADF + cosine in ERMML's space",
        summed(
            [
                after(Whitener(600, whiten=None), plain(LADF(C=30, prior=0))),
                cosine_after(_ERMML),
            ]
        ),
    ),
    "itml": Method("ITML, 100 components", itml, 100, needs="metric-learn"),
    "lmnn": Method("LMNN, 100 components", lmnn, 100, needs="metric-learn"),
    "fused-ladf": Method("LADF on each descriptor, fused", Fusion(True), "raw", needs="pictures"),
    "fused-plda": Method(
        "PLDA on each descriptor, fused", Fusion(False), "raw", needs="pictures", by_default=False
    ),
    "verifier": Method("Verifier", verifier, "raw", by_default=False),
}

_HUNDRED = {
    name: replace(_COMMON[name], label=_COMMON[name].label.split(",")[0], components=100)
    for name in ("cosine", "kissme", "xqda", "plda", "ermml", "ermml-plus", "itml", "lmnn")
}

_FACES = {
    "cosine": replace(_COMMON["cosine"], components=500),
    "whitened-cosine": Method("Whitened cosine", after(Whitener(ridge=0), plain(Euclidean())), 300),
    **_some(_COMMON, "kissme", "plda"),
    "ladf": Method(
        "LADF, the paper's form", plain(LADF(C=3, prior=0), own_threshold=True), 500, True
    ),
    "ladf-prior": Method("LADF with prior", plain(LADF(C=3, prior=5)), 500, True),
    "ladf-whitened": Method(
        "LADF with prior, whitened", after(Whitener(ridge=0), plain(LADF(C=3, prior=5))), 300
    ),
    **_at(_some(_COMMON, "ermml", "ermml-plus"), 200, unit_length=True),
    **_some(_COMMON, "fused-ladf", "fused-plda", "verifier"),
}

_FEW_FOLDS = _at(
    _some(_HUNDRED, "cosine", "kissme", "ermml", "ermml-plus", "itml"), 200, unit_length=True
)

_RAW = Cosine(centre=False)
_ON_EMBEDDINGS = {
    name: Method(label, learner, "raw", unit_length=name == "ermml")
    for name, label, learner in [
        ("raw-cosine", "Raw cosine", plain(_RAW)),
        ("cohort", "Raw cosine, cohort-normalised", plain(CohortNorm(_RAW))),
        ("whitened-cosine", "Whitened cosine", after(Whitener(), plain(_RAW))),
        ("plda", "PLDA", plain(PLDA())),
        ("ladf", "LADF", plain(LADF())),
        ("ermml", "ERMML, at unit length", plain(ERMML())),
        ("verifier", "Verifier", verifier),
    ]
}


def _embeddings(
    title: str, file: str, measure: Measure = all_pairs, plot: str = "low-far"
) -> Experiment:
    return Experiment(title, f"embeddings/{file}", _ON_EMBEDDINGS, measure, (plot,))


_PAPERS_FORM = {"offset": 0, "privileged_alpha": 0, "privileged_init": "identity"}


def _solver(label: str, solver: str, step: str) -> Method:
    estimator = ERMMLPlus(solver=solver, step=step, tol=0, max_iter=STEPS[-1])
    return Method(
        label,
        informed(estimator.set_params(**_PAPERS_FORM), attributes),
        200,
        True,
        needs="attributes",
    )


_SOLVERS = {
    "gradient": _solver("Gradient descent", "gradient", "monotone"),
    "apg": _solver("APG, the paper's form", "apg", "monotone"),
    "apg-adaptive": _solver("APG with adaptive steps", "apg", "adaptive"),
}

# Twelve settings each. Scaling the features does for ERMML what the offset does for ERMML+.
_ERMML_GRID = [
    {"scale": scale, "alpha": alpha, "max_iter": steps}
    for scale in (1, 1.5)
    for alpha, steps in [(0, 4), (0, 8), (0, 12), (0, 20), (3e-5, 12), (1e-4, 30)]
]
_PLUS_GRID = [
    {"offset": offset, "alpha": alpha, "privileged_alpha": privileged_alpha}
    for offset in (1, 2)
    for alpha in (0, 1e-5)
    for privileged_alpha in (5e-4, 5e-3, 5e-2)
]


def _study() -> Methods:
    """Each form of ERMML, followed by the forms of ERMML+ that are measured against it."""
    printed = ERMMLPlus(step="monotone", tol=0, max_iter=150).set_params(**_PAPERS_FORM)
    methods = {"ermml": Method("ERMML, untuned", plain(_ERMML))}
    for name, label, source in [
        ("ermml-plus", "ERMML+, untuned", attributes),
        ("shuffled", "ERMML+, untuned, shuffled attributes", shuffled),
        ("noise", "ERMML+, untuned, pure noise", noise),
    ]:
        methods[name] = Method(label, informed(_ERMML_PLUS, source), baseline="ermml")
    methods["ermml-tuned"] = Method("ERMML, tuned", tuned(ERMML(tol=0), _ERMML_GRID))
    for name, label, source in [
        ("ermml-plus-tuned", "ERMML+, tuned", attributes),
        ("shuffled-tuned", "ERMML+, tuned, shuffled attributes", shuffled),
        ("noise-tuned", "ERMML+, tuned, pure noise", noise),
    ]:
        learner = tuned(ERMMLPlus(tol=0, max_iter=30), _PLUS_GRID, source)
        methods[name] = Method(label, learner, baseline="ermml-tuned")
    methods["ermml-printed"] = Method(
        "ERMML, the paper's form", plain(ERMML(step="monotone", tol=0, max_iter=150))
    )
    for name, label, source in [
        ("ermml-plus-printed", "ERMML+, the paper's form", attributes),
        ("shuffled-printed", "ERMML+, the paper's form, shuffled attributes", shuffled),
    ]:
        methods[name] = Method(label, informed(printed, source), baseline="ermml-printed")
    return methods


def _privileged(title: str, benchmark: str, methods: Methods) -> Experiment:
    return Experiment(
        f"Privileged information on {title}",
        benchmark,
        methods,
        accuracy if benchmark == "lfw" else ranking,
        ("gain",),
        (1,) if benchmark == "lfw" else (None,),
        needs_attributes=True,
    )


_DISTILLATION = {
    "verifier": Method("Verifier", verifier, "raw"),
    "informed": Method(
        "Verifier, privileged features",
        partial(verifier, informed=True),
        "raw",
        baseline="verifier",
    ),
    "shuffled": Method(
        "Verifier, those shuffled",
        lambda train: verifier(exchanged(train), informed=True),
        "raw",
        baseline="verifier",
    ),
    "noise": Method(
        "Verifier, pure noise",
        lambda train: verifier(supplied(train, noise), informed=True),
        "raw",
        baseline="verifier",
    ),
}

# Yang et al. (2016): tables 1 and 2, and figures 4 and 5. Li et al. (2013): table 1.
_VIPER_100 = {
    "ermml-plus": (35.32, 77.94, 89.15),
    "ermml": (32.41, 77.78, 89.46),
    "kissme": (32.67, 76.83, 87.52),
    "lmnn": (26.11, 70.26, 82.58),
    "itml": (24.23, 70.64, 85.04),
}
_VIPER = _VIPER_100 | {
    "ermml-plus": (41.93, 82.72, 92.44),
    "ermml": (36.01, 80.13, 90.95),
    "xqda": (40, 80.51, 91.08),
}
_ILIDS = {
    "ermml-plus": (47.07,),
    "ermml": (42.16,),
    "kissme": (37.8,),
    "lmnn": (36.83,),
    "itml": (35.7,),
}
_ONE_FOLD = {"ermml-plus": (75.3,), "ermml": (73.4,), "itml": (72.4,), "kissme": (68.1,)}

EXPERIMENTS = {
    "viper": Experiment("VIPeR, 316 test people", "viper", _published(_COMMON, _VIPER)),
    "viper-100": Experiment(
        "VIPeR at 100 components, 316 test people", "viper", _published(_HUNDRED, _VIPER_100)
    ),
    "ilids": Experiment("iLIDS, 60 test people", "ilids", _published(_COMMON, _ILIDS)),
    "caviar4reid": Experiment("CAVIAR4REID, 36 test people", "caviar4reid", _COMMON),
    "lfw": Experiment(
        "LFW, image-restricted", "lfw", _published(_FACES, {"ladf": (89.6,)}), accuracy, ("roc",)
    ),
    "lfw-folds": Experiment(
        "LFW with few training folds, 200 components",
        "lfw",
        _published(_FEW_FOLDS, _ONE_FOLD),
        accuracy,
        ("folds", "roc"),
        (1, 2, 3, 4, 5, 6),
    ),
    "market1501": _embeddings("Market-1501 embeddings", "market1501", plot="cmc"),
    "viper-embeddings": _embeddings("VIPeR embeddings, 316 test people", "viper", ranking, "cmc"),
    "lfw-embeddings": _embeddings("LFW embeddings, all pairs of the odd identities", "lfw"),
    "speechocean": _embeddings("speechocean762 embeddings, all pairs", "speechocean"),
    "voxceleb1": _embeddings("VoxCeleb1 embeddings, half the speakers a side", "voxceleb1"),
    "convergence": Experiment(
        "The objective of the paper's ERMML+, on one fold of LFW",
        "lfw",
        _SOLVERS,
        objectives,
        ("objective",),
        (1,),
        needs_attributes=True,
    ),
    "distil-viper": _privileged("VIPeR, with Verifier", "viper", _DISTILLATION),
    "distil-lfw": Experiment(
        "LFW, with a network's embeddings as teacher",
        "lfw",
        _DISTILLATION,
        accuracy,
        ("folds",),
        (1, 3, 9),
        has_teacher=True,
    ),
    "privileged-viper": _privileged("VIPeR at 100 components", "viper", _at(_study(), 100)),
    "privileged-viper-all": _privileged("VIPeR at all components", "viper", _study()),
    "privileged-ilids": _privileged("iLIDS", "ilids", _study()),
    "privileged-caviar4reid": _privileged("CAVIAR4REID", "caviar4reid", _study()),
    "privileged-lfw": _privileged(
        "one training fold of LFW", "lfw", _at(_study(), 200, unit_length=True)
    ),
}
