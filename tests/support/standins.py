"""Small models that stand in for those that the manual names."""

import json
import re

import numpy as np
import onnx
import onnx.parser
from paths import ROOT

CLASSES = 1000


def write_classifier(folder):
    """A stand-in with a ResNet's signature and config, which looks only at the mean colour."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        classifier (float[rows, 3, 224, 224] input) => (float[rows, {CLASSES}] logits) {{
            means = GlobalAveragePool(input)
            colour = Flatten(means)
            logits = MatMul(colour, weights)
        }}""")
    weights = np.random.default_rng(0).normal(size=(3, CLASSES)).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    onnx.save(model, folder / "resnet18.onnx")
    labels = [f"class {index}" for index in range(CLASSES)]
    preprocessing = {
        "input_size": [3, 224, 224],
        "interpolation": "bicubic",
        "crop_pct": 0.95,
        "mean": [0.485, 0.456, 0.406],
        "std": [0.229, 0.224, 0.225],
    }
    config = {"architecture": "resnet18", "label_names": labels, "pretrained_cfg": preprocessing}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "labels.txt").write_text("\n".join(labels))


def write_detector(folder):
    """A stand-in with YOLOX-nano's signature, which sees a person and a car in every picture."""
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 17]>
        detector (float[1, 3, 416, 416] images) => (float[1, 3549, 85] output) {
            mean = ReduceMean<keepdims = 0>(images)
            nothing = Sub(mean, mean)
            output = Add(cells, nothing)
        }""")
    cells = np.zeros((1, 3549, 85), np.float32)
    for index, (x, y) in [(0, (10, 16)), (2, (34, 20))]:
        cells[0, y * 52 + x, :5] = 0.5, 0.5, np.log(12), np.log(20), 0.95
        cells[0, y * 52 + x, 5 + index] = 0.9
    model.graph.initializer.append(onnx.numpy_helper.from_array(cells, "cells"))
    onnx.save(model, folder / "yolox.onnx")
    page = (ROOT / "docs" / "hipdetect.md").read_text(encoding="utf-8")
    sidecar = re.search(r"^```ini\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[1]
    (folder / "yolox.onnx.modelinfo").write_text(sidecar)
    labels = ["person", "bicycle", "car", "traffic light", *(f"thing {i}" for i in range(4, 80))]
    (folder / "coco.names").write_text("\n".join(labels))
