import pytest
from hypothesis import HealthCheck, settings
from sklearn.datasets import load_iris

from vsfcm import _core

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    # The SIMD level is meant to last through all of a test's examples.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(params=_core.simd_levels())
def simd_level(request, monkeypatch):
    """Runs a test once on each instruction set that this CPU has."""
    monkeypatch.setenv("VSFCM_SIMD", request.param)
    return request.param


@pytest.fixture
def iris():
    return load_iris(return_X_y=True)
