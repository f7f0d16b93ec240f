import numpy as np
import pytest

from pvcore.files import Samples, read_scores
from pvcore.files import read_pairs as read_pair_list

NAMES = ["Ann/Ann_0001.jpg", "Ann/Ann_0002.jpg", "Bo/Bo_0001.jpg", "Bo/Bo_0012.jpg"]
SAMPLES = Samples(np.zeros((4, 1)), names=np.array(NAMES))


def read_pairs(*args, **options):
    pairs = read_pair_list(*args, **options)
    return pairs.index, pairs.labels


@pytest.fixture
def save(tmp_path):
    def save(text):
        (tmp_path / "pairs.txt").write_text(text, encoding="utf-8")
        return tmp_path / "pairs.txt"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "0,1,1\n3,1,0\n2,3,1\n",
        "1 2 1\n4 2 -1\n3 4 1\n",
        "0.0e+00 1.0e+00 1.0e+00\n3.0e+00 1.0e+00 0.0e+00\n2.0e+00 3.0e+00 1.0e+00\n",
        "My pairs\n\n;I;J;Same\n0;0;1;TRUE\n1;3;1;FALSE\n2;2;3;TRUE\n",
        "```\ni,j,label\n0,1,1\ni,j,label\n3,1,0\n2,3,1\nTotal,,2\n```\n",
        "Ann_0001,Ann_0002,a,tgt\nBo_0012,Ann_0002,a,imp\nBo_0001,Bo_0012,b,tgt\n",
        "label,second,first,note\n1,1,0,x\n0,1,3,y\n1,3,2,z\n",
        "1 Ann/Ann_0001.jpg Ann/Ann_0002.jpg\n0 Bo_0012.jpg Ann_0002\n1 Bo\\Bo_0001 Bo_0012\n",
        "Ann_0001 Ann_0002 target\nBo_0012 Ann_0002 nontarget\nBo_0001 Bo_0012 target\n",
    ],
)
def test_forms_of_one_list(save, text):
    index, labels = read_pairs(save(text), SAMPLES)
    assert index.dtype == np.int64
    assert index.tolist() == [[0, 1], [3, 1], [2, 3]]
    assert labels.tolist() == [True, False, True]


def test_list_without_labels(save):
    index, labels = read_pairs(save("Bo_0001,Ann_0001\n"), SAMPLES)
    assert index.tolist() == [[2, 0]] and labels is None


def test_lfw(save):
    text = "2\t1\nAnn\t1\t2\nAnn\t1\tBo\t12\nBo\t1\t12\nBo\t1\tAnn\t2\n"
    pairs = read_pair_list(save(text), SAMPLES)
    assert pairs.index.tolist() == [[0, 1], [0, 3], [2, 3], [2, 1]]
    assert pairs.labels.tolist() == [True, False, True, False]
    assert pairs.folds.tolist() == [0, 0, 1, 1]
    assert read_pair_list(save("1\nAnn\t1\t2\nAnn\t1\tBo\t12\n"), SAMPLES).folds is None


@pytest.mark.parametrize(
    "arrays",
    [
        {"pairs": [[1, 2], [2, 3]], "issame": [0, 1], "y": [7, 7, 8, 8]},
        {"i": [1, 2], "j": [2, 3], "y": [0, 1]},
    ],
)
def test_labels_beside_pairs_in_arrays(tmp_path, arrays):
    np.savez(tmp_path / "pairs.npz", **arrays)
    index, labels = read_pairs(tmp_path / "pairs.npz", SAMPLES)
    assert index.tolist() == [[1, 2], [2, 3]] and labels.tolist() == [False, True]


def test_scores_in_arrays(tmp_path):
    np.savez(tmp_path / "s.npz", labels=[True, False], scores=[2.5, -0.5])
    np.save(tmp_path / "s.npy", [[2.5, 1], [-0.5, 0]])
    for name in "s.npz", "s.npy":
        assert [x.tolist() for x in read_scores(tmp_path / name)] == [[2.5, -0.5], [True, False]]
    np.savez(tmp_path / "s.npz", labels=[1, 0, 1], scores=[2.5, -0.5])
    with pytest.raises(ValueError, match="3 of 'labels', 2 of 'scores'"):
        read_scores(tmp_path / "s.npz")


def test_npz(tmp_path):
    np.savez(tmp_path / "pairs.npz", pairs=[[1, 2], [2, 3]], label=[-1, 1], fold=[0, 1])
    pairs = read_pair_list(tmp_path / "pairs.npz", SAMPLES)
    assert pairs.index.tolist() == [[1, 2], [2, 3]]
    assert pairs.labels.tolist() == [False, True]
    assert pairs.folds.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n0,1\n\n2,4\n", "row 4: column 'b' holds 4, but the samples are 0 to 3"),
        ("0,1\n-1,2\n", "row 2: column 1 holds '-1', which is not a row number"),
        ("1,2\n2,3\n", "could be from 0 or from 1"),
        ("Cy Di target\nAnn_0001 Bo_0001 nontarget\n", "row 1: column 1 holds 'Cy'"),
        ("a,b,label\n0,1,1\n0,2,maybe\n", "row 3: column 'label' holds 'maybe'"),
        ("a,b,label\n0,1,1\n0,2,0\n0,3,-1\n", "row 4: column 'label' mixes"),
        ("a,b,match,label\n0,1,1,1\n0,2,1,0\n", "could be column 'match' or column 'label'"),
        ("0,2,1\n1,3,0\n", "cannot tell the samples and the label"),
        ("2\t1\nAnn\t1\t2\n", "row 1: announces 4 pairs, but 1 follow"),
    ],
)
def test_bad_lists_name_the_cause(save, text, expected):
    with pytest.raises(ValueError, match=r"pairs\.txt") as caught:
        read_pairs(save(text), SAMPLES)
    assert expected in str(caught.value)


def test_numbers_that_are_also_names(save):
    samples = Samples(np.zeros((3, 1)), names=np.array(["2", "1", "0"]))
    path = save("1,2\n")
    with pytest.raises(ValueError, match="names or row numbers"):
        read_pairs(path, samples)
    for by, expected in {"name": [1, 0], "row0": [1, 2], "row1": [0, 1]}.items():
        assert read_pairs(path, samples, by=by)[0].tolist() == [expected]


def test_a_short_name_must_be_unique(save):
    samples = Samples(np.zeros((2, 1)), names=np.array(["a/1.wav", "b/1.wav"]))
    with pytest.raises(ValueError, match="names 2 of the samples"):
        read_pairs(save("a/1.wav 1.wav\n"), samples)


@pytest.mark.parametrize("text", ["0,1\nBo_0001,Ann_0001\n", "0,1,2\n2,0,0\n"])
def test_column_numbers_of_pandas_are_no_pair(save, text):
    assert read_pairs(save(text), SAMPLES)[0].tolist() == [[2, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "Ann\t1\t2\nAnn\t1\tBo\t12\n",
        "who pic who2 pic2\nAnn 1 2\nAnn 1 Bo 12\n",
        "who,pic1,pic2,\nAnn,1,2,\nAnn,1,Bo,12\n",
        "Ann_0001.jpg 7\nAnn_0002.jpg 7\nAnn_0001.jpg 0\nBo_0012.jpg 0\n",
        "shot_x,shot_y,Verdict\nAnn_0001,Ann_0002,Yes\nAnn_0001,Bo_0012,No\n",
        "shot_x,shot_y,match\nAnn_0001,Ann_0002,1\nAnn_0001,Bo_0012,0\n",
        "# Two trials of the spring study\nAnn_0001 Ann_0002 tgt\nAnn_0001 Bo_0012 imp\n",
    ],
)
def test_layouts_of_benchmarks_and_of_their_users(save, text):
    index, labels = read_pairs(save(text), SAMPLES)
    assert index.tolist() == [[0, 1], [0, 3]] and labels.tolist() == [True, False]


def test_a_header_that_could_be_a_pair_is_noted(save):
    assert "'Cy', 'Di'" in read_pair_list(save("Cy Di\nAnn_0001 Bo_0001\n"), SAMPLES).notes[0]


def test_trials_between_two_sets(save):
    enrolled = Samples(np.zeros((3, 1)), identities=np.array(["7", "5", "7"]))
    trials = read_pair_list(save("7 Bo_0001 target\n5 Ann_0002 nontarget\n"), enrolled, SAMPLES)
    assert trials.people[trials.index[:, 0]].tolist() == ["7", "5"]
    assert trials.index[:, 1].tolist() == [2, 1]
    assert read_pair_list(save("1,4\n3,2\n"), enrolled, SAMPLES).index.tolist() == [[0, 3], [2, 1]]
    with pytest.raises(ValueError, match="row 2: column 1 holds '6', who is not enrolled"):
        read_pair_list(save("7 Bo_0001 target\n6 Ann_0002 nontarget\n"), enrolled, SAMPLES)


@pytest.mark.parametrize(
    ("text", "needs_key"),
    [
        ("a c -0.5\nb a 2.5\nx y 0.1\n", True),
        ("-0.5 a c\n2.5 a b\n", True),
        ("a b 2.5 target\na c -0.5 nontarget\n", False),
        ("2.5 target\n-0.5 nontarget\n", False),
        ("1 2.5\n0 -0.5\n", False),
        ("first,second,score,accepted,probability,label\na,b,2.5,1,.9,1\na,c,-.5,1,.6,0\n", False),
    ],
)
def test_score_files(save, tmp_path, text, needs_key):
    (tmp_path / "key").write_text("a b target\na c nontarget\n")
    scores, same = read_scores(save(text), tmp_path / "key" if needs_key else None)
    assert scores.tolist() == [2.5, -0.5] and same.tolist() == [True, False]


@pytest.mark.parametrize("segment", ["segmentid", "segment"])
def test_the_layout_of_nists_speaker_evaluations(save, tmp_path, segment):
    key = tmp_path / "key"
    header = f"modelid {segment} side targettype phone_match"
    key.write_text(f"{header}\nm s a target Y\nm s b nontarget N\n".replace(" ", "\t"))
    scores, same = read_scores(save(f"modelid {segment} side LLR\nm s b -0.5\nm s a 2.5\n"), key)
    assert scores.tolist() == [2.5, -0.5] and same.tolist() == [True, False]
    with pytest.raises(ValueError, match=r"the score of 'm s' could be -0\.5 or 2\.5"):
        read_scores(save("m s -0.5\nm s 2.5\n"), key)

    def among(*names):
        return read_pairs(key, Samples(np.zeros((len(names), 1)), names=np.array(names)))[0]

    assert among("m", "s-B", "s-A").tolist() == [[0, 2], [0, 1]]
    with pytest.raises(ValueError, match="tests both sides of 's'"):
        among("m", "s")


@pytest.mark.parametrize(
    ("scores", "key"),
    [
        ("1 2 0.5\n3 4 0.7\n", "1 2 target\n4 3 nontarget\n"),
        ("a a 0.5\nb a 0.7\n", "a a target\na b nontarget\n"),
        ("modelid segmentid llr\na c 0.5\nb a 0.7\n", "a c target\na b nontarget\n"),
    ],
)
def test_a_model_and_a_recording_do_not_change_places(save, tmp_path, scores, key):
    (tmp_path / "key").write_text(key)
    with pytest.raises(ValueError, match=r"row 2: .* has no score"):
        read_scores(save(scores), tmp_path / "key")


def test_a_person_and_a_sample_of_one_name(save):
    names, people = np.array(["ann", "ann2", "bo"]), np.array(["ann", "ann", "bo"])
    samples = Samples(np.zeros((3, 1)), identities=people, names=names)
    path = save("ann bo nontarget\nbo ann2 nontarget\n")
    with pytest.raises(ValueError, match="'ann' could be a person or a sample"):
        read_pair_list(path, samples)
    assert read_pairs(path, samples, by="name")[0].tolist() == [[0, 2], [2, 1]]
    assert read_pairs(path, samples, by="person")[0].tolist() == [[0, 2], [1, 1]]
    assert read_pairs(save("bo ann2 nontarget\n"), samples)[0].tolist() == [[2, 1]]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("match,ground_truth", "could be column 'match' or column 'ground_truth'"),
        ("same,actual", "could be column 'same' or column 'actual'"),
        ("verified,actual", "has no labels; name their column"),
        ("verified", "column 'verified' could be the truth or a tool's decision"),
        ("match", "column 'match' could be the truth or a tool's decision"),
    ],
)
def test_a_tools_decision_is_not_taken_for_the_truth(save, header, cause):
    names, scores = header.split(","), np.arange(6) / 10
    columns = [(scores > 0.25).tolist(), [False, True] * 3][: len(names)]
    rows = zip("abcdef", "ghijkl", scores, *columns, strict=True)
    path = save(f"first,second,score,{header}\n" + "\n".join(",".join(map(str, r)) for r in rows))
    with pytest.raises(ValueError, match=cause):
        read_scores(path)
    assert read_scores(path, label=names[-1])[1].tolist() == columns[-1]


@pytest.mark.parametrize("text", ["3\n2\n", "score\n3.0\n2.0\n", "a b 3.0\na c 2.5\n"])
def test_genuine_and_impostor_scores_in_two_files(save, tmp_path, text):
    np.save(tmp_path / "impostor", [0.5, -1, 0])
    scores, same = read_scores(save(text), impostor=tmp_path / "impostor.npy")
    assert scores[~same].tolist() == [0.5, -1, 0] and scores[same].round().tolist() == [3, 2]


def test_every_trial_needs_a_score_and_a_label(save, tmp_path):
    (tmp_path / "key").write_text("1 a b\n0 a c\n")
    with pytest.raises(ValueError, match="row 2: 'a c' has no score"):
        read_scores(save("a b 0.5\n"), tmp_path / "key")
    with pytest.raises(ValueError, match="has no labels"):
        read_scores(save("a b 0.5\n"))
