"""Classifies a photograph or a video with ResNet-18, and prints what it sees."""

import argparse
import importlib.metadata
import signal
import subprocess
import sys
from pathlib import Path

import model
from report import Frame, Report


def default_photograph() -> str:
    """Chelsea the cat, by Stefan van der Walt (CC0), which scikit-image ships."""
    package = importlib.metadata.distribution("scikit-image")
    return str(package.locate_file("skimage/data/chelsea.png"))


def classify(onnx_file: Path, source: str) -> int:
    """Reports the results of the pipeline, whose stdout is its data. Returns an exit status."""
    command = [sys.executable, str(Path(__file__).with_name("pipeline.py")), str(onnx_file), source]
    report = Report()
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as pipeline:
        assert pipeline.stdout is not None
        try:
            for line in pipeline.stdout:
                if line.startswith("{"):
                    report.add(Frame.parse(line))
                else:  # some drivers print here
                    sys.stderr.write(line)
        except KeyboardInterrupt:  # the only way to end a camera's stream
            pipeline.terminate()
            return 128 + signal.SIGINT
        finally:
            report.finish()
    if pipeline.returncode < 0:
        sys.exit(f"error: the pipeline died: {signal.strsignal(-pipeline.returncode)}")
    if pipeline.returncode == 0 and report.frames == 0:
        sys.exit(f"error: {source} has no frame to classify")
    return pipeline.returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", help="a file or URI; by default a photograph of a cat")
    parser.add_argument("--models", type=Path, required=True, help="the folder that holds models")
    arguments = parser.parse_args()
    try:
        onnx_file = model.fetch("resnet18", arguments.models)
    except model.DownloadError as error:
        sys.exit(f"error: {error}")
    source = arguments.source or default_photograph()
    print(f"Classifying {source}", file=sys.stderr)
    sys.exit(classify(onnx_file, source))


if __name__ == "__main__":
    main()
