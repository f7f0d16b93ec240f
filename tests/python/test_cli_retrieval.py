"""Queries against a gallery, audits and clusters, against NumPy and the library."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

import pvcore
from commands import column, embeddings, refusal, run

X, Y = embeddings(0, 30, each=6, noise=1.3)
CAMERAS = np.arange(len(X)) % 3
GROUPS = np.where(np.arange(len(X)) < 60, "<b>young", "old")
NAMES = np.array([f"{who}_c{CAMERAS[at]}_{at}.png" for at, who in enumerate(Y)])
IS_QUERY = np.arange(len(X)) % 6 < 2
Q, G = X[IS_QUERY], X[~IS_QUERY]
SCORES, SAME = cosine_similarity(Q, G), Y[IS_QUERY, None] == Y[~IS_QUERY]
ACROSS = CAMERAS[IS_QUERY, None] != CAMERAS[~IS_QUERY]
PLAIN = "evaluate cosine queries.npz --gallery gallery.npz --json"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in ("queries", IS_QUERY), ("gallery", ~IS_QUERY), ("all", slice(None)):
        labels = {"identity": Y, "camera": CAMERAS, "name": NAMES, "age": GROUPS}
        np.savez(name, features=X[rows], **{key: value[rows] for key, value in labels.items()})


def test_only_pairs_across_cameras_count():
    found = run(f"{PLAIN} --camera camera")
    assert found["n_same"] == np.sum(SAME & ACROSS)
    assert found["auc"] == pytest.approx(roc_auc_score(SAME[ACROSS], SCORES[ACROSS]))
    best = np.where(SAME & ~ACROSS, -np.inf, SCORES).argmax(axis=1)
    assert found["rank1"] == pytest.approx(SAME[np.arange(len(Q)), best].mean())
    assert run(f"{PLAIN} --identity-from prefix --camera-from _c(.)_") == found


def test_each_side_has_its_own_arrays_and_identity_file():
    expected = run(PLAIN)
    assert expected["rank1"] == pytest.approx(SAME[np.arange(len(Q)), SCORES.argmax(1)].mean())
    numbers = np.unique(Y, return_inverse=True)[1]
    arrays = {"q": Q, "g": G, "q_who": numbers[IS_QUERY], "g_who": numbers[~IS_QUERY]}
    scipy.io.savemat("both.mat", arrays)
    line = "evaluate cosine both.mat --array q --identity q_who --gallery both.mat --json"
    assert run(f"{line} --gallery-array g --gallery-identity g_who") == expected
    for name, rows in ("q", IS_QUERY), ("g", ~IS_QUERY):
        np.save(name, X[rows])
        Path(f"{name}.txt").write_text("\n".join(Y[rows]))
    line = "evaluate cosine q.npy --identity-file q.txt --gallery g.npy --json"
    assert run(f"{line} --gallery-identity-file g.txt") == expected
    assert "--gallery-identity-file" in refusal(line)
    rows = run("search both.mat both.mat --query-array q --gallery-array g -k 1 --json")
    assert column(rows, "match") == SCORES.argmax(axis=1).tolist()


def test_no_sample_is_its_own_match():
    alone = run("evaluate cosine all.npz --json")
    assert run("evaluate cosine all.npz --gallery all.npz --json") == alone
    assert "warning: all.npz: holds the queries" in run.err and alone["rank1"] < 1
    scores = cosine_similarity(X) - 2 * np.eye(len(X))
    found = run("evaluate cosine queries.npz --gallery all.npz --json")
    assert found["rank1"] == pytest.approx(np.mean(Y[scores.argmax(1)] == Y, where=IS_QUERY))
    assert found["n_same"] == 5 * len(Q)
    for queries, rows in ("all.npz", slice(None)), ("queries.npz", IS_QUERY):
        listed = run(f"search all.npz {queries} -k 1 --json")
        assert column(listed, "match") == NAMES[scores.argmax(1)[rows]].tolist()


def test_junk_is_left_out():
    expected = run(PLAIN)
    labels = [*Y[~IS_QUERY], *["-1"] * len(Q)]
    np.savez("gallery.npz", features=np.vstack([G, Q + 0.01]), identity=labels)
    assert run(PLAIN) == expected and "60 samples of junk (-1) are left out" in run.err
    assert run(f"{PLAIN} --junk -1") == expected
    rows = run("search gallery.npz queries.npz --junk -1 -k 1 --json")
    assert column(rows, "match") == SCORES.argmax(axis=1).tolist()


@pytest.mark.parametrize(
    ("array", "spell", "cause"),
    [("camera", "c{}", "camera '0' and the gallery has 'c0'"), ("identity", "0{}", "has '00'")],
)
def test_labels_spelt_in_two_ways_are_refused(array, spell, cause):
    for name, rows in ("queries", IS_QUERY), ("gallery", ~IS_QUERY):
        labels = {"identity": np.arange(len(X))[rows] // 6, "camera": CAMERAS[rows]}
        if name == "gallery":
            labels[array] = list(map(spell.format, labels[array]))
        np.savez(name, features=X[rows], **labels)
    assert cause in refusal(f"{PLAIN} --camera camera")


def test_repeated_rows_change_no_figure():
    lines = [PLAIN, f"{PLAIN} --camera camera", "evaluate cosine all.npz --group age --json"]
    expected = list(map(run, lines))
    for name in "queries.npz", "gallery.npz", "all.npz":
        with np.load(name) as stored:
            twice = {key: np.concatenate([array, array[:50]]) for key, array in stored.items()}
        np.savez(name, **twice)
    for line, figures in zip(lines, expected, strict=True):
        assert run(line) == figures and "50 samples repeat" in run.err
    Path("pairs").write_text("first,second,label\n0,1,1\n0,180,1\n0,9,0\n")
    assert run("evaluate cosine all.npz --pairs pairs --json")["n_same"] == 1


def test_a_copy_under_another_camera_is_no_match():
    np.savez("copies", features=X, identity=Y, camera=np.full(len(X), 7))
    found = run("evaluate cosine queries.npz --gallery copies.npz --camera camera --json")
    assert found == run("evaluate cosine queries.npz --gallery all.npz --json")


def test_markets_own_average_precision():
    expected = pvcore.metrics.retrieval(SCORES, Y[IS_QUERY], Y[~IS_QUERY], trapezoid=True).mean_ap
    assert run(f"{PLAIN} --trapezoid")["mean_ap"] == pytest.approx(expected)
    assert expected < run(PLAIN)["mean_ap"]


@pytest.mark.parametrize("failing", ["pvcore.plot.report", "pvcore._cli.findings.write_json"])
def test_outputs_are_written_all_or_none(monkeypatch, failing):
    def fail(*_, **__):
        raise OSError("the disk is full")

    pytest.importorskip("matplotlib")
    Path("report.html").write_text("old")
    line = "evaluate cosine all.npz -o figures.json --report report.html"
    monkeypatch.setattr("pvcore.plot.report", lambda *_, **__: "new")  # Drawing is slow.
    monkeypatch.setattr(failing, fail)
    assert "the disk is full" in refusal(line)
    assert "named for two outputs" in refusal(line.replace("report.html", "figures.json"))


def test_search_leaves_out_the_querys_camera():
    best = np.where(ACROSS, SCORES, -np.inf).argmax(axis=1)
    run("enrol saved.pvc gallery.npz --model cosine --camera camera")
    for gallery, names in ("gallery.npz", NAMES[~IS_QUERY]), ("saved.pvc", np.arange(len(G))):
        rows = run(f"search {gallery} queries.npz --camera camera -k 1 --json")
        assert column(rows, "match") == names[best].tolist()


def test_reranking_is_the_librarys():
    model = pvcore.Cosine(centre=False).fit(G)
    ids = Y[IS_QUERY], Y[~IS_QUERY]
    expected = pvcore.metrics.retrieval_from_model(model, Q, G, *ids, rerank=True).mean_ap
    assert run(f"{PLAIN} --rerank")["mean_ap"] == pytest.approx(expected)
    assert run(PLAIN)["mean_ap"] != pytest.approx(expected)
    scores = pvcore.Gallery(model, G).search(Q, 3, rerank=True)[0]
    rows = run("search gallery.npz queries.npz --rerank -k 3 --json")
    np.testing.assert_allclose(column(rows, "score"), scores.ravel())


def test_the_sheet_shows_each_query_beside_its_matches():
    pytest.importorskip("pvcore.images")
    from PIL import Image

    Path("crops").mkdir()
    for at, name in enumerate(NAMES):
        Image.new("RGB", (8, 16), (at, 0, 255)).save(f"crops/{name}")
    line = "search gallery.npz queries.npz -k 2 --sheet best.png --pictures crops"
    run(line)
    pixels = np.asarray(Image.open("best.png"))
    first_row = [red for red, green, blue in pixels[70] if (green, blue) == (0, 255)]
    best = np.flatnonzero(~IS_QUERY)[np.argsort(-SCORES[0])[:2]]
    assert list(dict.fromkeys(first_row)) == [0, *best]
    Path("crops", NAMES[0]).unlink()
    assert f"has no pictures called '{NAMES[0]}'" in refusal(line)


def test_error_rates_by_group():
    audit = run("evaluate cosine all.npz --group age --threshold 0.2 --json")["audit"]
    accepted, different = cosine_similarity(X[:60]) > 0.2, Y[:60, None] != Y[:60]
    young = audit["groups"]["<b>young"]
    assert young["far"] == pytest.approx(accepted[different].mean()) and young["n_people"] == 10
    assert young["far_interval"][0] < young["far"] < young["far_interval"][1]
    assert "group old" in run("evaluate cosine all.npz --group age")
    assert "far (group old)" in run("evaluate cosine all.npz --group age --csv")
    between = run(f"{PLAIN} --group age --threshold 0.2")
    assert between["audit"]["overall"]["far"] == pytest.approx(between["far_at_threshold"])


def test_the_report_is_one_page_in_which_names_stay_text():
    pytest.importorskip("matplotlib")
    run("evaluate cosine all.npz --group age --report report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;young" in page and "<b>young" not in page and "raw cosine" in page


def test_cluster():
    album, who = embeddings(1, 25)
    np.save("album.npy", album)
    np.savez("held.npz", **dict(zip(("features", "identity"), embeddings(2, 150), strict=True)))
    run("calibrate cosine held.npz --far 0.001 -o model.pvc")
    for line in "model.pvc album.npy", "cosine album.npy --threshold 0.6":
        assert adjusted_rand_score(who, column(run(f"cluster {line} --json"), "cluster")) > 0.9
