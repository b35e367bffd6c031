"""Runs the benchmark's programs, so that a failure of theirs costs only one measurement."""

import atexit
import json
import os
import select
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

PATIENCE_S = 30
SINK = "fakesink name=out async=false sync=false enable-last-sample=false"


class UnavailableError(Exception):
    """A measurement that this machine cannot make; the text says why."""


@cache
def scratch():
    folder = Path(tempfile.mkdtemp(prefix="hipvision-bench-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def shared_file(name):
    data = os.environ.get("HV_SHARED_DATA") or Path(__file__).parents[3] / "shared/data"
    if not (path := Path(data) / name).exists():
        raise UnavailableError(f"{path} is missing; HV_SHARED_DATA names the folder of the data")
    return path


def explain(error):
    text = " ".join(str(error).split())[:300]
    return text if isinstance(error, UnavailableError) else f"{type(error).__name__}: {text}"


def last_words(program, status, stderr):
    words = stderr.strip().splitlines()[-1:]
    crash = [f"{program} ended with status {status}"] * (status != 1 or not words)
    return UnavailableError(": ".join(crash + words))


def run(*command, environment=None):
    """Returns what it printed."""
    program = Path(command[0]).name
    try:
        done = subprocess.run(
            [*map(str, command)],
            capture_output=True,
            errors="replace",
            timeout=PATIENCE_S,
            env=environment,
        )
    except subprocess.TimeoutExpired as error:
        raise UnavailableError(f"{program} took more than {PATIENCE_S} s") from error
    if done.returncode != 0:
        raise last_words(program, done.returncode, done.stderr)
    return done.stdout


def measure(build: Path, program, *arguments, environment=None):
    output = run(build / "tests/bench" / program, *arguments, environment=environment)
    return json.loads(output.splitlines()[-1])


def once(function):
    """For a measurement that several rows use. Its failure is remembered too."""

    @cache
    def outcome(*arguments):
        try:
            return function(*arguments)
        except UnavailableError as error:
            return error

    def recall(*arguments):
        if isinstance(result := outcome(*arguments), UnavailableError):
            raise result.with_traceback(None)
        return result

    return recall


measure_once = once(measure)


class Worker:
    """A program that answers each line with one of JSON. It is started again if it dies."""

    def __init__(self, name, command, lives):
        self.name, self.command, self.lives = name, command, lives
        self.process = self.death = None
        self.log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        atexit.register(self.stop)

    def stop(self):
        if self.process:
            self.process.kill()

    def ask(self, line, patience_s=PATIENCE_S):
        if not self.lives:
            raise UnavailableError(f"not tried, after this: {self.death}")
        if not self.process:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(
                self.command, stdin=pipe, stdout=pipe, stderr=self.log, bufsize=0
            )
        try:
            self.process.stdin.write(f"{line}\n".encode())
            if not select.select([self.process.stdout], [], [], patience_s)[0]:
                self.death = UnavailableError(f"{self.name} took more than {patience_s} s")
                raise self._bury()
            return json.loads(self.process.stdout.readline())
        except (BrokenPipeError, json.JSONDecodeError):
            self.death = last_words(self.name, self._exit_status(), self._take_log())
            raise self._bury() from None

    def _exit_status(self):
        try:
            return self.process.wait(5)
        except subprocess.TimeoutExpired:
            return "unknown"

    def _take_log(self):
        self.log.seek(0)
        text = self.log.read()
        self.log.seek(0)
        self.log.truncate()
        return text

    def _bury(self):
        self.stop()
        self.process.wait()
        self.process, self.lives = None, self.lives - 1
        return self.death


@cache
def kernel_timer(build, _backend):
    return Worker("kernel-time", [build / "tests/bench/kernel-time"], lives=15)


def kernel_time(build, backend="hip", **case):
    """One case, as kernel-time.c describes it. Each back end has its own process."""
    fields = (
        f"{name}={value}" if isinstance(value, int) else f"{name}=(string){quoted(value)}"
        for name, value in case.items()
        if value is not None
    )
    return kernel_timer(build, backend).ask(", ".join(["case", *fields]))


def quoted(text):
    return json.dumps(str(text), ensure_ascii=False)
