"""Turns hipeventsink's lines into a few that a person can read."""

import json
import math
import time
from collections import Counter
from dataclasses import dataclass

SECONDS_BETWEEN_LINES = 1.0  # of the video's own time
CLASSES_IN_SUMMARY = 5


@dataclass(frozen=True)
class Frame:
    pts: float
    classes: list[tuple[str, float]]  # label and score, best first

    @classmethod
    def parse(cls, line: str) -> "Frame":
        event = json.loads(line)
        classes = [
            (entry.get("label", f"class {entry['index']}"), entry["score"])
            for entry in event.get("classes", [])
        ]
        return cls(event.get("pts", 0.0), classes)


class Report:
    """One frame is a photograph, and gets its top classes; more are a video, and get a timeline."""

    def __init__(self) -> None:
        self._first: Frame | None = None
        self._started = 0.0
        self._wins: Counter[str] = Counter()
        self._shown_label = ""
        self._shown_pts = -math.inf

    @property
    def frames(self) -> int:
        return self._wins.total()

    def add(self, frame: Frame) -> None:
        if not frame.classes:
            return
        self._wins[frame.classes[0][0]] += 1
        if self._first is None:
            self._first, self._started = frame, time.monotonic()
            return
        if self.frames == 2:
            self._show_change(self._first)
        self._show_change(frame)

    def finish(self) -> None:
        if self.frames > 1:
            self._summarise()
        elif self._first is not None:
            for label, score in self._first.classes:
                print(f"{score:7.1%}  {label}")

    def _show_change(self, frame: Frame) -> None:
        label, score = frame.classes[0]
        if label != self._shown_label and abs(frame.pts - self._shown_pts) >= SECONDS_BETWEEN_LINES:
            self._shown_label, self._shown_pts = label, frame.pts
            print(f"{frame.pts:8.2f} s {score:7.1%}  {label}", flush=True)

    def _summarise(self) -> None:
        rate = (self.frames - 1) / (time.monotonic() - self._started)
        print(f"\n{self.frames} frames, {rate:.0f} a second. Most often on top:")
        for label, wins in self._wins.most_common(CLASSES_IN_SUMMARY):
            print(f"{wins / self.frames:7.1%} of frames  {label}")
