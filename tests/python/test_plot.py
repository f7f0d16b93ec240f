from base64 import b64decode
from html.parser import HTMLParser
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from pvcore import ERMML, Cosine, plot
from pvcore.metrics import audit, retrieval, verification

same = np.arange(200) < 50
scores = np.random.default_rng(0).normal(size=200) + same
far, tar, _ = roc_curve(same, scores, drop_intermediate=False)


@pytest.fixture
def ax():
    axis = Figure().subplots()
    yield axis
    axis.figure.savefig(BytesIO(), format="png", dpi=30)


@pytest.mark.parametrize("log_far", [False, True])
def test_roc(ax, log_far):
    assert plot.roc(verification(scores, same), ax=ax, log_far=log_far, color="red") is ax
    np.testing.assert_allclose(ax.lines[0].get_data(), [far, tar])
    assert (ax.lines[0].get_color(), ax.get_xscale() == "log") == ("red", log_far)


def test_det_is_on_normal_deviate_scales(ax):
    plot.det(verification(scores, same), ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_data(), [far, 1 - tar], atol=1e-12)
    deviates = ax.yaxis.get_transform().transform([0.5, 0.975])
    np.testing.assert_allclose(deviates, [0, 1.96], atol=1e-3)


def test_cmc_curves_share_an_axis_and_names_stay_text(ax):
    plot.cmc(retrieval([[1, 2, 0]], [0], [0, 1, 2]), ax=ax, name=r"$\nothing$")
    plot.cmc([0.5, 0.75, 1], ax=ax, name="mean", max_rank=2)
    assert ax.lines[0].get_xydata().tolist() == [[1, 0], [2, 1], [3, 1]]
    assert ax.lines[1].get_xydata().tolist() == [[1, 0.5], [2, 0.75]]
    assert ax.get_legend().get_texts()[1].get_text() == "mean (rank-1 50.0%)"


def test_histograms_are_densities(ax):
    plot.score_histograms(verification(scores, same), ax=ax, threshold=0.5)
    areas = [patch.get_data().values @ np.diff(patch.get_data().edges) for patch in ax.patches]
    assert areas == pytest.approx([1, 1])
    assert list(ax.lines[0].get_xdata()) == [0.5, 0.5]


def test_convergence(ax):
    model = ERMML().fit(scores.reshape(50, 4), np.arange(50) // 5)
    plot.convergence(model, ax=ax)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), model.history_)
    with pytest.raises(ValueError, match="Cosine has none"):
        plot.convergence(Cosine(), ax=ax)


def test_without_an_axis_a_new_one_is_made():
    pyplot.switch_backend("agg")
    first, second = plot.cmc([1.0]), plot.cmc([1.0])
    assert first.figure is not second.figure
    pyplot.close("all")


def test_det_reaches_as_low_as_the_data_do(ax):
    many = np.random.default_rng(0).normal(size=1_002_000) + 3 * (np.arange(1_002_000) < 2000)
    plot.det(verification(many, np.arange(len(many)) < 2000), ax=ax)
    plot.det(verification(scores, same), ax=ax)
    assert ax.get_xlim()[0] < 1e-6 < 2 * ax.get_xlim()[0]
    assert ax.get_ylim()[0] < 1 / 2000
    assert np.isclose(ax.lines[0].get_xdata(), 1e-6, atol=0).any()


def audited(names):
    X, y = scores.reshape(50, 4), np.arange(50) // 5
    return audit(Cosine().fit(X, y), X, y, np.array(names)[y % len(names)])


def test_the_audit_shows_each_rate_with_its_interval(ax):
    result = audited(["$a$", "b"])
    plot.audit(result, ax=ax)
    rows = [rates for _, rates in result.rows()]
    assert [label.get_text() for label in ax.get_yticklabels()][::2] == ["overall", "group b"]
    assert list(ax.lines[0].get_xdata()) == [rates.far for rates in rows]
    bars = [tuple(bar[:, 0]) for bar in ax.collections[1].get_segments()]
    assert bars == [rates.frr_interval for rates in rows]


def test_the_report_loads_nothing_and_names_stay_text():
    names = ["<script>x</script>", '"><b>', "$\\frac{$", "\N{CJK UNIFIED IDEOGRAPH-5973}\x1b"]
    page = plot.report(
        {names[0]: verification(scores, same)}, audit=audited(names), title="</title><i>"
    )
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(page)
    assert not {"script", "b", "i", "link"} & {tag for tag, _ in tags}
    assert {"</title><i>", *(f"group {name}" for name in names[:3])} <= set(texts)
    images = [attributes["src"] for tag, attributes in tags if tag == "img"]
    assert len(images) == 3
    for image in images:
        ElementTree.fromstring(b64decode(image.removeprefix("data:image/svg+xml;base64,")))
