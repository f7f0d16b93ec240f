"""The descriptors, on generated pictures."""

import numpy as np
import pytest
from scipy.linalg import logm

cv2 = pytest.importorskip("cv2")

from pvcore.images import DESCRIPTORS, _arrays, _gog, _lbp, _lomo, describe  # noqa: E402

LENGTHS = {
    "lomo": 47440,
    "gog": 26397,
    "point-sift": 3456,
    "dense-sift": 16896,
    "face-lbp": 14160,
    "head-lbp": 15576,
}
FACE_DESCRIPTORS = ["point-sift", "dense-sift", "face-lbp", "head-lbp"]


def blotches(seed, size=(250, 250)):
    coarse = np.random.default_rng(seed).integers(40, 200, (24, 24, 3), dtype=np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


@pytest.mark.parametrize("name", DESCRIPTORS)
@pytest.mark.parametrize(
    "picture",
    [blotches(0, (17, 39)), blotches(0, (300, 400)), np.zeros((1, 1)), np.ones((128, 48))],
    ids=["small", "large", "black pixel", "white"],
)
def test_any_picture_gives_a_finite_vector_of_the_documented_length(name, picture):
    features = describe(picture, name)
    assert features.shape == (LENGTHS[name],)
    assert features.dtype == np.float32
    assert np.isfinite(features).all()


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_a_dimmed_and_shifted_copy_is_nearer_than_other_pictures(name):
    copy = (0.9 * np.roll(blotches(0), 2, axis=1)).astype(np.uint8)
    gallery = np.array([describe(blotches(seed), name) for seed in range(4)])
    assert np.linalg.norm(gallery - describe(copy, name), axis=1).argmin() == 0


@pytest.mark.parametrize("name", FACE_DESCRIPTORS)
def test_faces_have_unit_length_and_ignore_brightness_and_background(name):
    face = blotches(0)[..., 0]
    changed = face + 20
    changed[:, :30] = 0
    assert np.linalg.norm(describe(face, name)) == pytest.approx(1, abs=1e-5)
    assert describe(face, name) @ describe(changed, name) > 0.999


@pytest.mark.parametrize("name", ["dense-sift", "face-lbp", "head-lbp"])
def test_mirroring_only_reorders_the_dense_descriptors(name):
    original, mirrored = describe(blotches(0), name), describe(blotches(0)[:, ::-1], name)
    assert original @ mirrored < 0.95
    np.testing.assert_allclose(np.sort(original), np.sort(mirrored), atol=1e-3)


def test_lomo_of_one_colour_fills_one_bin_in_each_row():
    colour = describe(np.full((128, 48, 3), (0, 0, 255), np.uint8))[: 40 * 512].reshape(40, 512)
    expected = np.zeros((40, 512))
    expected[:, 7 * 8 + 7] = 40**-0.5  # hue 0, full saturation, full value
    np.testing.assert_allclose(colour, expected, atol=1e-6)


def test_row_maxima_keep_the_best_window():
    codes = np.zeros((10, 20), int)
    codes[:, 13:] = 1
    assert _lomo.row_maxima(codes, 3).tolist() == [100, 70, 0]


def test_siltp_tells_brighter_from_darker_beyond_the_tolerance():
    grey = np.array([[100, 131, 100], [69, 100, 129], [100, 71, 100]], np.uint8)
    assert _lomo.siltp_codes(grey, 1)[1, 1] == int("0120", 3)  # right, above, left, below


def test_retinex_removes_a_colour_cast():
    picture = blotches(0, (48, 128))
    tinted = (picture * (0.6, 0.8, 1.0)).astype(np.uint8)
    assert np.abs(_lomo.retinex(picture).astype(int) - _lomo.retinex(tinted)).mean() < 2


def test_gaussian_embedding_is_the_matrix_logarithm():
    rng = np.random.default_rng(0)
    mean, covariance = rng.normal(size=3), np.cov(rng.normal(size=(3, 20)))
    ridged = covariance + _gog.RIDGE * np.trace(covariance) * np.eye(3)
    moments = np.block([[ridged + np.outer(mean, mean), mean[:, None]], [mean, 1]])
    expected = logm(moments / np.linalg.det(ridged) ** (1 / 4))
    embedded = _gog.embed_gaussians(mean[None], covariance[None])[0]
    np.testing.assert_allclose(embedded[:4], expected[0] * np.sqrt([1, 2, 2, 2]))
    assert np.linalg.norm(embedded) == pytest.approx(np.linalg.norm(expected))


def test_gog_strips_see_only_their_own_rows():
    picture = blotches(0, (48, 128))
    other_shoes = picture.copy()
    other_shoes[118:] = 0
    change = describe(picture, "gog") - describe(other_shoes, "gog")
    rgb_strips = change[: 7 * 1035].reshape(7, 1035)
    assert (np.abs(rgb_strips).max(axis=1) > 1e-4).tolist() == [False] * 6 + [True]


def test_a_diagonal_gradient_is_shared_between_two_directions():
    ramp = np.indices((5, 5)).sum(axis=0).astype(float)
    np.testing.assert_allclose(_arrays.orientation_maps(ramp, 4)[2, 2], [0.5**0.5] * 2 + [0, 0])


def test_each_uniform_pattern_has_its_own_bin():
    assert np.bincount(_lbp.UNIFORM_BINS).tolist() == [1] * 58 + [198]
    assert _lbp.UNIFORM_BINS[0b10000011] < _lbp.UNIFORM_BINS[0b01010000] == 58


def test_pixel_formats_agree():
    grey = blotches(0, (48, 128))[..., 0]
    expected = describe(np.dstack([grey] * 3))
    alpha = np.full_like(grey, 255)
    with_alpha = [np.dstack([grey, alpha]), np.dstack([grey, grey, grey, alpha])]
    for picture in grey, grey[..., None], grey / 255, grey.astype(np.uint16) * 257, *with_alpha:
        np.testing.assert_array_equal(describe(picture), expected)


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        (np.zeros(5), "shape"),
        (np.zeros((0, 5)), "shape"),
        (np.zeros((3, 128, 48)), "shape"),
        (np.zeros((5, 5), np.int64), "int64"),
        (np.full((5, 5), 200.0), r"within \[0, 1\]"),
        (np.full((5, 5), np.nan), "nan"),
    ],
)
def test_bad_pixels_are_refused(picture, message):
    with pytest.raises(ValueError, match=message):
        describe(picture)
