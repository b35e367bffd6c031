"""The pipelines in the docs run, and each element's page has one and names its properties."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest
from commands import PATIENCE_S
from paths import ROOT
from standins import write_classifier, write_detector

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])


def run(script, folder=None):
    """The output of a shell script, which must succeed and end by itself."""
    with subprocess.Popen(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {"LANGUAGE": "en"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as shell:
        try:
            output, _ = shell.communicate(timeout=PATIENCE_S)
        except subprocess.TimeoutExpired:
            os.killpg(shell.pid, signal.SIGKILL)
            pytest.fail(f"This did not end: {script}")
    assert shell.returncode == 0, f"{script}\n{output}"
    assert "CRITICAL **" not in output, output
    return output


def pipelines(page):
    text = page.read_text(encoding="utf-8")
    return re.findall(r"^```sh\n(gst-launch-1\.0.*?)^```", text, re.MULTILINE | re.DOTALL)


def properties(element):
    listing = run(f"gst-inspect-1.0 {element}").split("Element Properties:")[1]
    return set(re.findall(r"^  ([a-z][\w-]*) *: ", listing, re.MULTILINE))


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """A folder with the files that the docs may name."""
    folder = tmp_path_factory.mktemp("samples")
    write_classifier(folder)
    write_detector(folder)
    for frames, kind, encoder, name in [
        (1, "RGB", "pngenc", "photo.png"),
        (10, "I420", "jpegenc ! qtmux", "clip.mp4"),
    ]:
        run(
            f"gst-launch-1.0 videotestsrc num-buffers={frames} "
            f"! video/x-raw,format={kind},width=320,height=240 ! {encoder} "
            f"! filesink location={name}",
            folder,
        )
    return folder


@pytest.mark.parametrize(
    "script",
    [
        pytest.param(script, id=f"{page.name}-{number}")
        for page in PAGES
        for number, script in enumerate(pipelines(page), 1)
    ],
)
def test_pipeline_runs(script, samples, tmp_path):
    run(script, shutil.copytree(samples, tmp_path / "work"))


def test_the_detectors_sidecar_gives_labelled_objects(samples):
    output = run(pipelines(ROOT / "docs" / "hipdetect.md")[0], samples)
    (line,) = re.findall(r"^\{.*", output, re.MULTILINE)
    assert [found["label"] for found in json.loads(line)["objects"]] == ["person", "car"]


def test_every_element_has_a_page():
    elements = re.findall(r"^  (hip\w+): ", run("gst-inspect-1.0 hipvision"), re.MULTILINE)
    assert elements
    of_any_sink = properties("fakesink") & properties("filesink")
    faults = []
    for element in elements:
        page = ROOT / "docs" / f"{element}.md"
        if not page.exists():
            faults.append(f"{element} has no page")
            continue
        if not any(element in script.split() for script in pipelines(page)):
            faults.append(f"{page.name} has no pipeline with {element}")
        own = properties(element) - (
            of_any_sink if element.endswith("sink") else {"name", "parent"}
        )
        named = set(re.findall(r"`([\w-]+)[`=]", page.read_text(encoding="utf-8")))
        assert own
        faults += [f"{page.name} does not name `{name}`" for name in sorted(own - named)]
    assert not faults, "\n".join(faults)
