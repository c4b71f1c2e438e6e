import importlib.metadata
import os
import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROGRAM = """
import ssl_seq
from ssl_seq.datasets import load_dataset
from ssl_seq.datasets.cantonese import load_cantonese

print(ssl_seq.__file__, len(load_dataset("japanese_vowels").train), len(load_cantonese()[1].sentences))
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with a clone in `source`, and what `pip install` made of it in `site`."""
    folder = tmp_path_factory.mktemp("package")
    shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    install = "install --quiet --no-deps --no-build-isolation --no-compile --target site ./source"
    subprocess.run([sys.executable, "-m", "pip", *install.split()], cwd=folder, check=True)
    return folder


@pytest.mark.xdist_group("package")
@pytest.mark.parametrize(("place", "package"), [(".", "site"), ("source", "source")])
def test_the_data_is_found_outside_the_clone_and_in_it(installed, place, package):
    # With -S, the editable install that these tests run in cannot come to the rescue.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(installed / "site"), *site.getsitepackages()])}
    printed = subprocess.check_output([sys.executable, "-S", "-c", PROGRAM], cwd=installed / place, env=environment)
    assert printed.decode().split() == [str(installed / package / "ssl_seq/__init__.py"), "270", "3770"]


@pytest.mark.xdist_group("package")
def test_a_wheel_has_the_command_and_every_licence(installed):
    assert (installed / "site/bin/ssl-seq").exists()
    assert not (installed / "site/experiments").exists()
    (wheel,) = importlib.metadata.distributions(path=[str(installed / "site")])
    credits = (ROOT / "third_party_data/README.md").read_text()
    licences = {name.replace(" ", "-") for name in re.findall(r"\*\*Licence:\*\* \[(.*?)\]", credits)}
    assert set(wheel.metadata["License-Expression"].split(" AND ")) == {"Apache-2.0", *licences}
    assert wheel.read_text("licenses/third_party_data/README.md") == credits
