"""The package as users install it: in a clean environment, away from the checkout."""

import re
import shutil
import sys

import pytest

from tests.commands import EXAMPLE, ROOT, manifest
from tests.system.processes import environment, in_own_mounts, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    home = tmp_path_factory.mktemp("install")
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", home, ROOT)
    run(sys.executable, "-m", "venv", home / "venv")
    (wheel,) = home.glob("*.whl")
    run(home / "venv/bin/pip", "install", "--quiet", "--constraint", ROOT / "requirements/run.txt", wheel)
    yield home / "venv"
    shutil.rmtree(home)


@pytest.mark.parametrize("options", [[], ["--config", "thesis", "--set", "text.min_words=0", "--clusters", 2]])
def test_the_wheel_runs_from_a_read_only_folder(installed, tmp_path, options):
    read_only = f"mount --bind {installed} {installed}; mount -o remount,bind,ro {installed}"
    command = [installed / "bin/nonword", "run", EXAMPLE, "--out", "out", *options]
    run(*in_own_mounts(read_only, *command), cwd=tmp_path, env=environment(XDG_CACHE_HOME=installed.parent / "cache"))
    assert manifest(tmp_path / "out")["patterns"] > 0
    assert "Jaguar" in (tmp_path / "out" / "report.html").read_text()


def test_kernels_compile_where_nothing_can_be_cached(installed, tmp_path):
    (tmp_path / "codes.txt").write_text("XJ6\nXJ8\nXJ12\nXJ220\n")
    read_only = f"mount --bind {installed} {installed}; mount -o remount,bind,ro {installed}"
    nowhere = environment(XDG_CACHE_HOME=installed / "cache", HOME=installed)
    printed = run(*in_own_mounts(read_only, installed / "bin/nonword", "patterns", tmp_path / "codes.txt"), env=nowhere)
    assert any(re.fullmatch(regex, "XJ220") for regex in printed.splitlines())


def test_without_java_the_message_says_how_to_get_it(installed, tmp_path):
    command = [installed / "bin/nonword", "run", EXAMPLE, "--out", tmp_path]
    assert "apt install" in run(*command, status=2, env={"PATH": str(installed / "bin")})
