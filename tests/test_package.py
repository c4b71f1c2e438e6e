import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_brings_its_data_and_works_outside_the_checkout(tmp_path):
    shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    )
    install = [
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-compile",
        "--target",
        "site",
        "./source",
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], cwd=tmp_path, check=True)
    program = (
        "import ssl_seq.third_party_data as data; from ssl_seq.datasets import load_dataset; "
        "print(data.__file__, *(len(load_dataset(name).train) for name in ('japanese_vowels', 'spoken_digits')))"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True)
    assert printed.split() == [str(tmp_path / "site/ssl_seq/third_party_data/__init__.py"), "270", "1800"]
    assert (tmp_path / "site/bin/ssl-seq").exists()
    assert not (tmp_path / "site/experiments").exists()
