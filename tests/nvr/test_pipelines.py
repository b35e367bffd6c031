"""The whole path from a camera to events, with real models."""

import json
import shlex
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
from servers import PASSWORD, whole_lines

# Model-labelled, from a frame of each second: when each of the six people is first and last seen.
# Each comes in at the bottom, stands at the table, and leaves to the right.
VISITS = [(6, 19), (23, 44), (50, 69), (75, 86), (92, 119), (124, 135)]
ZONES = (
    "zones,table=<<0.4,0.7>,<0.75,0.7>,<0.75,1>,<0.4,1>>,exit=<<0.8,0.5>,<1,0.5>,<1,1>,<0.8,1>>,"
    "wall=<<0,0>,<0.3,0>,<0.3,0.5>,<0,0.5>>"
)


def launch(program, description):
    launcher = program("gst-launch", "gst-launch-1.0", "-e", *shlex.split(description))
    launcher.start()
    return launcher


def read_events(path):
    return [json.loads(line) for line in whole_lines(path)]


def test_each_person_of_the_clip_is_one_track(program, people, detector, tmp_path):
    launcher = launch(
        program,
        f"filesrc location='{people}' ! decodebin ! hipmotion ! hiptensorconvert "
        f"! hipinference model={detector.name} ! hipdetect keep=<person> ! hiptrack "
        f"! hipeventsink emit=tracks location=events.jsonl zones={ZONES}",
    )
    assert launcher.process.wait(1200) == 0
    events = read_events(tmp_path / "events.jsonl")
    starts, ends = ([e for e in events if e["event"] == kind] for kind in ["start", "end"])
    assert [e["id"] for e in starts] == [e["id"] for e in ends]
    assert [(e["first_pts"], e["last_pts"]) for e in ends] == [
        pytest.approx((first + 0.5, last + 0.5), abs=1.2) for first, last in VISITS
    ]
    for end in ends:
        assert (end["label"], end["width"], end["height"]) == ("person", 768, 432)
        assert end["zones"] == ["table", "exit"]
        assert end["score"] > 0.8


def test_the_whole_path_from_rtsp(program, cameras, broker, detector, classifier, tmp_path):
    launcher = launch(
        program,
        f"uridecodebin uri={cameras.url('h264', quote(PASSWORD))} ! hipmotion ! hiptensorconvert "
        f"! hipinference model={detector.name} ! hipdetect ! hiptrack "
        f"! hiptensorconvert regions=objects ! hipinference model={classifier.name} ! hipclassify "
        "! tee name=t t. ! queue ! hipoverlay ! videoconvert ! fakesink "
        f"t. ! queue ! hipeventsink location=mqtt://127.0.0.1:{broker.port}/cameras/door "
        "emit=tracks t. ! queue ! hipeventsink location=frames.jsonl",
    )

    def is_classified_by_the_cameras_clock(frame):
        things = frame.get("objects", [])
        return "clock" in frame and any(t["label"] == "person" and "classes" in t for t in things)

    began = datetime.now(UTC)
    launcher.wait_until(
        lambda: any(
            map(is_classified_by_the_cameras_clock, read_events(tmp_path / "frames.jsonl"))
        ),
        "a person, a class and the camera's time",
    )
    launcher.wait_until(lambda: broker.events("cameras/door"), "a track")
    assert launcher.stop() == 0
    broker.server.wait_until(lambda: "offline" in broker.messages("cameras/door/status"), "a will")
    ends = [event for event in broker.events("cameras/door") if event["event"] == "end"]
    person = next(e for e in ends if e["label"] == "person" and "classes" in e and "clock" in e)
    assert person["classes"][0]["label"]
    times = [datetime.fromisoformat(person[key]) for key in ["first_time", "last_time", "time"]]
    slack = timedelta(minutes=1)
    assert began - slack <= times[0] <= times[1] <= times[2] <= datetime.now(UTC) + slack
