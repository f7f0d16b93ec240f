"""The commands, from files to answers, against the library and scikit-learn."""

import csv
import io
import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

import pvcore
from commands import COLUMNS, embeddings, people, refusal, run, save
from pvcore._cli import main

COMMANDS = "demo extract fit calibrate evaluate verify enrol remove search cluster info reproduce"
QUICK = ["--learner", "xqda", "-j", "1"]


X, Y = people(1)
PAIRS = np.array([(i, i + step) for i in range(0, 152, 4) for step in (1, 2, 4, 5)])
SAME = Y[PAIRS[:, 0]] == Y[PAIRS[:, 1]]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    save(folder / "train.csv", *people(0))
    arguments = [folder / "train.csv", "--identity", "person", "--far", 0.01, *QUICK]
    assert main(["fit", *map(str, arguments), "-o", str(folder / "model.pvc")]) == 0
    return pvcore.load(folder / "model.pvc")


@pytest.fixture(autouse=True)
def files(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted.save("model.pvc")
    save("test.csv", X, Y)
    lines = [f"{int(same)} s{i} s{j}\n" for (i, j), same in zip(PAIRS, SAME, strict=True)]
    (tmp_path / "trials.txt").write_text("".join(lines))


@pytest.mark.parametrize("command", COMMANDS.split())
def test_help_has_an_example(command):
    assert f"example:\n  pvcore {command}" in run(f"{command} --help")


def test_version():
    assert run("--version") == f"pvcore {pvcore.__version__}\n"


def test_fit_equals_the_library(fitted):
    own = pvcore.Verifier(far=0.01, learner="xqda").fit(*people(0))
    np.testing.assert_allclose(fitted.score_matrix(X, X), own.score_matrix(X, X), atol=1e-8)
    assert fitted.threshold_ == pytest.approx(own.threshold_)
    assert fitted.feature_names_in_.tolist() == COLUMNS


@pytest.mark.parametrize(
    "options",
    [
        "--identity person --camera cam --far 0.01",
        "--identity person --learner LADF --set C=3 --set loss=log --components 6",
        "--identity person --learner plda --whiten raw --memory 64",
        "--pairs trials.txt --learner kissme --whiten none",
        "--identity person --learner ermml+ --privileged extra.npy",
    ],
)
def test_ways_to_fit(options):
    np.save("extra.npy", X[:, [0, 1, 3, 4]])
    assert run(f"fit test.csv {options} -j 1 -o new.pvc --json")["calibrated"]
    unseen, identities = people(2)
    cameras = np.arange(len(unseen)) % 2
    assert pvcore.load("new.pvc").score(unseen, identities, cameras=cameras) > 0.9


def test_a_confidence_makes_the_threshold_stricter():
    line = "fit test.csv --identity person --far 0.05 -o new.pvc --json"
    usual, sure = run(line, *QUICK), run(f"{line} --confidence 0.95", *QUICK)
    assert sure["confidence"] == 0.95 and sure["threshold"] > usual["threshold"]


def test_blocks_are_fused():
    line = "fit test.csv --identity person --fuse-blocks -o new.pvc --json"
    assert run(line, *QUICK)["n_terms"] >= 2
    assert pvcore.load("new.pvc").blocks == {"a": slice(0, 3), "b": slice(3, 6)}


def test_a_file_without_identities_is_fitted_without():
    X, _ = embeddings(0, 60)
    np.save("album.npy", X)
    run("fit album.npy -o album.pvc")
    assert "no identities were found" in run.err
    expected = pvcore.Verifier().fit(X)
    assert pvcore.load("album.pvc").threshold_ == pytest.approx(expected.threshold_)


def test_evaluate(fitted):
    found = run("evaluate model.pvc test.csv --identity person --json")
    upper = np.triu_indices(len(X), 1)
    same = (Y[:, None] == Y)[upper]
    cosines = cosine_similarity(X)
    for figures, scores in (found, fitted.score_matrix(X, X)), (found["cosine"], cosines):
        assert figures["auc"] == pytest.approx(roc_auc_score(same, scores[upper]))
        np.fill_diagonal(scores, -np.inf)
        assert figures["rank1"] == pytest.approx(np.mean(Y[scores.argmax(axis=1)] == Y))
    impostors = fitted.score_matrix(X, X)[upper][~same]
    assert found["far_at_threshold"] == pytest.approx(np.mean(impostors > fitted.threshold_))
    assert found["eer"] < found["cosine"]["eer"] / 2
    assert "raw cosine" in run("evaluate model.pvc test.csv --identity person")


def test_evaluate_with_cameras_pairs_or_a_gallery(fitted):
    assert run("evaluate model.pvc test.csv --identity person --camera cam --json")["n_same"] == 160
    listed = run("evaluate model.pvc test.csv --pairs trials.txt --far 0.1 --json")
    assert listed["auc"] == pytest.approx(roc_auc_score(SAME, fitted.pair_score(X[PAIRS])))
    assert listed["rank1"] is None
    save("queries.csv", X[1::4], Y[1::4])
    save("gallery.csv", X[::4], Y[::4])
    found = run("evaluate model.pvc queries.csv --gallery gallery.csv --identity person --json")
    scores = fitted.score_matrix(X[1::4], X[::4])
    assert found["rank1"] == pytest.approx(np.mean(scores.argmax(axis=1) == np.arange(40)))
    assert found["auc"] == pytest.approx(roc_auc_score(np.eye(40).ravel(), scores.ravel()))


def test_plots(tmp_path):
    pytest.importorskip("matplotlib")
    run("evaluate model.pvc test.csv --identity person --plots new/plots")
    for name in "roc", "det", "scores", "cmc":
        assert (tmp_path / f"new/plots/{name}.png").read_bytes().startswith(b"\x89PNG")


def test_columns_are_matched_by_name():
    save("turned.csv", X[:, ::-1], Y, [name.upper() for name in COLUMNS[::-1]])
    line = "evaluate model.pvc {} --identity person --json"
    assert run(line.format("turned.csv")) == run(line.format("test.csv"))


def test_verify_listed_pairs(fitted):
    rows = run("verify model.pvc test.csv --pairs trials.txt --json")
    column = {key: [row[key] for row in rows] for key in rows[0]}
    assert (rows[0]["first"], rows[0]["second"]) == ("s0.jpg", "s1.jpg")
    np.testing.assert_allclose(column["score"], fitted.pair_score(X[PAIRS]))
    np.testing.assert_allclose(column["probability"], fitted.predict_proba(X[PAIRS])[:, 1])
    assert column["accepted"] == fitted.predict(X[PAIRS]).tolist()
    assert column["label"] == SAME.tolist()


def test_verify_one_against_many(fitted):
    np.save("one.npy", X[0])

    def accepted(option):
        rows = run(f"verify model.pvc one.npy --against test.csv {option} --json")
        return np.array([row["accepted"] for row in rows])

    scores = fitted.score_matrix(X[:1], X)[0]
    assert np.array_equal(accepted("--threshold -1.5"), scores > -1.5)
    assert accepted("--far 0.2").sum() > accepted("--far 0.02").sum()


def test_search(fitted):
    np.save("queries.npy", X[:3] + 0.1)
    rows = run("search model.pvc test.csv queries.npy --identity person -k 2 --json")
    best = np.argsort(-fitted.score_matrix(X[:3] + 0.1, X), axis=1)[:, :2]
    expected = [(q, r + 1, f"s{i}.jpg", Y[i]) for (q, r), i in np.ndenumerate(best)]
    assert [tuple(row.values())[:4] for row in rows] == expected
    assert len(run("search model.pvc test.csv queries.npy -k 999 --json")) == 3 * len(X)


def test_identify_names_people_and_not_strangers():
    save("gallery.csv", X[:8], Y[:8])
    np.save("queries.npy", [X[0], -X[0]])
    line = "search model.pvc gallery.csv queries.npy --identity person --identify --fpir 0.05"
    assert [row["identity"] for row in run(f"{line} --json")] == [Y[0], None]


def test_names_stay_text(tmp_path):
    save("gallery.csv", X[:3], ["=1+1", "007", "Zoë\x1b[2J"])
    line = "search model.pvc gallery.csv gallery.csv --identity person -k 3"
    run(f"{line} -o found.csv")
    rows = csv.DictReader(io.StringIO((tmp_path / "found.csv").read_text("utf-8-sig")))
    assert {row["identity"] for row in rows} == {"'=1+1", "'007", "Zoë\x1b[2J"}
    assert "Zoë\\x1b[2J" in run(line)


def test_info(fitted):
    model = run("info model.pvc --json")
    assert (model["columns"], model["far"]) == (COLUMNS, 0.01)
    assert model["summary"] == fitted.summary()
    samples = run("info test.csv --identity person --ignore b2 --json")
    assert (samples["n_samples"], samples["n_features"], samples["n_identities"]) == (160, 5, 40)
    assert "note: test.csv: column 'cam' is not used" in run.err
    pvcore.Gallery(fitted, X, Y).save("gallery.pvc")
    assert run("info gallery.pvc --json")["n_samples"] == 160
    assert "blas" in run("info --json")
    assert run("info model.pvc --csv").startswith('"file","kind"')


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit bad.csv --identity person -o m.pvc", "bad.csv, row 3: column 'a1' holds 'n/a'"),
        ("fit none.csv --identity person -o m.pvc", "none.csv: No such file"),
        ("fit test.csv --identity who -o m.pvc", "test.csv: has no column 'who'"),
        ("fit test.csv --identity image -o m.pvc", "test.csv: No identity"),
        ("fit bad.csv --identity person -o none/m.pvc", "its folder does not exist"),
        ("fit test.csv --identity person -o ./test.csv", "is also an input"),
        ("fit test.csv --identity person -o .", "is a folder"),
        ("fit test.csv --learner ladf --set c=1 -o m.pvc", "ladf has no parameter 'c'"),
        ("fit test.csv --identity person --learner ladf --set C=big -o m.pvc", "C must be"),
        ("evaluate test.csv test.csv --identity person", "test.csv"),
        ("evaluate none.pvc test.csv --identity person", "none.pvc"),
        ("evaluate model.pvc narrow.npy", "narrow.npy: has 2 unnamed features"),
        ("evaluate model.pvc test.csv -o out.xlsx", "name a .csv or .json file"),
        ("verify model.pvc test.csv", "--pairs FILE or --against FILE"),
        ("verify model.pvc test.csv --against few.npy", "few.npy: has 2 samples"),
        ("verify model.pvc test.csv --pairs trials.txt --csv -o model.pvc", "is also an input"),
        ("search model.pvc test.csv test.csv --identify", "test.csv: has no identities"),
        ("demo narrow.npy", "narrow.npy: the demo reads"),
        ("reproduce viper none.npz", "none.npz"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, line, cause):
    (tmp_path / "bad.csv").write_text("person,a0,a1\nx,0.5,1.5\nx,0.25,n/a\n")
    np.save("narrow.npy", X[:, :2])
    np.save("few.npy", X[:2])
    assert cause in refusal(line)


def test_bad_option_gets_one_line():
    run("fit test.csv --far 5 -o m.pvc", status=2)
    assert run.err.count("\n") == 1 and "'5' is not between 0 and 1" in run.err


@pytest.mark.filterwarnings("default")
def test_warnings_are_plain_lines():
    run("evaluate model.pvc test.csv --identity person --far 1e-9 -q")
    assert run.err.startswith("warning: A FAR of 1e-09 needs") and ".py" not in run.err


def test_ctrl_c_is_quiet(monkeypatch, tmp_path):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    monkeypatch.setattr(pvcore.Verifier, "fit", interrupt)
    run("fit test.csv --identity person --camera cam -o new.pvc -q", status=130)
    assert run.err == "" and not (tmp_path / "new.pvc").exists()


def test_a_closed_pipe_is_quiet_and_any_terminal_shows_any_name():
    save("gallery.csv", -X, ["Zoë"] * len(X))
    line = "search model.pvc gallery.csv test.csv --identity person -k 100"
    with subprocess.Popen(
        [sys.executable, "-m", "pvcore", *line.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    ) as process:
        assert b"Zo\\xeb" in process.stdout.read(200)
        process.stdout.close()
        assert process.stderr.read() == b""


def test_demo():
    rows = {row["method"]: row for row in run("demo --json")}
    assert "generated" in run.err
    cosine = rows.pop("Raw cosine")
    del rows["Centred cosine"]
    assert {"LADF", "ERMML", "ERMML+"} <= set(rows)
    for row in rows.values():
        assert row["eer"] < cosine["eer"] and row["rank1"] > cosine["rank1"]


def test_demo_on_a_file():
    np.savez("own.npz", features=X, identity=Y, test_identities=[np.unique(Y)[:15]])
    printed = run("demo own.npz")
    assert "Training on 25 people and testing on 15" in printed and "generated" not in printed
    assert "LADF" in printed
