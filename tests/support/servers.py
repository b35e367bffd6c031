"""Real servers on loopback, and other programs that run beside a test."""

import getpass
import json
import shutil
import signal
import socket
import subprocess
import time

import pytest

PATIENCE_SECONDS = 240
PASSWORD = "s3cret@#"


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"there is no {program}")


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.1)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def whole_lines(path):
    return path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []


class Program:
    """Its output, over all its runs, is in `log`."""

    def __init__(self, log, *command):
        self.log, self.command, self.process = log, [str(word) for word in command], None

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.log.parent, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE_SECONDS)

    def output(self):
        return "\n".join(whole_lines(self.log))

    def wait_until(self, condition, what):
        """Fails at once if the program ends first."""
        wait_until(lambda: condition() or self.process.poll() is not None, what)
        assert condition(), f"{self.command[0]} ended before {what}:\n{self.output()}"


class Broker:
    """Mosquitto, and a subscriber whose session outlives a restart."""

    def __init__(self, folder, program):
        need("mosquitto", "mosquitto_sub")
        self.port = free_port()
        (folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n"
            "allow_anonymous true\npersistence true\n"
        )
        self.server = program("mosquitto", "mosquitto", "-c", "mosquitto.conf")
        self.start()
        subscribe = f"mosquitto_sub -h 127.0.0.1 -p {self.port} -c -i test -q 1 -t #".split()
        subprocess.run([*subscribe, "-E"], check=True, timeout=PATIENCE_SECONDS)
        self.subscriber = program("subscriber", *subscribe, "-F", "%t\t%p")
        self.subscriber.start()

    def start(self):
        self.server.start()
        self.server.wait_until(lambda: is_listening(self.port), "the broker")

    def stop(self):
        self.server.stop()

    def messages(self, topic):
        pairs = (line.partition("\t") for line in whole_lines(self.subscriber.log))
        return [text for name, _, text in pairs if name == topic]

    def events(self, topic):
        """Without the repeats that QoS 1 allows."""
        return [json.loads(text) for text in dict.fromkeys(self.messages(topic))]


class Cameras:
    """MediaMTX with RTSP over TCP alone, and an ffmpeg that plays each clip to it in a loop."""

    def __init__(self, folder, program, clips):
        need("mediamtx")
        self.port = free_port()
        others = ["api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt"]
        settings = dict.fromkeys(others, False) | {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "readTimeout": f"{PATIENCE_SECONDS}s",
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": "viewer", "pass": PASSWORD, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(settings))
        self.server = program("mediamtx", "mediamtx", "mediamtx.yml")
        self.players = [
            program(
                f"ffmpeg-{clip.stem}",
                *["ffmpeg", "-v", "error", "-re", "-stream_loop", "-1", "-i", clip],
                *"-c copy -f rtsp -rtsp_transport tcp".split(),
                f"rtsp://127.0.0.1:{self.port}/{clip.stem}",
            )
            for clip in clips
        ]
        self.start()

    def url(self, name, password=PASSWORD):
        return f"rtsp://viewer:{password}@127.0.0.1:{self.port}/{name}"

    def start(self):
        self.server.log.unlink(missing_ok=True)
        self.server.start()
        self.server.wait_until(lambda: is_listening(self.port), "the RTSP server")
        for player in self.players:
            player.start()
        self.server.wait_until(
            lambda: self.server.output().count("is publishing") >= len(self.players), "the clips"
        )

    def stop(self):
        for program in [self.server, *self.players]:
            program.stop(signal.SIGKILL)
