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
        ("1,2\n2,3\n", "from 0 or from 1"),
        ("Cy Di target\nAnn_0001 Bo_0001 nontarget\n", "row 1: column 1 holds 'Cy'"),
        ("a,b,label\n0,1,1\n0,2,maybe\n", "row 3: column 'label' holds 'maybe'"),
        ("a,b,label\n0,1,1\n0,2,0\n0,3,-1\n", "row 4: column 'label' mixes"),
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


def test_the_layout_of_nists_speaker_evaluations(save, tmp_path):
    key = "modelid segmentid side targettype gender\na b a target f\na c a nontarget f\n"
    (tmp_path / "key").write_text(key.replace(" ", "\t"))
    text = "modelid segmentid side LLR\na c a -0.5\na b a 2.5\n"
    scores, same = read_scores(save(text.replace(" ", "\t")), tmp_path / "key")
    assert scores.tolist() == [2.5, -0.5] and same.tolist() == [True, False]


def test_every_trial_needs_a_score_and_a_label(save, tmp_path):
    (tmp_path / "key").write_text("1 a b\n0 a c\n")
    with pytest.raises(ValueError, match="row 2: 'a c' has no score"):
        read_scores(save("a b 0.5\n"), tmp_path / "key")
    with pytest.raises(ValueError, match="has no labels"):
        read_scores(save("a b 0.5\n"))
