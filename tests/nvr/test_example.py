"""The example under cameras and a broker that come and go."""

import json
import re
import shutil
import signal
import subprocess
import time

from PIL import Image
from servers import wait_until, whole_lines

# A camera's name, the same as a folder and a level of a topic, and its clip.
CAMERAS = [
    ("front door", "front door", "h264"),
    ("../yard #1+", "%2E.%2Fyard %231%2B", "h264"),
    ('"gate" \\ <b>%d', "%22gate%22 %5C %3Cb%3E%25d", "h265"),
    ("Küche", "Küche", "h265"),
]
TOPICS = ["front door", "..%2Fyard %231%2B", '"gate" \\ <b>%25d', "Küche"]


def probe(segment):
    """The codec, width and number of frames of a recording, which must decode without a fault."""
    entries = "stream=codec_name,width,nb_read_frames:format=duration"
    command = ["ffprobe", "-v", "error", "-count_frames", "-show_entries", entries, "-of", "json"]
    result = subprocess.run([*command, segment], capture_output=True, text=True, check=True)
    assert not result.stderr, segment
    found = json.loads(result.stdout)
    (stream,) = found["streams"]
    assert "duration" in found["format"], f"{segment} was not closed"
    return stream["codec_name"], stream["width"], int(stream["nb_read_frames"])


def occupy_names(folder):
    """Files under the names that the next segments would get."""
    folder.mkdir(parents=True)
    now = int(time.time())
    names = [time.strftime("%Y%m%dT%H%M%SZ-0.mkv", time.gmtime(now + s)) for s in range(600)]
    for name in names:
        (folder / name).write_text("earlier")
    return {folder / name for name in names}


def test_four_cameras_recover_and_lose_no_event(nvr, program, cameras, broker, detector, tmp_path):
    (tmp_path / "cameras.ini").write_text(
        f"[nvr]\nmodel={detector.name}\nobjects=person\ninterval=2\nfolder=video\n"
        f"events=mqtt://127.0.0.1:{broker.port}/cameras\nsegment-seconds=3\nsilence-seconds=5\n"
        + "".join(
            f"[camera {name}]\nurl={cameras.url(clip)}\n"
            "zone the floor=0,0.5 1,0.5 1,1 0,1\nzone wall=0,0 1,0 1,0.5 0,0.5\n"
            for name, _, clip in CAMERAS
        ),
        encoding="utf-8",
    )
    folders = [tmp_path / "video" / level for _, level, _ in CAMERAS]
    earlier = occupy_names(folders[0])
    recorder = program("nvr", nvr, "--status=1", "--gst-debug=rtspsrc:5", "cameras.ini")

    def snapshots():
        return [{path.stem for path in folder.glob("*.jpg")} for folder in folders]

    def published(kind):
        events = (broker.events(f"cameras/{topic}") for topic in TOPICS)
        return [{event["id"] for event in own if event["event"] == kind} for own in events]

    def wait_for_new_tracks(cause):
        before = snapshots()
        cause()
        recorder.wait_until(lambda: all(map(set.difference, snapshots(), before)), "new tracks")

    def wait_for_all(kind):
        due = snapshots()
        wait_until(lambda: all(map(set.issubset, due, published(kind))), f"each {kind}")

    def has_queued():
        status = [line for line in whole_lines(recorder.log) if " fps, " in line][-1:]
        queued = re.findall(r"(\d+) queued, 0 dropped", "".join(status))
        return [int(count) > 0 for count in queued] == [True] * len(CAMERAS)

    wait_for_new_tracks(recorder.start)
    wait_for_all("start")

    broker.stop()
    cameras.stop()
    wait_for_new_tracks(cameras.start)
    recorder.wait_until(has_queued, "events in each queue")
    broker.start()
    wait_for_all("start")

    cameras.server.process.send_signal(signal.SIGSTOP)
    wait_for_all("end")
    recorder.wait_until(lambda: "no H.264 or H.265 video" in recorder.output(), "the silence")
    wait_for_new_tracks(lambda: cameras.server.process.send_signal(signal.SIGCONT))

    assert recorder.stop() == 0
    wait_for_all("end")
    wait_until(lambda: published("start") == published("end"), "an end for each start")
    assert "s3cret" not in recorder.output()
    assert not re.search(r"(CRITICAL|WARNING) \*\*", recorder.output())
    assert {path.read_text() for path in earlier} == {"earlier"}
    assert sorted(folders) == sorted((tmp_path / "video").iterdir())
    for (name, _, clip), topic, folder in zip(CAMERAS, TOPICS, folders, strict=True):
        events = broker.events(f"cameras/{topic}")
        assert {(e["source"], e["label"], *e["zones"]) for e in events} == {
            (name, "person", "the floor")
        }
        order = [(event["id"], event["event"]) for event in events]
        assert len(set(order)) == len(order) >= 6
        assert all(order.index((i, "start")) <= place for place, (i, _) in enumerate(order))
        for picture in folder.glob("*.jpg"):
            with Image.open(picture) as image:
                assert image.convert("RGB").size == (384, 216)
        segments = [probe(path) for path in set(folder.glob("*.mkv")) - earlier]
        assert len(segments) >= 3
        assert {found[:2] for found in segments} == {({"h265": "hevc"}.get(clip, clip), 384)}
        assert min(frames for _, _, frames in segments) > 0


def test_a_camera_that_refuses_holds_up_no_other(
    nvr, program, cameras, detector, classifier, tmp_path
):
    (tmp_path / "cameras.ini").write_text(
        f"model={detector.name}\nclassifier={classifier.name}\nobjects=person, dog\nfolder=.\n"
        f"[camera locked]\nurl={cameras.url('h264', 'wr0ng')}\n"
        f"[camera open]\nurl={cameras.url('h265')}\n"
    )
    recorder = program("nvr", nvr, "cameras.ini")
    recorder.start()
    recorder.wait_until(lambda: "locked: connecting again in 2 s" in recorder.output(), "a retry")
    recorder.wait_until(lambda: list(tmp_path.glob("open/*.jpg")), "a snapshot")
    assert recorder.stop(signal.SIGTERM) == 0
    assert "Unauthorized" in recorder.output()
    assert "wr0ng" not in recorder.output()
    last = json.loads(whole_lines(tmp_path / "open/events.jsonl")[-1])
    assert (last["event"], len(last["classes"])) == ("end", 1)


def test_a_failing_analysis_costs_no_recording(nvr, program, cameras, detector, tmp_path):
    """One fails as it starts and one on its first frame, until their files are mended."""
    model, mask = tmp_path / "late.onnx", tmp_path / "mask.png"
    model.symlink_to(detector)
    mask.write_text("no picture")
    (tmp_path / "cameras.ini").write_text(
        f"folder=.\nsegment-seconds=1\nurl={cameras.url('h264')}\n"
        f"[camera model]\nmodel={model}\n[camera mask]\nmodel={detector}\nmask={mask}\n"
    )
    recorder = program("nvr", nvr, "cameras.ini")
    recorder.start()

    def each_has(count, pattern):
        return all(len(list(tmp_path.glob(f"{n}/{pattern}"))) >= count for n in ["model", "mask"])

    recorder.wait_until(lambda: each_has(3, "*.mkv"), "recordings")
    assert ".modelinfo" in recorder.output()
    assert "not a PNG file" in recorder.output()
    shutil.copy(f"{detector}.modelinfo", f"{model}.modelinfo")
    Image.new("L", (16, 9), 255).save(tmp_path / "white.png")
    (tmp_path / "white.png").replace(mask)
    recorder.wait_until(lambda: each_has(1, "*.jpg"), "snapshots")
    assert recorder.stop() == 0
    assert "connecting again" not in recorder.output()
    assert not re.search(r"(CRITICAL|WARNING) \*\*", recorder.output())
    assert min(probe(path)[2] for path in tmp_path.glob("*/*.mkv")) > 0


def test_events_go_on_once_a_full_disk_has_room(nvr, program, cameras, detector, tmp_path):
    events = tmp_path / "events.jsonl"
    events.symlink_to("/dev/full")
    (tmp_path / "cameras.ini").write_text(
        f"folder=.\nmodel={detector}\nevents={events}\n[camera door]\nurl={cameras.url('h264')}\n"
    )
    recorder = program("nvr", nvr, "cameras.ini")
    recorder.start()
    recorder.wait_until(lambda: "No space left" in recorder.output(), "the error")
    events.unlink()
    recorder.wait_until(lambda: list(tmp_path.glob("door/*.jpg")), "a snapshot")
    assert recorder.stop() == 1
    assert "connecting again" not in recorder.output()
    lines = [json.loads(line) for line in whole_lines(events)]
    assert (lines[0]["event"], lines[-1]["event"]) == ("start", "end")
    assert not any("clock" in line for line in lines)
