"""The warnings that a fit or a prediction can give."""

import warnings


class VSFCMWarning(UserWarning):
    """The base of this package's warnings."""


class ConvergenceWarning(VSFCMWarning):
    """The centres were still moving after ``max_iter`` iterations."""


class CollapseWarning(VSFCMWarning):
    """Centres coincide, or every membership is near ``1 / c``."""


class ClippingWarning(VSFCMWarning):
    """``scale="auto"`` took some cells for typos or sentinels and set them aside."""


class LeftOutWarning(VSFCMWarning):
    """Columns that look like identifiers, free text or a saved index were not clustered."""


def emit(found: list[Warning], stacklevel: int) -> None:
    """Inner layers return their warnings, so callers can drop them without touching filters."""
    for warning in found:
        warnings.warn(warning, stacklevel=stacklevel + 1)
