"""Bad input is refused in words that name the argument, what it held and what to do."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import vsfcm
from vsfcm import metrics

X, Y = load_iris(return_X_y=True)
U = np.eye(3)[Y]
NAMES = ["a", "b", "c", "d"]
PREDICTIONS = ["predict", "predict_proba", "distances", "typicality"]

CLUSTERERS = {
    "fit": vsfcm.fit,
    "paper": lambda rows, c: vsfcm.fit(rows, c, preset="paper"),
    "fit_multiview": lambda rows, c: vsfcm.fit_multiview([rows], c),
    "cdci": vsfcm.cdci,
    "hdcci": vsfcm.hdcci,
    "density_peaks": vsfcm.density_peaks,
}
READERS = {
    **{name: lambda rows, f=f: f(rows, 3) for name, f in CLUSTERERS.items()},
    **{name: lambda rows, name=name: getattr(vsfcm.fit(X, 3), name)(rows) for name in PREDICTIONS},
    "evaluate": lambda rows: metrics.evaluate(vsfcm.fit(X, 3), rows),
    "xie_beni": lambda rows: metrics.xie_beni(rows, U, X[:3]),
    "fuzzy_silhouette": lambda rows: metrics.fuzzy_silhouette(rows, U),
    "sammon": metrics.sammon,
}


@pytest.fixture(params=CLUSTERERS)
def cluster(request):
    return CLUSTERERS[request.param]


@pytest.fixture(params=READERS)
def read(request):
    return READERS[request.param]


def spoiled(value, dtype=float):
    rows = X.astype(dtype)
    rows[77, 2] = rows[77, 3] = rows[140, 0] = value
    return rows


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_the_first_cell_that_is_not_finite_is_named(read, value):
    with pytest.raises(ValueError, match="row 77, column 2"):
        read(spoiled(value))
    with pytest.raises(ValueError, match="row 77, column 'c'"):
        read(pd.DataFrame(spoiled(value), columns=NAMES))


def test_a_gap_points_to_the_keyword_that_allows_it():
    with pytest.raises(ValueError, match='missing="ignore"'):
        vsfcm.fit(spoiled(np.nan), 3)
    with pytest.raises(ValueError, match=r"row 77, column 2\) is inf"):
        vsfcm.fit(spoiled(np.inf), 3, missing="ignore")


@pytest.mark.parametrize("m", [1, 0.5, -2, np.nan, np.inf])
def test_a_bad_fuzzifier_gets_the_valid_range(m):
    for call in (
        lambda: vsfcm.fit(X, 3, m=m),
        lambda: vsfcm.fit_multiview([X, X], 3, m=m),
        lambda: metrics.xie_beni(X, U, X[:3], m),
    ):
        with pytest.raises(ValueError, match=rf"(?i)m must be a finite number above 1, got {m}"):
            call()


@pytest.mark.parametrize(("c", "error"), [(0, ValueError), (2.5, TypeError), (True, TypeError)])
def test_a_bad_cluster_count_gets_the_valid_range(cluster, c, error):
    with pytest.raises(error, match=rf"c must be an integer of at least 1.*got {c}"):
        cluster(X, c)


@pytest.mark.parametrize(
    ("keyword", "choice"),
    [
        ("method", "fcm"),
        ("preset", "paper"),
        ("scale", "minmax"),
        ("init", "random"),
        ("viewpoints", "density"),
        ("missing", "ignore"),
    ],
)
def test_an_unknown_word_gets_the_choices(keyword, choice):
    with pytest.raises(ValueError, match=rf'{keyword} must be one of .*"{choice}".*got "kmeans"'):
        vsfcm.fit(X, 3, **{keyword: "kmeans"})


def test_a_parameter_that_the_method_lacks_is_named():
    with pytest.raises(TypeError, match='"fcm" has no parameter separation'):
        vsfcm.fit(X, 3, method="fcm", separation=0.1)


@pytest.mark.parametrize("rows", [X.T, np.tile(X[:4], (2000, 1))], ids=["transposed", "repeated"])
def test_too_few_distinct_rows_gets_both_counts(cluster, rows):
    with pytest.raises(ValueError, match=r"c=5 .* only 4;.*rows are samples"):
        cluster(rows, 5)


@pytest.mark.parametrize("shape", [(0, 4), (150, 0), (0,)])
def test_an_empty_table_gets_its_shape(read, shape):
    with pytest.raises(ValueError, match=rf"has shape \({shape[0]}, \d\).*at least one row"):
        read(np.zeros(shape))


def test_an_image_is_told_how_to_reshape(read):
    with pytest.raises(ValueError, match=r"shape \(8, 9, 3\).*reshape\(-1, 3\)"):
        read(np.zeros((8, 9, 3)))


@pytest.mark.parametrize("value", ["setosa", np.datetime64("2020-01-01"), 1 + 2j])
def test_a_column_of_other_things_is_named(read, value):
    with pytest.raises(TypeError, match="column 2 of"):
        read(spoiled(value, object))


@pytest.mark.parametrize("value", ["1,5", "31/01/2020", 1 + 2j])
def test_a_frames_unusable_column_is_named(read, value):
    with pytest.raises(TypeError, match="column 'c' of"):
        read(pd.DataFrame(X, columns=NAMES).assign(c=value))


def test_an_unknown_object_is_refused_without_a_look_at_its_items(read):
    class Endless:
        def __len__(self):
            return 10**9

        def __getitem__(self, index):
            raise AssertionError("it was walked")

    for given in Endless(), [Endless()]:
        with pytest.raises(TypeError, match=r"must be a table.*Endless"):
            read(given)


def test_views_of_unequal_length_get_each_count():
    with pytest.raises(ValueError, match=r"views\['a'\] has 150, views\['b'\] has 149 rows"):
        vsfcm.fit_multiview({"a": X, "b": X[1:]}, 3)


def test_one_array_in_place_of_views_is_told_how_to_split():
    for call in (lambda: vsfcm.fit_multiview(X, 3), lambda: vsfcm.fit_multiview([X], 3).predict(X)):
        with pytest.raises(TypeError, match=r"views must be a list.*\[X\[:, :2\], X\[:, 2:\]\]"):
            call()


@pytest.mark.parametrize(
    ("keyword", "shape", "wanted"),
    [
        ("init", (2, 4), (3, 4)),
        ("init", (3, 5), (3, 4)),
        ("viewpoints", (4, 4), (3, 4)),
        ("viewpoints", (1, 3), (3, 4)),
        ("sample_weight", (149,), (150,)),
        ("sample_weight", (150, 2), (150,)),
    ],
)
def test_an_array_of_the_wrong_shape_gets_both_shapes(keyword, shape, wanted):
    with pytest.raises(ValueError, match=keyword) as caught:
        vsfcm.fit(X, 3, **{keyword: np.ones(shape)})
    assert str(shape) in str(caught.value)
    assert str(wanted) in str(caught.value)


@pytest.mark.parametrize("name", PREDICTIONS)
def test_new_rows_of_the_wrong_shape_get_both_shapes(name):
    with pytest.raises(ValueError, match=r"shape \(150, 3\).*\(n, 4\)"):
        getattr(vsfcm.fit(X, 3), name)(X[:, :3])


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_a_bad_weight_gets_its_row(weight):
    weights = np.ones(150)
    weights[[77, 140]] = weight
    with pytest.raises(ValueError, match=rf"(?i)sample_weight\[77\] is {weight}"):
        vsfcm.fit(X, 3, sample_weight=weights)


def test_weights_that_leave_no_row_are_refused():
    with pytest.raises(ValueError, match="sample_weight is zero for every row"):
        vsfcm.fit(X, 3, sample_weight=np.zeros(150))


@pytest.mark.parametrize("name", PREDICTIONS)
@pytest.mark.parametrize(("value", "dtype"), [(1e200, np.float64), (-1e30, np.float32)])
def test_a_row_whose_distances_overflow_is_named(name, value, dtype):
    with pytest.raises(ValueError, match=r"row 77 lies so far .* overflow"):
        getattr(vsfcm.fit(X, 3), name)(spoiled(value, dtype))


@pytest.mark.parametrize("name", [*CLUSTERERS, *PREDICTIONS, "evaluate"])
def test_outputs_too_large_for_memory_get_their_size_and_python_lives_on(name):
    # More than any address space holds, and far too many rows to read first.
    with pytest.raises(MemoryError, match=r"[\d.]+ [GP]iB"):
        READERS[name](np.broadcast_to(X[0], (10**15, 4)))
    READERS[name](X)


def test_a_files_name_in_place_of_a_table_says_to_read_it():
    with pytest.raises(TypeError, match="read a file first"):
        vsfcm.fit("customers.csv", 3)
