import json
from dataclasses import replace

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity

from pvcore import ERMML, Model
from pvcore.data import SampleData
from pvcore.experiments import EXPERIMENTS, reproduce
from pvcore.experiments import _privileged as privileged
from pvcore.experiments._embeddings import bcubed_f
from pvcore.experiments._learners import Fitted, with_held_out_threshold
from pvcore.experiments._loading import load
from pvcore.experiments._measures import accuracy
from pvcore.experiments._trial import Method, run_trial


def population(n_people, n_each, width):
    rng = np.random.default_rng(0)
    identity = np.repeat(np.arange(n_people), n_each)
    centres = rng.normal(size=(n_people, width))[identity]
    return centres + rng.normal(size=centres.shape), identity, centres[:, :4] > 0


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Small generated sets, in the layouts of the real ones."""
    folder = tmp_path_factory.mktemp("data")
    for name, n_each in [("viper", 2), ("ilids", 3), ("caviar4reid", 4)]:
        features, identity, attributes = population(40, n_each, 8)
        np.savez(
            folder / name,
            features=features,
            identity=identity,
            attributes=attributes,
            camera=np.arange(len(identity)) % 2,
            test_identities=[np.arange(20), np.arange(0, 40, 2)],
        )
    features, _, attributes = population(140, 2, 8)
    first = np.arange(0, 280, 2)
    strangers = np.roll(first.reshape(-1, 2), 1, axis=1).ravel() + 1
    np.savez(
        folder / "lfw",
        sift=np.repeat(np.clip(100 + 20 * features, 0, 255), 16, axis=1).astype(np.uint8),
        pairs=np.column_stack([np.tile(first, 2), np.r_[first + 1, strangers]]),
        label=np.repeat([1, -1], 140),
        fold=np.tile(first // 28, 2),
        attributes=attributes ^ (np.random.default_rng(1).random(attributes.shape) < 0.2),
        has_attributes=np.arange(280) % 50 > 0,
    )
    features, identity, _ = population(70, 4, 8)  # As many as the pictures of LFW above.
    is_test, camera = identity >= 30, np.arange(280) % 4
    split = np.where(is_test, np.where(camera == 0, "query", "gallery"), "train")
    labels = dict(
        identity=identity, camera=camera, is_test=is_test, group=identity % 3, split=split
    )
    (folder / "embeddings").mkdir()
    for name in "market1501", "lfw", "speechocean", "voxceleb1":
        np.savez(folder / "embeddings" / name, features=features.astype(np.float16), **labels)
    return folder


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_writes_its_table_record_and_plots(name, folder, tmp_path):
    experiment = EXPERIMENTS[name]
    methods = [
        key
        for key in experiment.default_methods
        if experiment.methods[key].needs in (None, "attributes")
    ]
    text = reproduce(name, folder, output=tmp_path, methods=methods, n_trials=1, verbose=False)
    assert (tmp_path / f"{name}.md").read_text("utf-8") == text + "\n"
    results = json.loads((tmp_path / f"{name}.json").read_text("utf-8"))["results"]
    assert [row["method"] for row in results] == methods * len(experiment.train_folds)
    for row in results:
        assert row["label"] in text
        assert all(np.isfinite(figure["mean"]) for figure in row["figures"].values())
    for kind in experiment.plots:
        assert (tmp_path / f"{name}-{kind}.png").read_bytes().startswith(b"\x89PNG")


def test_bcubed_f():
    # Precisions 2/3, 2/3, 1/3, 1; recalls 1, 1, 1/2, 1/2.
    found = bcubed_f(np.array([0, 0, 0, 1]), np.array(["a", "a", "b", "b"]))
    assert found == pytest.approx(2 / (3 / 2 + 4 / 3))


def test_the_viper_protocol_matches_scikit_learn(folder, tmp_path):
    data, expected = np.load(folder / "viper.npz"), []
    for people in data["test_identities"]:
        tested = np.isin(data["identity"], people)
        test = PCA().fit(data["features"][~tested]).transform(data["features"][tested])
        nearest = cosine_similarity(test[::2], test[1::2]).argmax(axis=1)
        expected.append(100 * np.mean(nearest == np.arange(20)))
    with parallel_config("threading"):
        text = reproduce("viper", folder, output=tmp_path, methods=["cosine", "xqda"], n_jobs=2)
    cosine = json.loads((tmp_path / "viper.json").read_text("utf-8"))["results"][0]
    assert cosine["figures"]["Rank-1"]["trials"] == pytest.approx(expected)
    assert f"{np.mean(expected):.1f} ± {abs(expected[0] - expected[1]) / 2:.1f}" in text
    assert "[80.51]" in text


@pytest.mark.parametrize("name", ["ilids", "lfw"])
def test_nothing_learned_depends_on_the_test_side(name, folder):
    benchmark = load(name, folder)
    split = benchmark.splits()[0]
    data = benchmark.data
    table, attributes = data.samples.copy(), data.privileged.copy()
    tested = split[1] if isinstance(data, SampleData) else data.index[split[1]]
    table[tested] = table[tested][..., ::-1] + 5
    attributes[tested] = 0
    altered = replace(benchmark, data=replace(data, samples=table, privileged=attributes))
    seen = []

    def spy(train):
        seen.append(np.column_stack([train.samples, privileged.attributes(train)]))
        return Fitted(Model.from_mahalanobis(np.eye(4)))

    for version in (benchmark, altered):
        run_trial(version, split, [Method("spy", spy, 4)], EXPERIMENTS[name].measure)
    np.testing.assert_array_equal(
        np.vstack(seen[: len(seen) // 2]), np.vstack(seen[len(seen) // 2 :])
    )


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("ilids", "verifier"),
        ("ilids", "fused-ladf"),
        ("lfw", "fused-ladf"),
        ("distil-lfw", "informed"),
    ],
)
def test_no_choice_of_settings_depends_on_the_test_side(name, method, folder):
    experiment = EXPERIMENTS[name]
    benchmark = load(experiment.benchmark, folder)
    data, split = benchmark.data, benchmark.splits()[0]
    tested = split[1] if isinstance(data, SampleData) else data.index[split[1]]
    table, teacher, found = data.samples.copy(), data.samples[:, ::16].copy(), []

    def spy(model, test):
        found.append(np.append(model.scores(data.take(split[0])), model.threshold))
        return experiment.measure(model, test)

    for _ in range(2):
        version = replace(data, samples=table, privileged=teacher)
        run_trial(
            replace(benchmark, data=version, blocks={"all": slice(None)}),
            split,
            [experiment.methods[method]],
            spy,
        )
        table[tested], teacher[tested] = table[tested][..., ::-1] + 5, 0
    np.testing.assert_array_equal(found[0], found[len(found) // 2])


def test_accuracy_uses_the_threshold_from_training(folder):
    data = load("lfw", folder).data
    distance = Model.from_mahalanobis(np.eye(data.samples.shape[1]))
    figures = accuracy(Fitted(distance, threshold=2), data).figures
    assert figures["Accuracy"] == 50 < 68 < figures["At best threshold"]


def test_a_held_out_threshold_follows_the_scale_of_the_refit(folder):
    data = load("lfw", folder).data

    def learner(train):
        scale = 100 if len(train.y) > 0.9 * len(data.y) else 1
        return Fitted(Model.from_mahalanobis(scale * np.eye(data.samples.shape[1])))

    model = with_held_out_threshold(learner, data)
    figures = accuracy(model, data).figures
    assert figures["Accuracy"] > figures["At best threshold"] - 8 > 60


def test_shuffled_attributes_no_longer_describe_the_person(folder):
    data = load("caviar4reid", folder).data
    real, control = (
        np.mean((source(data) > 0) == data.privileged)
        for source in (privileged.attributes, privileged.shuffled)
    )
    assert control < 0.62 < real


def test_tuning_rejects_a_crippling_penalty(folder):
    data = load("caviar4reid", folder).data
    data = data.with_samples(np.column_stack([data.samples, 5 * np.sin(np.arange(160) ** 2)]))
    assert privileged.tuned(ERMML(), [{"alpha": 1e6}, {"alpha": 0}])(data).settings == {"alpha": 0}


@pytest.mark.parametrize(
    ("name", "file", "options", "message"),
    [
        ("market", ".", {}, "must be one of 'viper'"),
        ("viper", ".", {"methods": ["svm"]}, "must be one of 'cosine'"),
        ("viper", ".", {"methods": ["fused-plda"]}, "needs the data set's folder of pictures"),
        ("viper", ".", {"n_trials": 0}, "number of trials"),
        ("viper", "absent.npz", {}, "cannot be read"),
        ("viper", "lfw.npz", {}, "lacks the array 'identity'"),
    ],
)
def test_bad_requests_are_named(folder, name, file, options, message):
    with pytest.raises(ValueError, match=message):
        reproduce(name, folder / file, **options)


def test_bad_data_are_named(tmp_path):
    with pytest.raises(ValueError, match="holds neither"):
        reproduce("ilids", tmp_path)
    (tmp_path / "ilids.npz").write_text("text")
    with pytest.raises(ValueError, match=r"not an \.npz file"):
        reproduce("ilids", tmp_path)
    features, identity, _ = population(10, 2, 3)
    np.savez(tmp_path / "ilids", features=features, identity=identity)
    with pytest.raises(ValueError, match="needs a feature file with attributes"):
        reproduce("privileged-ilids", tmp_path)
    assert "10 trials" in reproduce("ilids", tmp_path, methods=["cosine"], verbose=False)
