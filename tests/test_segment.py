"""`segment`, `plot.segmentation` and `metrics.dice`."""

import _thread
import doctest
import pickle
import runpy
import sys
import threading
import time
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from scipy.ndimage import gaussian_filter

import vsfcm
from phantoms import chart, head
from vsfcm import segment
from vsfcm.metrics import dice

matplotlib.use("agg")

SHAPE = (36, 44, 40)
NOISY, TRUTH = chart(0.4)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def assert_same_bits(found, expected):
    for name in "labels", "memberships", "centers", "bias_field", "history":
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), name)


def neighbour_sum(values, weights):
    """Over each pixel's face neighbours, with a weight for each of the first axes."""
    total = np.zeros(values.shape)
    for axis, weight in enumerate(weights):
        into, of = np.moveaxis(total, axis, 0), np.moveaxis(values, axis, 0)
        into[1:] += weight * of[:-1]
        into[:-1] += weight * of[1:]
    return total


def reference(found, image):
    """The memberships, centres and objective that the rules give from a result's own."""
    params, inside = found.params, (found.labels >= 0)[..., None]
    x, beta = np.where(inside, image, 0.0), params["beta"]
    counts = neighbour_sum(inside, beta)
    pull = neighbour_sum(x, beta) - counts * x
    x = x + params["blend"] * np.divide(pull, counts, where=counts > 0, out=np.zeros(x.shape))
    gain, weights = found.bias_field[..., None], found.memberships.astype(float) ** params["m"]
    residuals = (x[..., None, :] - gain[..., None] * found.centers) * params["channel_weights"]
    distances = (residuals**2).sum(axis=-1)
    penalties = neighbour_sum(weights.sum(axis=-1, keepdims=True) - weights, beta)
    shares = (distances + penalties) ** (-1 / (params["m"] - 1))
    pulls = (weights * gain).reshape(-1, weights.shape[-1]).T
    return (
        shares / shares.sum(axis=-1, keepdims=True) * inside,
        pulls @ x.reshape(-1, x.shape[-1]) / (pulls @ gain.reshape(-1, 1)),
        (weights * (distances + penalties / 2)).sum(),
    )


def patches(grid, channels, seed):
    """Three noisy classes, and a mask with holes."""
    rng = np.random.default_rng(seed)
    classes = (np.indices(grid) // 5).sum(axis=0) % 3
    image = 2.0 + classes[..., None] + rng.normal(0, 0.4, (*grid, channels))
    return image, rng.random(grid) < 0.9


@pytest.mark.parametrize(
    ("grid", "channels", "keywords"),
    [
        ((33, 140), 1, {}),
        ((127, 20), 3, {"m": 2.0, "spacing": (2, 1)}),
        ((9, 14, 15), 2, {"m": 1.3, "spacing": (1, 1.2, 3)}),
        ((15, 31, 2), 1, {"bias": True}),
        ((12, 7, 15), 1, {"bias": True, "m": 3.0}),
        ((1, 700), 1, {"smooth": 0.5}),
    ],
)
def test_the_result_is_a_fixed_point_of_the_rules(simd_level, grid, channels, keywords):
    image, mask = patches(grid, channels, seed=0)
    found = segment(image, 3, mask=mask, channel_axis=-1, tol=0, **keywords)
    memberships, centers, objective = reference(found, image)
    assert max(found.params["beta"]) > 0
    np.testing.assert_allclose(found.memberships, memberships, atol=1e-3)
    np.testing.assert_allclose(found.centers, centers, atol=1e-3)
    np.testing.assert_array_equal(found.labels, np.where(mask, found.memberships.argmax(-1), -1))
    if not found.params["bias"]:
        assert found.history[-1] == pytest.approx(objective, rel=1e-4)


@given(
    grid=st.lists(st.integers(1, 24), min_size=2, max_size=3).filter(lambda g: np.prod(g) > 15),
    channels=st.integers(1, 3),
    c=st.integers(1, 6),
    m=st.sampled_from([1.05, 1.5, 2, 4]),
    smooth=st.sampled_from([0, 1, 5]),
    bias=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_the_objective_never_rises(grid, channels, c, m, smooth, bias, seed):
    image, mask = patches(grid, channels, seed)
    keywords = {"m": m, "smooth": smooth, "bias": bias, "max_iter": 40, "tol": 0}
    found = segment(image, c, mask=mask, channel_axis=-1, **keywords)
    assert len(found.history) == 40
    assert (np.diff(found.history) <= 2e-6 * found.history[:-1]).all()
    np.testing.assert_allclose(found.memberships.sum(axis=-1), mask, atol=1e-5)


@pytest.mark.parametrize("m", [1.5, 2])
@pytest.mark.parametrize("channels", [1, 3])
def test_without_smoothing_it_is_fcm(m, channels):
    image = patches((60, 70), channels, seed=1)[0] * [1, 3, 9][:channels]
    found = segment(image, 3, channel_axis=-1, smooth=0, m=m)
    fcm = vsfcm.fit(image.reshape(-1, channels), 3, method="fcm", m=m, scale=None, tol=1e-9)
    order = fcm.centers.sum(axis=1).argsort()
    np.testing.assert_allclose(found.centers, fcm.centers[order], rtol=2e-4)
    np.testing.assert_allclose(
        found.memberships.reshape(-1, 3), fcm.memberships[:, order], atol=2e-3
    )


@pytest.mark.parametrize("bias", [False, True])
def test_a_clean_image_comes_back_exactly(simd_level, bias):
    image, truth = chart()
    found = segment(image, 4, bias=bias)
    np.testing.assert_array_equal(found.labels, truth)
    np.testing.assert_allclose(found.centers.ravel(), [1, 2, 3, 4], rtol=1e-6)


def test_a_clean_chequerboard_is_not_noise():
    board = np.indices((20, 21)).sum(axis=0) % 2
    np.testing.assert_array_equal(segment(board, 2).labels, board)


def test_soft_edges_are_not_noise():
    image, truth = chart()
    found = segment(gaussian_filter(image, 0.4), 4)
    assert dice(truth, found.labels) > 0.995


@pytest.mark.parametrize("sigma", [0, 0.001])
def test_a_speck_in_a_large_image_gets_its_cluster(sigma):
    truth = np.zeros((700, 700), int)
    truth[650:653, 300:303] = 1
    image = truth + np.random.default_rng(0).normal(0, sigma, truth.shape)
    np.testing.assert_array_equal(segment(image, 2).labels, truth)


def test_neighbours_overcome_noise():
    image, truth = chart(0.5)
    assert dice(truth, segment(image, 4).labels) > 0.96
    assert dice(truth, segment(image, 4, smooth=0).labels) < 0.75


def test_the_gain_is_recovered(simd_level):
    image, truth, gain = head(SHAPE, 0.05, 0.5)
    inside = truth >= 0
    found = segment(image, 3, mask=inside, bias=True)
    assert (
        dice(truth, found.labels) > 0.97 > 0.93 > dice(truth, segment(image, 3, mask=inside).labels)
    )
    assert np.std(found.bias_field[inside] / gain[inside]) < 0.015
    assert found.bias_field[inside].mean() == pytest.approx(1, abs=1e-5)
    assert (found.bias_field[~inside] == 1).all()
    np.testing.assert_allclose(found.corrected * found.bias_field, image, rtol=1e-6)


@pytest.mark.parametrize(("blank", "number"), [(0, 0), (70, 1), (-3e38, 0)])
def test_a_blanked_background_is_one_more_cluster(blank, number):
    image, truth, _ = head(SHAPE, 0.09, 0.4)
    inside = truth >= 0
    masked = segment(image, 3, mask=inside, bias=True)
    found = segment(np.where(inside, image, blank), 4, bias=True)
    assert found.params["background"] == number
    np.testing.assert_array_equal(found.labels == number, ~inside)
    np.testing.assert_array_equal(np.delete(found.memberships, number, -1), masked.memberships)
    np.testing.assert_array_equal(found.memberships[..., number], ~inside)


def test_a_clipped_class_is_no_background_and_hides_no_noise():
    image, truth = chart(0.3)
    image[:60, 120:] = 0
    found = segment(np.maximum(np.where(truth == 0, image - 0.3, image), 1), 4)
    assert found.params["background"] is None
    assert found.params["noise"][0] > 0.2
    assert dice(truth[60:], found.labels[60:]) > 0.97


def test_a_compressed_or_drawn_background_is_an_ordinary_cluster():
    image, truth, _ = head((120, 130), 0.005)
    fringe = (gaussian_filter(image, 2) > 0.1) & (truth < 0)
    found = segment(image + 2 * fringe, 4)
    np.testing.assert_array_equal(found.labels == 0, truth < 0)
    disc = (truth >= 0).astype(float)
    np.testing.assert_array_equal(segment(gaussian_filter(disc, 0.5), 2).labels, disc)


def test_thick_slices_are_smoothed_less_across():
    image, truth, _ = head((50, 50, 60), 0.09)
    image, truth = image[..., ::6], truth[..., ::6]
    even, told = (segment(image, 3, mask=truth >= 0, spacing=(1, 1, gap)) for gap in (1, 6))
    assert told.params["beta"][2] == pytest.approx(told.params["beta"][0] / 36)
    assert dice(truth, told.labels) > dice(truth, even.labels) + 0.01


def test_repeated_and_constant_channels_change_nothing():
    picture = np.stack([NOISY, NOISY, NOISY, np.full(NOISY.shape, 255)])
    found = segment(picture, 4, channel_axis=0)
    assert (found.labels == segment(NOISY, 4).labels).mean() > 0.998
    assert found.corrected.shape == picture.shape


def test_channels_in_different_units_count_alike():
    noise = np.random.default_rng(0).normal(0, 0.3, (2, *TRUTH.shape))
    first, second = noise + np.array([TRUTH % 2, TRUTH // 2])
    assert dice(TRUTH, segment([first, 1000 * second], 4, channel_axis=0).labels) > 0.97


def test_many_noisy_channels_keep_thin_lines():
    rng = np.random.default_rng(0)
    cube = rng.normal(size=(4, 40))[TRUTH] + rng.normal(0, 1, (*TRUTH.shape, 40))
    assert dice(TRUTH, segment(cube, 4, channel_axis=-1).labels) > 0.995


def test_hot_pixels_take_no_cluster():
    image = NOISY.copy()
    image[5, 5], image[140, 80] = 1e6, -1e30
    with pytest.warns(vsfcm.ClippingWarning, match="2 lone values"):
        assert dice(TRUTH, segment(image, 4).labels) > 0.97


def test_a_bright_slanted_line_is_not_hot_pixels():
    truth = np.eye(200, dtype=int)
    image = 1000 * truth + np.random.default_rng(0).normal(size=truth.shape)
    np.testing.assert_array_equal(segment(image, 2).labels, truth)


BYTES = (40 * NOISY + 30).round().clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    "image",
    [
        *[BYTES.astype(kind) for kind in ("u1", "i2", ">u2", "i8", "f2", "f4", ">f8", "g")],
        np.asfortranarray(BYTES),
        np.repeat(BYTES[::-1], 2, axis=1)[::-1, ::2],
        BYTES.tolist(),
    ],
)
def test_any_type_and_layout_gives_the_same_bits(image):
    assert_same_bits(segment(image, 4, bias=True), segment(BYTES.astype(float), 4, bias=True))


@pytest.mark.parametrize(("factor", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9), (1, -50)])
def test_units_do_not_matter(factor, offset):
    assert (segment(NOISY * factor + offset, 4).labels == segment(NOISY, 4).labels).mean() > 0.9995


def test_nan_and_masked_pixels_are_outside():
    mask = np.random.default_rng(0).random(NOISY.shape) < 0.8
    mask[:9] = False
    expected, holed = segment(NOISY, 4, mask=mask), np.where(mask, NOISY, np.nan)
    before = holed.copy()
    assert_same_bits(segment(holed, 4), expected)
    assert_same_bits(segment(np.ma.array(NOISY, mask=~mask), 4), expected)
    assert_same_bits(segment(np.where(mask, NOISY, np.inf), 4, mask=255 * mask), expected)
    assert_same_bits(segment(NOISY, 4, mask=np.where(mask, 1, np.nan)), expected)
    np.testing.assert_array_equal(expected.labels == -1, ~mask)
    np.testing.assert_array_equal(holed, before)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_volume_of_one_slice_is_a_picture(axis):
    found = segment(np.expand_dims(NOISY, axis), 4, bias=True)
    np.testing.assert_array_equal(found.labels.squeeze(), segment(NOISY, 4, bias=True).labels)


def test_threads_do_not_change_the_bits():
    image = head((50, 70, 66), 0.09, 0.3)[0]
    one, *more = (segment(image, 4, bias=True, n_threads=n) for n in (1, 2, 7))
    for found in more:
        assert_same_bits(found, one)


def test_ctrl_c_stops_it():
    timer = threading.Timer(0.1, _thread.interrupt_main)
    timer.start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        segment(NOISY, 4, tol=0, max_iter=500_000)
    assert time.monotonic() - started < 10


def test_progress_is_shown(capsys):
    segment(NOISY, 4, tol=0, max_iter=4000, progress=True)
    assert "segmenting" in capsys.readouterr().err


def test_stopping_early_warns():
    with pytest.warns(vsfcm.ConvergenceWarning, match="after 2 iterations"):
        assert not segment(NOISY, 4, max_iter=np.int64(2), smooth=np.float32(1)).converged


def test_a_result_is_read_only_and_can_be_pickled():
    found = pickle.loads(pickle.dumps(segment(NOISY, 4)))
    assert not found.labels.flags.writeable
    assert repr(found).startswith("Segmentation(grid=(150, 171), c=4")


@pytest.mark.parametrize(
    ("image", "keywords", "message"),
    [
        (np.ones((20, 30, 3)), {}, "pass channel_axis=-1"),
        (np.ones((3, 20, 30)), {}, "pass channel_axis=0"),
        (np.ones((9, 9, 9, 2)), {}, "pass it as channel_axis"),
        (np.arange(9), {}, "reshape it"),
        (NOISY, {"channel_axis": -1}, "leave channel_axis out"),
        (NOISY, {"channel_axis": 2}, "such as -1"),
        (np.ones((0, 5)), {}, "no pixels"),
        (NOISY, {"mask": TRUTH.T}, r"\(171, 150\), but the image's grid is \(150, 171\)"),
        (NOISY, {"mask": TRUTH < 0}, "no pixel is left"),
        (NOISY, {"spacing": (1, 1, 1)}, "2 numbers above 0"),
        (NOISY, {"spacing": (1, 0)}, "2 numbers above 0"),
        (NOISY, {"smooth": -1}, "smooth must be"),
        (NOISY, {"smooth": "high"}, "smooth must be"),
        (NOISY, {"m": 1}, "above 1"),
        (NOISY, {"bias": "yes"}, "True or False"),
        (NOISY, {"c": 2.5}, "c must be an integer"),
        (NOISY, {"c": 10**6}, "at most 1,024"),
        (TRUTH, {"c": 5}, "has only 4"),
        ([[1, 2], [np.inf, 3]], {}, r"infinite at pixel \(1, 0\)"),
        (NOISY + 0j, {}, "magnitude"),
        ("scan.nii", {}, "array of real numbers, got 'scan.nii'"),
    ],
)
def test_refusals_say_what_to_pass(image, keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        segment(image, **{"c": 2} | keywords)


def test_dice_matches_clusters_to_classes():
    truth = [[7, 7, 7, 7], [2000, 2000, 9, -1]]
    labels = [[1, 1, 1, -1], [0, 0, 0, 0]]
    assert dice(truth, labels, per_class=True) == pytest.approx({7: 6 / 7, 9: 0, 2000: 0.8})
    assert dice(truth, labels) == pytest.approx((6 / 7 + 0.8) / 3)
    assert dice([1.0, 1.0, np.nan, 0.0], [False, False, False, True]) == 1
    assert dice(np.ma.array([1, 1, 0], mask=[0, 0, 1]), [0, 0, 0]) == 1
    assert dice([0, 0], [-1, -1]) == 0


@pytest.mark.parametrize(
    ("truth", "labels", "message"),
    [
        (TRUTH, TRUTH.T, "one label a pixel"),
        (TRUTH, NOISY, "whole numbers"),
        ([-1], [0], "no pixel with a class"),
        (np.arange(3000), np.arange(3000), "not intensities"),
    ],
)
def test_dice_refuses(truth, labels, message):
    with pytest.raises(ValueError, match=message):
        dice(truth, labels)


def test_the_plot_shows_a_slice_in_true_proportions():
    image, truth, _ = head((30, 34, 12), 0.03)
    found = segment(image, 3, mask=truth >= 0, spacing=(1, 1, 3))
    assert vsfcm.plot.segmentation(found, image).get_title() == "slice 6 of axis 2"
    ax = vsfcm.plot.segmentation(found, axis=0, index=-10)
    grey, colors = (layer.get_array() for layer in ax.images)
    np.testing.assert_array_equal(grey, image[20])
    np.testing.assert_array_equal(colors[..., 3] > 0, truth[20] >= 0)
    assert ax.get_aspect() == pytest.approx(1 / 3)
    with pytest.raises(ValueError, match="index must be from -12 to 11"):
        vsfcm.plot.segmentation(found, index=12)
    with pytest.raises(ValueError, match="image has shape"):
        vsfcm.plot.segmentation(found, image[1:])


def test_the_plot_takes_channels_first():
    picture = np.stack([NOISY, NOISY])
    ax = vsfcm.plot.segmentation(segment(picture, 4, channel_axis=0), picture)
    np.testing.assert_allclose(ax.images[0].get_array(), NOISY)


@pytest.mark.parametrize("function", [segment, dice, vsfcm.plot.segmentation])
def test_the_docstrings_examples_run(function):
    [test] = doctest.DocTestFinder().find(function, globs={})
    failed, tried = doctest.DocTestRunner().run(test)
    assert tried > failed == 0


def test_the_volume_example_gains_from_each_term(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", "--out", str(tmp_path / "volume.png")])
    runpy.run_path(str(Path(__file__).parents[1] / "examples/segment_volume.py"), None, "__main__")
    plain, smoothed, corrected = (
        float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()[:3]
    )
    assert plain < smoothed < corrected
    assert (tmp_path / "volume.png").exists()
