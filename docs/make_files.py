"""Write made-up files for the manual's commands: python make_files.py FOLDER"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from pvcore.files import Samples, write_features

N_TRAITS, N_NUISANCES, N_FEATURES = 24, 4, 32
MIXING = np.linalg.qr(np.random.default_rng(0).normal(size=(N_FEATURES, N_FEATURES)))[0]


def embeddings(rng, n_people, each, noise, nuisance):
    """Shape (n_people, each, features). A few directions vary with pose or channel alone."""
    values = noise * rng.normal(size=(n_people, each, N_FEATURES))
    values[..., :N_TRAITS] += rng.normal(size=(n_people, 1, N_TRAITS))
    values[..., -N_NUISANCES:] = nuisance * rng.normal(size=(n_people, each, N_NUISANCES))
    values = values @ MIXING
    return (values / np.linalg.norm(values, axis=2, keepdims=True)).astype(np.float32)


def save_arrays(folder, vectors):
    for name, vector in vectors.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(folder / name, vector)


def door(folder):
    rng = np.random.default_rng(1)
    faces = embeddings(rng, 5, 4, noise=0.25, nuisance=0.3)
    people = dict(zip(["ann", "bo", "cy", "di", "stranger"], faces, strict=True))
    staff = {f"{name}/{at}": people[name][at] for name in ("ann", "bo", "cy") for at in range(3)}
    save_arrays(folder / "staff", staff)
    np.save(folder / "di.npy", people["di"][:3])
    np.save(folder / "strangers.npy", embeddings(rng, 2000, 1, noise=0.25, nuisance=0.3)[:, 0])
    visits = {"0801": "ann", "0815": "stranger", "0840": "di", "0902": "bo"}
    save_arrays(folder / "today", {time: people[name][3] for time, name in visits.items()})


def save_kaldi(folder, voices, speakers, first=0):
    """A data folder with a text archive, and the names of its utterances."""
    folder.mkdir(parents=True)
    records = [
        (f"{speaker}-{at}", speaker, " ".join(map(str, vector)))
        for speaker, vectors in zip(speakers, voices, strict=True)
        for at, vector in enumerate(vectors, first)
    ]
    (folder / "xvector.ark").write_text("".join(f"{u}  [ {v} ]\n" for u, _, v in records))
    (folder / "utt2spk").write_text("".join(f"{u} {speaker}\n" for u, speaker, _ in records))
    return [utterance for utterance, _, _ in records]


def speakers(folder):
    voices = embeddings(np.random.default_rng(2), 180, 6, noise=0.6, nuisance=1.5)
    names = [f"spk{number:03}" for number in range(len(voices))]
    save_kaldi(folder / "data/train", voices[60:], names[60:])
    save_kaldi(folder / "data/enrol", voices[:60, :3], names[:60])
    tests = save_kaldi(folder / "data/test", voices[:60, 3:], names[:60], first=3)
    trials = (
        f"{speaker} {test} {'target' if test.startswith(speaker) else 'nontarget'}\n"
        for speaker in names[:60]
        for test in tests
    )
    (folder / "data/trials").write_text("".join(trials))


def pedestrians(folder):
    rng = np.random.default_rng(3)
    crops = embeddings(rng, 160, 9, noise=0.8, nuisance=1.5)
    clothes = rng.integers(256, size=(len(crops), 2, 1, 3), dtype=np.uint8)
    (folder / "crops").mkdir()

    def save(file, people, views, junk=()):
        rows = [(f"{person:04}", person, view) for person in people for view in views]
        rows += [("-1", person, 0) for person in junk]
        names = [
            f"{label}_c{view % 3 + 1}_{person * 9 + view:05}.png" for label, person, view in rows
        ]
        X = np.array([crops[person, view] for _, person, view in rows])
        X[len(X) - len(junk) :] += 0.1 * rng.normal(size=(len(junk), N_FEATURES))
        write_features(folder / file, Samples(X, names=np.array(names)))
        for name, (_, person, _) in zip(names, rows, strict=True):
            if file != "train.npz":
                picture = Image.fromarray(clothes[person]).resize((16, 32), Image.Resampling.BOX)
                picture.save(folder / "crops" / name)

    save("train.npz", range(60, 160), range(6))
    save("queries.npz", range(60), range(1))
    save("gallery.npz", range(60), range(1, 9), junk=range(0, 60, 3))


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.mkdir(parents=True, exist_ok=True)
    for write in door, speakers, pedestrians:
        write(target)
