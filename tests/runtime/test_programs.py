import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest

from ssl_seq.runtime import programs

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory maps")


@pytest.fixture(autouse=True)
def only_new_programs(monkeypatch):
    monkeypatch.setattr(programs, "_programs", [])


@pytest.mark.parametrize(("share", "expected"), [(1.0, []), (0.0, ["ours"])])
def test_only_our_programs_are_dropped_and_only_when_the_maps_run_short(share, expected, monkeypatch):
    traced = []
    ours, theirs = programs.jit(lambda x: traced.append("ours") or x), jax.jit(lambda x: traced.append("theirs") or x)
    ours(1.0), theirs(1.0), traced.clear()
    monkeypatch.setattr(programs, "_CROWDED", share)
    programs.make_room()
    ours(1.0), theirs(1.0)
    assert traced == expected


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="only a CPU's programs are memory maps")
def test_dropping_programs_frees_their_maps(monkeypatch):
    def maps():
        return Path("/proc/self/maps").read_bytes().count(b"\n")

    program, inputs = programs.jit(lambda x: jnp.sort(jnp.sin(x)).cumsum()), [jnp.ones(n) for n in range(20, 40)]
    program(inputs.pop())
    before = maps()
    for x in inputs:
        with programs.compiling_ahead() as ahead:
            ahead(program, x)
        program(x).block_until_ready()
    grown = maps()
    monkeypatch.setattr(programs, "_CROWDED", 0.0)
    programs.make_room()
    assert grown - maps() > 0.5 * (grown - before) > 10
