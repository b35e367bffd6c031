"""The example's key file, as users save it and as they get it wrong."""

import pytest
from servers import PATIENCE_SECONDS, free_port

GOOD = """\
# Two cameras
[nvr]
model=model.onnx
folder=video

[camera Küche]
url=rtsp://ann:s3cret@127.0.0.1:PORT/a
zone porch=0,0 1,0 1,1

[camera yard]
url=rtsp://127.0.0.1:PORT/b
"""


@pytest.fixture
def start(nvr, program, tmp_path):
    """Runs the example from another folder than its key file's. No camera answers."""

    def run(text, encoding="utf-8"):
        folder = tmp_path / "my settings"
        folder.mkdir()
        (folder / "model.onnx").write_text("no model")
        (folder / "cameras.ini").write_text(text.replace("PORT", str(free_port())), encoding)
        recorder = program("nvr", nvr, "--status=1", folder / "cameras.ini")
        recorder.start()
        return recorder

    return run


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        "\ufeff" + GOOD.replace("\n", "\r\n").strip(),
        GOOD.replace("\n", "\r"),
        GOOD.replace("=", " = ").replace("\n", " \t\n  ").replace("#", ";").replace(",", ", "),
        GOOD.replace("=video", '="video"').replace("url", "URL").replace("[camera", "[Camera"),
    ],
    ids=["clean", "windows", "cr", "spaces", "quotes and capitals"],
)
def test_it_reads_alike(start, text, tmp_path):
    recorder = start(text)
    status = "Küche: 0.0 fps, 0 tracks, 0 queued, 0 dropped | yard: 0.0 fps"
    recorder.wait_until(lambda: status in recorder.output(), "a status line")
    assert recorder.stop() == 0
    assert {path.name for path in (tmp_path / "my settings/video").iterdir()} == {"Küche", "yard"}


def test_a_tilde_is_the_home_folder(start, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    recorder = start(GOOD.replace("=video", "=~/video"))
    recorder.wait_until(lambda: " fps, " in recorder.output(), "a status line")
    assert recorder.stop() == 0
    assert {path.name for path in (tmp_path / "video").iterdir()} == {"Küche", "yard"}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("yard", "Küche", "cameras.ini:10: there are two cameras named Küche"),
        ("[camera yard]", "[yard]", "cameras.ini:10: expected [nvr], [camera NAME]"),
        ("[camera yard]", "", "cameras.ini:11: url is set twice"),
        ("url=rtsp://ann", "rtsp://ann", "cameras.ini:7: expected"),
        ("folder", "fodler", "cameras.ini:4: there is no key fodler"),
        ("folder=video", "", "camera Küche: folder is not set"),
        ("folder=video", "folder=video # on the big disk", "cameras.ini:4: a comment"),
        ("folder=video", "folder=model.onnx", "Not a directory"),
        ("=video", "=smb://ann:s3cret@127.0.0.1/video", "cameras.ini:4: folder takes a path"),
        ("[nvr]", "format=yolo", "cameras.ini:2: format cannot be yolo"),
        ("model.onnx", "other.onnx", "cameras.ini:3: there is no file"),
        ("[nvr]", "threshold=50", "cameras.ini:2: threshold cannot be 50"),
        ("[nvr]", "segment-seconds=1.5", "segment-seconds must be a whole number"),
        ("[nvr]", "events=mqtt://ann:s3cret/@127.0.0.1/a", "%2F"),
        ("[nvr]", "events=missing/events.jsonl", "No such file"),
        ("@", "/@", "camera Küche: url must be"),
        ("@", "%@", "%25"),
        ("rtsp://ann", "http://ann", "url must be rtsp://"),
        ("0,0 1,0 1,1", "0 0 1 0 1 1", "cameras.ini:8: a zone is points"),
        ("1,1", "640,480", "Point 3 of the zone porch"),
        (GOOD, "", "has no [camera NAME]"),
    ],
)
def test_a_fault_is_named(start, old, new, cause):
    recorder = start(GOOD.replace(old, new))
    assert recorder.process.wait(PATIENCE_SECONDS) == 1
    assert cause in recorder.output()
    assert "s3cret" not in recorder.output()


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_refused(start, encoding):
    recorder = start(GOOD, encoding)
    assert recorder.process.wait(PATIENCE_SECONDS) == 1
    assert "Save it as UTF-8" in recorder.output()
