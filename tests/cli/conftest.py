import pytest

from ssl_seq.cli import main


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `ssl-seq` in a scratch folder, and returns its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            main.run(line.split())
        except SystemExit as stop:
            out, err = capsys.readouterr()
            return (1, out, err + stop.code) if isinstance(stop.code, str) else (stop.code, out, err)
        return 0, *capsys.readouterr()

    return run
