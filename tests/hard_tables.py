"""Ordinary tables on which an untuned clustering can go wrong without a word.

Each kind gives ``X`` and ``y``, with -1 for rows that are not scored, and has the least ARI that
the default must reach.
"""

import numpy as np

KINDS = {}


def reaches(least):
    def register(make):
        KINDS[make.__name__] = make, least
        return make

    return register


def scatter(rng, centers, sizes):
    """Unit normal rows about each centre."""
    centers = np.asarray(centers, float)
    y = rng.permutation(np.repeat(np.arange(len(centers)), sizes))
    return centers[y] + rng.normal(size=(len(y), centers.shape[1])), y


def corners(rng, c, d, side=7.5, size=350):
    return scatter(rng, side * np.eye(c, d), size)


@reaches(0.95)
def long_bands_side_by_side(rng):
    X, y = scatter(rng, np.outer(range(4), [7.5, 0, 0]), 250)
    X[:, 1] *= 10
    return X @ np.linalg.qr(rng.normal(size=(3, 3)))[0], y


@reaches(0.95)
def a_shared_factor(rng):
    X, y = corners(rng, 3, 8, side=5.5)
    return X + rng.normal(0, 2.5, (len(y), 1)), y


@reaches(0.95)
def one_group_far_along_a_column(rng):
    return scatter(rng, [[0, 0], [0, 9], [0, 18], [0, 200]], 220)


@reaches(0.9)
def small_groups_beside_a_huge_one(rng):
    return scatter(rng, [[0, 0, 0], [11, 0, 0], [0, 0, -11]], [80_000, 150, 250])


@reaches(0.4)
def two_overlapping_groups(rng):
    return scatter(rng, [[0, 0, 0], [0, 2.1, 0]], 1200)


@reaches(0.42)
def overlapping_grey_levels(rng):
    X, y = scatter(rng, [[0], [2.9], [4.9]], [7000, 20_000, 16_000])
    return 40 + 17 * X, y


@reaches(0.12)
def groups_that_only_all_rows_show(rng):
    X, y = scatter(rng, np.outer([0, 1], np.full(80, 0.115)), 25_000)
    return X.astype(np.float32), y


@reaches(0.95)
def many_topics_in_many_features(rng):
    X, y = scatter(rng, rng.normal(0, 0.38, (60, 256)), 200)
    return X.astype(np.float32), y


@reaches(0.98)
def hundreds_of_blobs(rng):
    return scatter(rng, rng.normal(0, 4, (300, 10)), 40)


@reaches(0.95)
def columns_of_mostly_zeros(rng):
    X, y = corners(rng, 2, 3)
    rare = rng.gamma(1, size=(len(y), 10)) * rng.binomial(1, 0.08, (len(y), 10))
    return np.c_[rare, X], y


@reaches(0.95)
def columns_with_long_tails(rng):
    X, y = corners(rng, 2, 4)
    return np.c_[np.exp(rng.normal(0, 1.4, (len(y), 16))), X], y


@reaches(0.85)
def flags_that_agree(rng):
    y = np.arange(1000) % 3
    chances = np.where(np.arange(9) % 3 == y[:, None], 0.92, 0.08)
    return np.c_[rng.binomial(1, chances), np.exp(rng.normal(size=(1000, 4)))], y


@reaches(0.9)
def baskets_of_any_size(rng):
    y = np.arange(2400) % 3
    logs = 2.5 * (np.arange(18) % 3 == y[:, None]) + rng.normal(0, 0.5, (2400, 18))
    logs += rng.normal(0, 1.2, (2400, 1)) + rng.normal(4, 1.5, 18)
    return np.exp(logs) * rng.binomial(1, 0.8, logs.shape), y


@reaches(1)
def two_tiny_stacks(_):
    return np.c_[np.repeat([2, 20], 3), np.tile([0, 2, 4], 2)], np.arange(6) // 3


@reaches(0.95)
def levels_beside_noise(rng):
    y = rng.integers(4, size=700)
    return np.c_[rng.normal(size=(700, 2)), 9.99 + 5 * y], y


@reaches(0.95)
def stray_rows(rng):
    X, y = corners(rng, 4, 5, size=300)
    X[:25], y[:25] = rng.uniform(-50, 50, (25, 5)), -1
    return X, y


@reaches(0.9)
def hot_pixels(rng):
    X, y = scatter(rng, [[3], [8], [13]], [5000, 15_000, 12_000])
    X[:12, 0], y[:12] = rng.uniform(30, 200, 12), -1
    return X, y


@reaches(0.95)
def misplaced_decimal_points(rng):
    X, y = scatter(rng, np.outer([20, 28, 36], [0, 1, 0]), 300)
    X[:7, 1], y[:7] = 10 * X[:7, 1], -1
    return X, y


@reaches(0.9)
def a_code_for_no_answer(rng):
    X, y = scatter(rng, [np.roll([2, 6.5, 4.3] * 2, shift) for shift in range(3)], 300)
    X = np.clip(np.rint(0.7 * X), 1, 5)
    X[np.arange(18), rng.integers(6, size=18)] = -99
    return X, y


@reaches(0.95)
def a_real_group_at_a_round_number(rng):
    X, y = scatter(rng, [[0, 0], [7, 7], [0, 0]], [700, 400, 40])
    return np.c_[X, np.where(y == 2, 9999, rng.uniform(10, 80, len(y)))], y


@reaches(1)
def a_short_list_and_a_far_value(_):
    return np.r_[np.arange(3, 20), 170], np.arange(18) // 17
