"""The warnings that a fit or a prediction can give."""

import warnings


class VSFCMWarning(UserWarning):
    """The base of this package's warnings."""


class ConvergenceWarning(VSFCMWarning):
    """The centres were still moving after ``max_iter`` iterations.

    Raise ``max_iter`` or ``tol``. An estimator's is also scikit-learn's ``ConvergenceWarning``.
    """


class CollapseWarning(VSFCMWarning):
    """Centres coincide, or every membership is near ``1 / c``.

    This is common at ``m=2`` with many features. Use the m that the message names, or ``"auto"``.
    """


class ClippingWarning(VSFCMWarning):
    """Some cells look like typos or sentinels, and were set aside.

    Mend the cells that the message names, or keep them with ``scale="minmax"``. From `segment`, it
    means that hot pixels were clipped; ``smooth=0`` keeps them.
    """


class LeftOutWarning(VSFCMWarning):
    """Columns that look like identifiers, free text or a saved index were not clustered.

    Name them in ``ignore=`` to confirm that.
    """


def emit(found: list[Warning], stacklevel: int) -> None:
    """Inner layers return their warnings, so callers can drop them without touching filters."""
    for warning in found:
        warnings.warn(warning, stacklevel=stacklevel + 1)
