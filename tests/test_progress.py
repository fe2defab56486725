"""A bar appears on long calls where someone is watching, and leaves nothing behind."""

import io
import sys
import time

import numpy as np
import pytest

import vsfcm
from vsfcm._calls import call as _call
from vsfcm._input.table import as_table


class Screen(io.StringIO):
    """Standard error on a terminal, or if not `is_terminal`, in a file."""

    is_terminal = True

    def isatty(self):
        return self.is_terminal

    def last_line(self):
        line = ""
        for text in self.getvalue().split("\r"):
            line = text + line[len(text) :]
        return line.strip()


@pytest.fixture
def watch(monkeypatch):
    def start(is_terminal=True):
        monkeypatch.setattr(sys, "stderr", screen := Screen())
        screen.is_terminal = is_terminal
        return screen

    return start


def test_a_short_call_shows_nothing(iris, watch):
    screen = watch()
    vsfcm.fit(iris[0], 3)
    assert screen.getvalue() == ""


@pytest.mark.parametrize(
    ("progress", "place", "is_shown"),
    [
        ("auto", "terminal", True),
        ("auto", "notebook", True),
        ("auto", "file", False),
        (True, "file", True),
        (False, "terminal", False),
    ],
)
def test_a_long_call_shows_a_bar_to_whoever_watches(watch, monkeypatch, progress, place, is_shown):
    screen = watch(place == "terminal")
    monkeypatch.setattr(_call, "QUIET_SECONDS", 0)
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", object())
    with _call.Call(as_table([1]), progress=progress) as call:
        call.report("scaling", 0, 0)
        assert screen.last_line().startswith("scaling: 00:") == is_shown
        call.report("iterating", 0, 300)
        # tqdm redraws ten times a second.
        time.sleep(0.11)
        call.report("iterating", 7, 300)
        assert screen.last_line().startswith("iterating: 7/300") == is_shown
    assert screen.last_line() == ""


def test_the_core_drives_the_bar_and_an_interrupt_wipes_it(watch, monkeypatch):
    screen, report = watch(), _call.Call.report

    def interrupt_once_shown(call, stage, done, total):
        report(call, stage, done, total)
        if stage == "iterating":
            assert "/1000000000" in screen.last_line()
            raise KeyboardInterrupt

    monkeypatch.setattr(_call.Call, "report", interrupt_once_shown)
    X = np.random.default_rng(0).random((2000, 4))
    with pytest.raises(KeyboardInterrupt):
        vsfcm.fit(X, 5, method="fcm", init=X[:5], m=2, tol=0, max_iter=10**9, progress=True)
    assert screen.last_line() == ""


def test_another_value_is_refused(iris):
    with pytest.raises(ValueError, match="progress must be 'auto', True or False, got 'yes'"):
        vsfcm.fit(iris[0], 3, progress="yes")
