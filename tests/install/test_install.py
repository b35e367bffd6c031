"""Installs the working tree in each way, removes the source and the build, and uses the result."""

import os
import shutil
import sys
import tarfile
from pathlib import Path
from typing import NamedTuple

import pytest
from colours import assert_c_app_works, assert_green, write_samples
from commands import run
from paths import ROOT

BUILD_S = 1800
OURS = ("GST_", "GI_", "PYTHON", "LD_LIBRARY_PATH")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(OURS)}


class Install(NamedTuple):
    prefix: Path
    env: dict
    python: Path


def clone(folder):
    """Through a repository that has the working tree as its one commit."""
    origin = folder / "origin"
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, origin / name)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init")
    run(*git, "add", "--all")
    run(*git, "commit", "--no-gpg-sign", "--message=Snapshot")
    run("git", "clone", origin.as_uri(), folder / "source")
    return folder / "source"


def from_clone(source, prefix):
    # With ccache, the second of these builds takes its objects from the first.
    env = ENVIRONMENT | {"CCACHE_BASEDIR": str(source), "CCACHE_NOHASHDIR": "1"}
    run("meson", "setup", "build", f"--prefix={prefix}", "--libdir=lib", cwd=source, env=env)
    run("meson", "install", "-C", "build", cwd=source, env=env, timeout=BUILD_S)
    settings = {
        "GST_PLUGIN_PATH": prefix / "lib/gstreamer-1.0",
        "GI_TYPELIB_PATH": prefix / "lib/girepository-1.0",
        "PYTHONPATH": next(prefix.glob("**/*-packages")),
    }
    return ENVIRONMENT | settings, sys.executable


def from_tarball(source, prefix):
    run("meson", "setup", "build", cwd=source, env=ENVIRONMENT)
    run("meson", "dist", "-C", "build", "--no-tests", cwd=source, env=ENVIRONMENT)
    with tarfile.open(next(source.glob("build/meson-dist/*.tar.xz"))) as tarball:
        tarball.extractall(source.parent, filter="data")
    shutil.rmtree(source)
    return from_clone(next(source.parent.glob("gst-hipvision-*")), prefix)


def from_conda(source, prefix):
    channel = source.parent / "channel"
    env = {
        name: value for name, value in ENVIRONMENT.items() if name not in ("CC", "PKG_CONFIG_PATH")
    }
    build = "rattler-build build --recipe packaging/conda --channel conda-forge"
    run(*build.split(), "--output-dir", channel, cwd=source, env=env, timeout=BUILD_S)
    create = [os.environ["HV_CONDA"], "create", "--yes", "--prefix", prefix, "--override-channels"]
    channels = ["--channel", channel, "--channel", "conda-forge"]
    packages = ["gst-hipvision", "numpy", "pkg-config", "onnxruntime-cpp=*=*cpu"]
    run(*create, *channels, *packages, env=env, timeout=BUILD_S)
    return env | {"PATH": f"{prefix}/bin:{env['PATH']}"}, prefix / "bin/python"


@pytest.fixture(scope="module", params=[from_clone, from_tarball, from_conda])
def install(request, tmp_path_factory):
    work, home = tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("home")
    prefix = home / "prefix"
    env, python = request.param(clone(work), prefix)
    shutil.rmtree(work)
    search = [str(prefix / "lib/pkgconfig"), *filter(None, [env.get("PKG_CONFIG_PATH")])]
    own = {"GST_REGISTRY": home / "registry", "PKG_CONFIG_PATH": os.pathsep.join(search)}
    yield Install(prefix, env | own, python)
    shutil.rmtree(home)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return write_samples(tmp_path_factory.mktemp("samples"))


def test_main_job(install, samples):
    assert f"{install.prefix}/lib/" in run("gst-inspect-1.0", "hipvision", env=install.env)
    job = [ROOT / "examples/launch/file.sh", "classify.onnx", "a clip.mp4"]
    assert_green(run(*job, cwd=samples, env=install.env).splitlines())


def test_c_program_builds_with_pkg_config(install, samples, tmp_path):
    def ask(*words):
        return run("pkg-config", *words, env=install.env).split()

    flags = ask("--cflags", "--libs", "gstreamer-hipvision-1.0")
    libraries = ask("--variable=libdir", "gstreamer-hipvision-1.0", "gstreamer-1.0")
    source = shutil.copy(ROOT / "examples/c/classify.c", tmp_path)
    env = install.env | {"LD_LIBRARY_PATH": os.pathsep.join(libraries)}
    run("cc", "-Wall", "-Werror", source, "-o", tmp_path / "app", *flags, env=install.env)
    assert_c_app_works(tmp_path / "app", samples, env=env)


def test_python_package(install):
    script = f"""
import pathlib, apps, hipvision, numpy
assert hipvision.__file__.startswith({str(install.prefix)!r})
assert pathlib.Path(hipvision.__file__).with_name("py.typed").exists()
with apps.converter() as app:
    app.push(apps.gray_frame(5))
    print(numpy.from_dlpack(hipvision.get_tensor(app.pull())).mean())
"""
    output = run(install.python, "-B", "-c", script, cwd=ROOT / "tests/support", env=install.env)
    assert output == "5.0\n"
