import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVR, LinearSVC

from pvcore import AttributeDetectors
from pvcore.model_selection import IdentityKFold

rng = np.random.default_rng(0)
y = np.repeat(np.arange(60), 2)
centres = rng.normal(size=(60, 6))
X = centres[y] + 0.05 * rng.normal(size=(120, 6))
attributes = centres[y, :2] > 0


def test_outputs_equal_cross_val_predict():
    folds = IdentityKFold(4, shuffle=True, random_state=0).split(X, y)
    expected = cross_val_predict(Ridge(), X, attributes.astype(float), cv=folds)
    detectors = AttributeDetectors(Ridge(), 4, scale=False)
    np.testing.assert_allclose(detectors.fit_transform(X, attributes, y), expected)
    np.testing.assert_allclose(detectors.transform(X), Ridge().fit(X, attributes).predict(X))


def test_a_detector_cannot_recall_its_own_people():
    arbitrary = (np.random.default_rng(1).random((60, 20)) < 0.5)[y]
    detectors = AttributeDetectors(KNeighborsClassifier(1), scale=False)
    assert np.mean(detectors.fit_transform(X, arbitrary, y) == arbitrary) < 0.6
    assert np.mean(detectors.transform(X) == arbitrary) == 1


@pytest.mark.parametrize("estimator", [None, LogisticRegression(), LinearSVC(), SVR()])
def test_any_estimator_copes_with_constant_and_rare_attributes(estimator):
    given = np.column_stack([attributes, y < 0, y == 3])
    outputs = AttributeDetectors(estimator).fit_transform(X, given, y)
    assert np.mean((outputs[:, :2] > 0) == attributes) > 0.8
    assert np.ptp(outputs[:, 2]) == 0
    assert np.all(outputs[::2, 0] != outputs[1::2, 0])
    assert outputs.var(axis=0).sum() == pytest.approx(X.var(axis=0).sum())


def test_the_default_follows_the_unit_of_the_features():
    outputs = AttributeDetectors().fit_transform(X, attributes, y)
    moved = AttributeDetectors().fit_transform(1000 * X + 5, attributes, y.astype(str))
    np.testing.assert_allclose(moved, 1000 * outputs)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="attributes has 60 rows"):
        AttributeDetectors().fit(X, attributes[::2], y)
    with pytest.raises(ValueError, match="Column 0 of attributes has more than two"):
        AttributeDetectors(LinearSVC()).fit(X, X, y)
    with pytest.raises(ValueError, match="X has 2 features"):
        AttributeDetectors().fit(X, attributes, y).transform(X[:, :2])
