"""The M rows: hipmotion's time for a frame, and the runs of a model that it saves."""

import json

import numpy as np

import checks
import cpu
import peers
import scene
import workloads as w
from programs import SINK, kernel_time, measure, run, scratch, shared_file

TITLE = "hipmotion on a 1080p NV12 frame"
CLIP = "video/one-by-one-person-detection.mp4"
SMALL = (320, 180)


def skipped_frames(source, backend):
    """For each frame of a pipeline's `source`, whether it is skipped."""
    lines = scratch() / "motion"
    lines.unlink(missing_ok=True)
    sink = f"location={lines}"
    run("gst-launch-1.0", "-q", *source, "!", "hipmotion", backend, "!", "hipeventsink", sink)
    return [json.loads(line).get("skipped", False) for line in lines.read_text().splitlines()]


def check_pattern(backend):
    """A still picture is skipped after its first frame, and a moving ball never is."""
    for pattern, expected in (("smpte75", [False, True, True]), ("ball", [False] * 3)):
        source = ["videotestsrc", f"pattern={pattern}", "num-buffers=3", "!", w.NV12]
        if (found := skipped_frames(source, f"backend={backend}")) != expected:
            raise checks.WrongError(f"the skipped frames of {pattern} are {found}")


def gpu_time(_name, settings):
    ours = kernel_time(
        settings.build,
        pipeline=f"hipmotion name=in backend=hip ! {SINK}",
        caps=w.NV12,
        memory="offered",
        input=scene.frame(),
        buffers=1,
        runs=41,
    )
    row = {"title": TITLE, "unit": "us", "ours": ours["us"], "peers": {}}
    checks.judge(row, lambda: check_pattern("hip"))
    return row


def opencv_ways(cv2):
    """Each takes the luma, and gives boxes. NVRs shrink the picture first."""
    cv2.setNumThreads(1)

    def way(size):
        subtractor = cv2.createBackgroundSubtractorMOG2(detectShadows=False)

        def boxes(luma):
            picture = cv2.resize(luma, size, interpolation=cv2.INTER_AREA) if size else luma
            moving = subtractor.apply(picture)
            outlines, _ = cv2.findContours(moving, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            return [cv2.boundingRect(outline) for outline in outlines]

        return boxes

    return {"OpenCV MOG2": way(None), f"OpenCV MOG2 at {SMALL[0]}x{SMALL[1]}": way(SMALL)}


def cpu_time(_name, settings):
    copies = cpu.CAREFUL.bytes // scene.FRAME_BYTES
    feed = (w.NV12, scene.frame(), copies, cpu.CAREFUL.milliseconds, "keep")
    pipeline = f"hipmotion name=in backend=cpu ! {SINK}"
    ours = measure(settings.build, "cpu-time", *feed, pipeline, scratch() / "result")
    row = {"title": f"{TITLE}, one thread", "unit": "us", "ours": ours["us"], "peers": {}}
    checks.judge(row, lambda: check_pattern("cpu"))
    if settings.peers and (cv2 := peers.load("cv2")):
        luma = np.fromfile(scene.frame(), np.uint8, w.WIDTH * w.HEIGHT).reshape(w.HEIGHT, w.WIDTH)
        frames = [luma.copy() for _ in range(copies)]
        for name, way in opencv_ways(cv2).items():
            row["peers"][name] = cpu.time_calls(way, frames, cpu.CAREFUL)
    elif settings.peers:
        row["peers"]["OpenCV MOG2"] = None
    return row


def saved_runs(_name, _settings):
    clip = shared_file(CLIP)
    skipped = skipped_frames(["filesrc", f"location={clip}", "!", "decodebin"], "backend=auto")
    return {
        "title": "the runs of a model that hipmotion saves on the people clip",
        "unit": "runs",
        "ours": sum(skipped),
        "note": f"{sum(skipped) / len(skipped):.0%} of {len(skipped)} frames",
    }


ROWS = {"M1": gpu_time, "M2": cpu_time, "M3": saved_runs}
