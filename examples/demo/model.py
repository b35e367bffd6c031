"""Gets an ImageNet ResNet from Hugging Face, as an ONNX file with its config beside it."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

import resnet

LABELS_REPOSITORY = "microsoft/resnet-50"  # timm's configs do not name ImageNet's classes


class DownloadError(Exception):
    pass


def fetch(name: str, models: Path, dtype: str = "float32") -> Path:
    """The path of the model under `models`, where it is written on first use."""
    path = models / name / (f"{name}.onnx" if dtype == "float32" else f"{name}-{dtype}.onnx")
    config_path = path.with_name("config.json")
    if path.exists() and config_path.exists():
        return path

    from safetensors.numpy import load_file

    repository = f"timm/{name}.a1_in1k"
    print(f"Getting {repository} from Hugging Face (once)", file=sys.stderr)
    config = _download_config(repository)
    labels = _download_config(LABELS_REPOSITORY)["id2label"]
    config["label_names"] = [labels[str(index)] for index in range(resnet.CLASSES)]
    weights = load_file(_download(repository, "model.safetensors"))

    print(f"Writing {path}", file=sys.stderr)
    path.parent.mkdir(parents=True, exist_ok=True)
    _write_atomically(config_path, json.dumps(config, indent=2).encode())
    _write_atomically(path, resnet.build(name, weights, dtype).SerializeToString())
    return path


def _download(repository: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, file))
    except Exception as error:  # its HTTP client's errors have no base in common with its own
        raise DownloadError(f"could not get {file} of {repository}: {error}") from error


def _download_config(repository: str) -> Any:
    return json.loads(_download(repository, "config.json").read_bytes())


def _write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=resnet.ARCHITECTURES)
    parser.add_argument("models", type=Path, help="the folder that holds models")
    parser.add_argument("--dtype", choices=["float32", "float16"], default="float32")
    arguments = parser.parse_args()
    try:
        print(fetch(arguments.name, arguments.models, arguments.dtype))
    except DownloadError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
