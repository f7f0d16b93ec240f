"""Tensors, Arrow, masked arrays and data frames that scikit-learn is told to make."""

import numpy as np
import pyarrow as pa
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

import pvcore
from estimators import people
from pvcore.metrics import retrieval

DATA = people()
X, Y = DATA
MODEL = pvcore.XQDA().fit(X, Y)


def ignoring(ignore_ids):
    """The mAP of a query whose match ranks behind one picture of identity 0."""
    return retrieval([[2.0, 1.0]], [1], [0, 1], ignore_ids=ignore_ids).mean_ap


@pytest.mark.parametrize(
    "junk",
    [0, [0], {0}, np.array(0), np.array([0]), pa.array([0]), pa.chunked_array([[0]])],
    ids=str,
)
def test_ignored_identities_may_come_in_any_container(junk):
    assert (ignoring(()), ignoring(junk)) == (0.5, 1)


def test_the_columns_of_an_arrow_table_are_checked_by_name():
    table = pa.table(dict(zip("abcde", X.T, strict=True)))
    model = pvcore.XQDA().fit(table, pa.array(Y))
    assert model.feature_names_in_.tolist() == list("abcde")
    assert_array_equal(model.score_matrix(table, table), MODEL.score_matrix(X, X))
    shuffled = table.select(list("bacde"))
    for call in model.transform, model.embed_queries, pvcore.Gallery(model, table).search:
        with pytest.raises(ValueError, match=r"column 0 of . is 'b'"):
            call(shuffled)


@pytest.mark.parametrize(
    "labels",
    [
        np.ma.masked_array(Y, np.arange(len(Y)) == 3),
        np.ma.masked_array(Y.astype(str), np.arange(len(Y)) == 3),
        np.where(np.arange(len(Y)) == 3, np.datetime64("NaT", "D"), Y.astype("datetime64[D]")),
        np.where(np.arange(len(Y)) == 3, np.timedelta64("NaT", "s"), Y.astype("timedelta64[s]")),
        pa.array(Y, mask=np.arange(len(Y)) == 3),
    ],
    ids=["masked integers", "masked names", "dates", "durations", "Arrow"],
)
def test_a_missing_label_is_nobody(labels):
    for call in pvcore.XQDA().fit, pvcore.Gallery(MODEL).add:
        with pytest.raises(ValueError, match=r"missing label .* in row 3"):
            call(X, labels)


def test_torch_tensors():
    torch = pytest.importorskip("torch")
    features, labels = torch.tensor(X, requires_grad=True), torch.tensor(Y)
    assert pvcore.XQDA().fit(features, labels).threshold_ == MODEL.threshold_
    short = features.bfloat16()
    assert_array_equal(MODEL.transform(short), MODEL.transform(short.detach().float().numpy()))
    assert ignoring(torch.tensor([0])) == ignoring(torch.tensor(0)) == 1
    gallery = pvcore.Gallery(MODEL)
    gallery.add(features[0], labels[0])
    assert labels[0] in gallery and gallery.identify(short[0]) == Y[0]


def test_the_bfloat16_of_jax():
    short = X.astype(pytest.importorskip("ml_dtypes").bfloat16)
    assert_array_equal(MODEL.transform(short), MODEL.transform(short.astype(np.float32)))


@pytest.mark.filterwarnings("ignore:The privileged features are constant")
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_transform_output_changes_no_model(library):
    frames = pytest.importorskip(library)
    index, same = DATA.listed()
    pairs, attributes = pvcore.Pairs(X, index), np.random.default_rng(0).random((Y.max() + 1, 2))[Y]

    def scores():
        whitened = make_pipeline(pvcore.Whitener(), pvcore.PLDA())
        models = [
            pvcore.Verifier(verbose=False).fit(X, Y, privileged=attributes),
            pvcore.LADF(prior=whitened, loss="log").fit(X, Y),
            pvcore.as_model(whitened.fit(X, Y)),
            pvcore.as_model(whitened.fit(pairs, same)),
        ]
        return [model.pair_score(pairs) for model in models] + [
            whitened.decision_function(X[index])
        ]

    expected = scores()
    with sklearn.config_context(transform_output=library):
        assert_allclose(scores(), expected, atol=1e-6)
        assert isinstance(MODEL.transform(X), frames.DataFrame)
        assert isinstance(pvcore.Whitener().fit_transform(X, Y), frames.DataFrame)
