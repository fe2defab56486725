"""Frames with text, categories and times are clustered as they come."""

import datetime as dt
import pickle
import re
from contextlib import nullcontext

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.metrics import adjusted_rand_score as ari

import families
import vsfcm

METHODS = ["vsfcm", "fcm", "vfcm", "scad1", "scad2", "essc", "frfcm", "dvpfcm", "pfcm", "noise"]
METHODS += ["pcm", "gk", "gath-geva"]
LIBRARIES = {"pandas": lambda x: x, "polars": pl.from_pandas, "pyarrow": pa.Table.from_pandas}


@pytest.fixture(params=LIBRARIES)
def convert(request):
    return LIBRARIES[request.param]


@pytest.fixture
def people():
    rng, y = default_rng(0), np.arange(600) % 3

    def mostly(values):
        return np.where(rng.random(600) < 0.75, np.array(values)[y], rng.choice(values, 600))

    days = pd.to_timedelta((700 * y + rng.normal(0, 100, 600)).round(), "D")
    columns = {
        "city": mostly(["Graz", "Linz", "Wien"]),
        "income": (30_000 + 15_000 * y + rng.normal(0, 4000, 600)).round(2),
        "plan": pd.Categorical(mostly(["basic", "plus", "gold"])),
        "since": pd.Timestamp("2015-01-01") + days,
    }
    return pd.DataFrame(columns), y


def test_centres_are_shares_and_seconds_under_the_frames_names(people, convert):
    X, y = people
    result = vsfcm.fit(convert(X), 3)
    assert ari(y, result.labels) > 0.98
    levels = ["city=Graz", "city=Linz", "city=Wien", "income", "plan=basic", "plan=gold"]
    assert result.feature_names == (*levels, "plan=plus", "since")
    centers, own = (
        pd.DataFrame(result.centers, columns=result.feature_names),
        X.groupby(result.labels),
    )
    assert_allclose(centers["city=Graz"], own.city.agg(lambda x: (x == "Graz").mean()), atol=0.01)
    assert_allclose(centers.income, own.income.mean(), rtol=0.01)
    assert (pd.to_datetime(centers.since, unit="s") - own.since.mean()).abs().max().days < 15
    assert_allclose(result.feature_weights.sum(axis=1), 1)


def test_the_summary_speaks_in_the_tables_own_words(people):
    text = repr(vsfcm.fit(people[0], 3).summary(4))
    for pattern in (
        r"city = Graz, 8\d% against 3\d%",
        r"income +[56]\d,\d{3} ",
        r"since +2016-1\d-\d\d ",
    ):
        assert re.search(pattern, text), text


@pytest.mark.parametrize("method", ["vsfcm", "fcm"])
def test_library_order_and_spelling_change_no_bit(convert, method):
    X, _ = families.customers(default_rng(1), 400, 2, 4, 4, 4, own=0.3)
    other = X[X.columns[::-1]].copy()
    other["text 0"] = pd.Categorical(X["text 0"], sorted(set(X["text 0"]), reverse=True))
    other.loc[::3, "text 1"] = " " + X["text 1"][::3].str.upper()
    first, second = vsfcm.fit(X, 4, method=method), vsfcm.fit(convert(other), 4, method=method)
    assert_array_equal(first.memberships, second.memberships)
    assert set(first.feature_names) == set(second.feature_names)


def test_memberships_are_those_of_the_plain_formula(simd_level):
    X, _ = families.customers(default_rng(2), 300, 2, 3, 4, 3, own=0.4)
    result = vsfcm.fit(X, 3, covariance="diagonal", m=1 + 2 / 12)
    model, numbers = result._state.predictor.stored()[1], result.scaled(X)[:, np.newaxis, :2]
    squares = ((numbers - model["centers"]) ** 2 * model["distance_weights"]).sum(axis=2)
    logs = model["log_scales"] - 6 * np.log1p((squares + model["offsets"]) / 10)
    logs -= pd.get_dummies(X.iloc[:, 2:]).to_numpy(float) @ model["level_costs"].T
    assert_allclose(result.memberships, softmax(logs, axis=1), atol=1e-9)


@pytest.mark.parametrize("values", [2, 3, 30, 3000])
@pytest.mark.parametrize(("rows", "apart"), [(500, 1.5), (6000, 1.0)])
def test_a_random_category_does_no_harm(values, rows, apart):
    rng = default_rng(3)
    X, y = families.blobs(rng, 4, apart, np.arange(rows) % 3)
    noisy = pd.DataFrame(X).assign(code=[f"v{k}" for k in rng.integers(values, size=rows)])
    with pytest.warns(vsfcm.LeftOutWarning) if 4 * rows < values else nullcontext():
        assert ari(y, vsfcm.fit(noisy, 3).labels) > ari(y, vsfcm.fit(X, 3).labels) - 0.03


@pytest.mark.filterwarnings("ignore::vsfcm.CollapseWarning", "ignore::vsfcm.ConvergenceWarning")
@pytest.mark.parametrize("method", METHODS)
def test_every_method_takes_categories_and_saves_them(people, method, tmp_path):
    X, y = people
    result = vsfcm.fit(X, 3, method=method)
    assert ari(y, result.labels) > (0.9 if method == "vsfcm" else 0.3)
    result.save(tmp_path / "model")
    for copy in vsfcm.load(tmp_path / "model"), pickle.loads(pickle.dumps(result)):
        assert_array_equal(copy.predict_proba(X[X.columns[::-1]]), result.memberships)
        assert repr(copy.summary()) == repr(result.summary())


@pytest.mark.parametrize("keywords", [{}, {"covariance": "spherical"}, {"method": "fcm"}])
def test_categories_alone_are_clustered(keywords):
    X, y = families.customers(default_rng(4), 3000, 0, 8, 5, 4)
    result = vsfcm.fit(X, 4, **keywords)
    assert ari(y, result.labels) > 0.9
    if "method" not in keywords:
        assert_array_equal(vsfcm.fit(X, 4, init=result).labels, result.labels)
    strange = pd.DataFrame([[f"value {k % 5}" for k in range(8)]], columns=X.columns)
    assert result.typicality(strange).max() < np.median(result.typicality(X).max(axis=1))


@pytest.mark.parametrize("c", [1, 2, 3])
def test_a_single_category_is_cut_between_its_values(c):
    X = pd.Series(list("aabbbcccc"), name="letter")
    labels = vsfcm.fit(X, c).labels
    assert len(set(labels)) == c
    assert (X.groupby(X).transform(lambda own: len(set(labels[own.index]))) == 1).all()
    with pytest.raises(ValueError, match="only 3"):
        vsfcm.fit(X, 4)


@pytest.mark.parametrize("method", ["vsfcm", "fcm"])
def test_an_unseen_value_is_passed_over_like_a_missing_one(people, convert, method):
    X, y = people
    result = vsfcm.fit(X, 3, method=method)
    unseen, lacking = convert(X.assign(city="Paris")), convert(X.assign(city=None))
    assert_allclose(result.predict_proba(unseen), result.predict_proba(lacking, missing="ignore"))
    assert ari(y, result.predict(unseen)) > 0.5
    with pytest.raises(ValueError, match=r"row 0, column 'city'.*missing=\"ignore\""):
        result.predict(lacking)


def test_missing_values_are_named_all_at_once_and_can_be_ignored(people, convert):
    X, y = people
    X.loc[5, "city"], X.loc[7::9, "income"], X.loc[8::9, "since"], X.loc[9] = " ", None, None, None
    with pytest.raises(ValueError, match=r"row 5, column 'city'.*'income', 'since', 'plan'"):
        vsfcm.fit(convert(X), 3)
    X.loc[10, ["income", "since"]] = None
    labels = vsfcm.fit(convert(X), 3, missing="ignore").labels
    assert np.flatnonzero(labels < 0).tolist() == [9]
    assert ari(y, labels) > 0.9
    weights = X.replace(" ", None).notna().all(axis=1)
    assert ari(y[weights], vsfcm.fit(X, 3, sample_weight=weights).labels[weights]) > 0.95


def test_rare_values_share_one_level(people):
    X, _ = people
    X.loc[:3, "city"] = ["Steyr", "Wels", "Krems", "Melk"]
    result = vsfcm.fit(X, 3)
    assert result.feature_names[:4] == ("city=Graz", "city=Linz", "city=other", "city=Wien")
    assert_array_equal(result.scaled(X.assign(city="WELS")), result.scaled(X.assign(city="Melk")))


def test_identifiers_and_a_saved_index_are_left_out_with_a_warning(people, convert):
    X, _ = people
    extra = {"Unnamed: 0": range(600), "name": [f"N. {k}x" for k in range(600)], "void": np.nan}
    extra["account"] = [f"{k:06}" for k in range(600)]
    with pytest.warns(vsfcm.LeftOutWarning, match="'Unnamed: 0'.*'name'.*'void'.*'account'"):
        result = vsfcm.fit(convert(X.assign(**extra)), 3)
    assert_array_equal(result.predict_proba(X), vsfcm.fit(X, 3).memberships)
    assert "id" in vsfcm.fit(X.assign(id=range(600)), 3).feature_names


NUMBERS = ["{},5", "{} kg", "{}kg", "$1,{:03}.50", "{} %", "1.{:03},00 €", "EUR {}", "({})", "{}"]


@pytest.mark.parametrize("form", NUMBERS)
@pytest.mark.parametrize("distinct", [3, 600])
def test_a_number_read_as_text_is_never_a_category(people, convert, form, distinct):
    X = people[0].assign(weight=[form.format(k % distinct) for k in range(600)])
    with pytest.raises(TypeError, match=r"column 'weight' of X has numbers as text.*in row 0"):
        vsfcm.fit(convert(X), 3)


def test_every_unusable_column_is_named_with_its_cell(people, convert):
    X = people[0].assign(mass=["kg", *map(str, range(599))], day="31/01/2024")
    X["rare"] = ["n/a"] * 590 + [f"{k}.5" for k in range(10)]
    with pytest.raises(TypeError, match=r"(?s)3 columns.*'kg' in row 0.*31/01/2024.*'rare'.*'n/a'"):
        vsfcm.fit(convert(X), 3)


@pytest.mark.parametrize(
    "values", [["1st", "2nd"], ["18-25", "65+"], ["2WD", "4WD"], ["0100", "8010"]]
)
def test_text_that_only_begins_with_a_digit_is_a_category(people, values):
    assert f"kind={values[0]}" in vsfcm.fit(people[0].assign(kind=values * 300), 3).feature_names


def test_codes_match_whether_they_come_as_numbers_or_as_text(people):
    X, y = people
    result = vsfcm.fit(X.assign(region=pd.Categorical(y)), 3)
    for codes in y, y.astype(float), y.astype(str):
        assert_array_equal(result.predict_proba(X.assign(region=codes)), result.memberships)


def test_dates_count_the_same_in_every_form(people, convert):
    X, _ = people
    expected = vsfcm.fit(X, 3)
    zoned = X.since.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    forms = [
        X.since.dt.date,
        X.since.astype(str),
        zoned,
        zoned.astype(str),
        X.since.astype("M8[ms]"),
    ]
    for since in [*forms, X.since.astype("date32[pyarrow]")]:
        frame = convert(X.assign(since=since))
        assert_array_equal(vsfcm.fit(frame, 3).memberships, expected.memberships)
        assert_array_equal(expected.predict(frame), expected.labels)
    with pytest.raises(TypeError, match=r"(?s)'income'.*not a number.*'since' holds numbers"):
        expected.predict(convert(X.assign(since=1.0, income="high")))


def test_times_and_durations_are_shown_as_such(convert):
    waits = pd.to_timedelta([49, 50, 51, 4319, 4320, 4321], "min")
    times = [dt.time(hour, minute) for hour in (8, 17) for minute in (29, 30, 31)]
    text = repr(vsfcm.fit(convert(pd.DataFrame({"wait": waits, "at": times})), 2).summary())
    assert all(words in text for words in ("50 min", "3 days", "08:30:00", "17:30:00"))


def test_ignored_columns_may_come_and_go(people, convert, iris):
    X, _ = people
    result = vsfcm.fit(convert(X.assign(id=range(600), bad="1,5")), 3, ignore=["id", "bad"])
    assert_array_equal(result.predict_proba(X), vsfcm.fit(X, 3).memberships)
    assert_array_equal(result.predict(X.to_numpy().tolist()), result.labels)
    with pytest.raises(ValueError, match=r"ignore names \['ID'\]"):
        vsfcm.fit(convert(X), 3, ignore="ID")
    named = vsfcm.fit(iris[0], 3, feature_names=np.array(list("abcd")), ignore="a")
    assert named.feature_names == ("b", "c", "d")
    assert_array_equal(named.predict(iris[0]), named.predict(iris[0][:, 1:]))
    with pytest.raises(ValueError, match="3 names, but X has 4"):
        vsfcm.fit(iris[0], 3, feature_names=list("abc"))


def test_centres_can_be_given_as_raw_rows_or_as_features(people):
    X, y = people
    result = vsfcm.fit(X, 3, init=X.iloc[[2, 0, 1]])
    assert (result.labels == (y + 1) % 3).mean() > 0.98
    for init in result, result.centers, pd.DataFrame(result.centers, columns=result.feature_names):
        assert (vsfcm.fit(X, 3, init=init).labels == result.labels).mean() > 0.99
    assert_array_equal(vsfcm.fit(X, 3, init=result.centers).params["init"], result.centers)
    for known, k in ({"income": [60_000.0]}, 3), ({"city": ["Wien"]}, 2):
        pinned = vsfcm.fit(X, 3, viewpoints=pd.DataFrame(known).reindex(columns=X.columns))
        assert pinned.centers[0, k] in (60_000, 1)
        assert (pinned.labels[y == 2] == 0).mean() > 0.7


def test_views_estimators_and_indices_take_such_frames(people, convert):
    X, y = people
    views = {
        "who": convert(X[["city", "income"]].assign(id=range(600))),
        "what": X[["plan", "since"]],
    }
    result = vsfcm.fit_multiview(views, 3, ignore="id")
    assert result.feature_names["what"][0] == "plan=basic"
    assert ari(y, result.labels) > 0.6
    model = vsfcm.VSFCM(ignore="y").fit(frame := convert(X.assign(y=y)))
    assert list(model.feature_names_in_) == [*X.columns, "y"]
    assert_array_equal(model.predict(frame), model.labels_)
    assert vsfcm.metrics.evaluate(model.result_, frame, y)["adjusted_rand"] > 0.98
    u, encoded = model.memberships_, pd.get_dummies(X[["city"]]).to_numpy(float)
    index = vsfcm.metrics.xie_beni(convert(X[["city"]]), u, model.cluster_centers_[:, :3])
    assert index == pytest.approx(vsfcm.metrics.xie_beni(encoded, u, model.cluster_centers_[:, :3]))


def test_a_long_wide_frame_has_the_same_bits_on_any_threads():
    X, y = families.customers(default_rng(5), 12_000, 40, 3, 20, 5)
    X.iloc[7, 0] = 1e9
    with pytest.warns(vsfcm.ClippingWarning, match="number 0"):
        one, three = (vsfcm.fit(X, 5, covariance="full", n_threads=k) for k in (1, 3))
    assert_array_equal(one.memberships, three.memberships)
    assert ari(y, one.labels) > 0.99
