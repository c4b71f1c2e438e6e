"""Atomic files, and CSV that a spreadsheet cannot run."""

import csv
import errno
import os
import subprocess
import sys

import pytest

from ssl_seq.io import atomic_write, save_csv


@pytest.fixture
def old(tmp_path):
    (tmp_path / "model").write_bytes(b"old")
    return tmp_path / "model"


def test_a_finished_write_replaces_the_file_behind_a_link_and_keeps_its_mode(old):
    old.chmod(0o640)
    link = old.with_name("link")
    link.symlink_to(old)
    with atomic_write(link) as file:
        file.write(b"new")
    assert (old.read_bytes(), old.stat().st_mode & 0o777, link.is_symlink()) == (b"new", 0o640, True)


def test_an_interrupt_leaves_only_the_old_file(old):
    with pytest.raises(KeyboardInterrupt), atomic_write(old) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_a_full_disk_is_reported_under_the_real_name(old, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space left.*/model'"), atomic_write(old) as file:
        file.write(b"new")
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_a_kill_leaves_the_old_file(old):
    code = (
        "import os, sys; from ssl_seq.io import atomic_write\n"
        "with atomic_write(sys.argv[1]) as file: file.write(b'new'); file.flush(); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code, old]).returncode == -9
    assert old.read_bytes() == b"old"


def test_formulas_stay_text_and_everything_else_is_unchanged(tmp_path):
    formulas = ["=1+1", "+1", "@SUM(A1)", "-2+3", "\t=1"]
    plain = ["-1", "-0.5e3", "007", 'a,"b"', "x=1", "café"]
    save_csv(tmp_path / "out.csv", ["label", "score"], [(cell, -0.5) for cell in formulas + plain])
    with open(tmp_path / "out.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    assert rows[1:] == [[cell, "-0.5"] for cell in ["'" + formula for formula in formulas] + plain]
