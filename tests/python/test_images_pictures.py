"""Pictures of every depth come out at the same brightness."""

import numpy as np
import pytest

cv2 = pytest.importorskip("cv2")

from pvcore.images import read_picture  # noqa: E402

GREY = np.tile(np.arange(0, 256, 8, dtype=np.uint8), (32, 1))


@pytest.mark.parametrize("most", [100, 1023, 4095])
def test_pgm_with_any_maximum(tmp_path, most):
    levels = np.rint(GREY / 255 * most).astype(">u2" if most > 255 else "u1")
    (tmp_path / "a.pgm").write_bytes(b"P5 32 32 %d\n" % most + levels.tobytes())
    np.testing.assert_allclose(read_picture(tmp_path / "a.pgm")[..., 0], GREY, atol=1.5)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_floating_point_tiff(tmp_path, channels):
    pixels = np.dstack([GREY, GREY.T, GREY // 2, GREY][:channels])
    lossless = [cv2.IMWRITE_TIFF_COMPRESSION, 1]
    assert cv2.imwrite(str(tmp_path / "a.tif"), np.float32(pixels / 255), lossless)
    expected = np.broadcast_to(pixels[..., :3], (32, 32, 3))
    np.testing.assert_array_equal(read_picture(tmp_path / "a.tif"), expected)


@pytest.mark.parametrize("bits", [10, 12])
def test_deep_avif(tmp_path, bits):
    if not cv2.haveImageWriter("a.avif"):
        pytest.skip("this OpenCV cannot write the picture")
    deep = np.rint(np.dstack([GREY] * 3) / 255 * (2**bits - 1)).astype(np.uint16)
    assert cv2.imwrite(str(tmp_path / "a.avif"), deep, [cv2.IMWRITE_AVIF_DEPTH, bits])
    np.testing.assert_allclose(read_picture(tmp_path / "a.avif")[..., 0], GREY, atol=3)


def test_half_a_jpeg_is_refused(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)
    whole = cv2.imencode(".jpg", noise)[1].tobytes()
    (tmp_path / "a.jpg").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(ValueError, match="damaged"):
        read_picture(tmp_path / "a.jpg")
