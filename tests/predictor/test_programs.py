import sys
from unittest import mock

import jax
import pytest

from ssl_seq.predictor import programs


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory maps")
@pytest.mark.parametrize(("share", "clearings"), [(1.0, 0), (0.0, 1)])
def test_programs_are_dropped_only_when_the_maps_run_short(share, clearings, monkeypatch):
    monkeypatch.setattr(programs, "_FULL", share)
    monkeypatch.setattr(jax, "clear_caches", clear := mock.Mock())
    programs.make_room()
    assert clear.call_count == clearings
