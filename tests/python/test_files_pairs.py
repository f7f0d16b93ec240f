import numpy as np
import pytest

from pvcore._files import Samples, read_pair_list, read_pairs

NAMES = ["Ann/Ann_0001.jpg", "Ann/Ann_0002.jpg", "Bo/Bo_0001.jpg", "Bo/Bo_0012.jpg"]
SAMPLES = Samples(np.zeros((4, 1)), names=np.array(NAMES))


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
