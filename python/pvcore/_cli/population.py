"""A generated population, with the kinds of variation that pictures of people have."""

from typing import Any

import numpy as np

N_PEOPLE = 600
N_VIEWS = 2  # For each person and camera.
N_FEATURES = 64
N_TRAITS = 16
N_NUISANCES = 10
N_ATTRIBUTES = 24


def generate(seed: int) -> dict[str, Any]:
    """Arrays as a feature file has them. Features mix traits with pose, camera and noise."""
    rng = np.random.default_rng(seed)
    identity = np.repeat(np.arange(N_PEOPLE), 2 * N_VIEWS)
    camera = np.arange(len(identity)) % 2

    def normal(*shape: int) -> Any:
        return rng.standard_normal(shape)

    traits = normal(N_PEOPLE, N_TRAITS)[identity]
    quality = np.exp(0.3 * normal(len(identity), 1))  # Some pictures are much worse than others.
    seen = traits + 0.35 * quality * normal(len(identity), N_TRAITS)
    features = seen @ normal(N_TRAITS, N_FEATURES)
    features += 1.5 * normal(len(identity), N_NUISANCES) @ normal(N_NUISANCES, N_FEATURES)
    features += 2 * normal(2, N_FEATURES)[camera]
    features += 1.5 * quality * normal(*features.shape)
    attributes = traits @ normal(N_TRAITS, N_ATTRIBUTES) > 0
    return dict(features=features, identity=identity, camera=camera, attributes=attributes)
