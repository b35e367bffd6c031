"""A real segmenter's masks, from the very bytes that they were recorded with."""

import shlex

import cv2
import numpy as np
import pytest
from paths import outside
from photographs import PHOTOGRAPHS, read_picture

FOLDER = "models/sinet-portrait"


@pytest.mark.parametrize(
    "name", [*PHOTOGRAPHS, "cameraman-gray.png", "child-teddy.jpg", "taxis.jpg"]
)
def test_recorded_mask(backend, through, name):
    model = shlex.quote(str(outside(f"{FOLDER}/SINet_Softmax.onnx")))
    elements = (
        f"hiptensorconvert backend={backend} channels=bgr scale=1 "
        "mean=<102.890434,111.25247,126.91212> std=<16047.8946,16019.4519,16920.7048> "
        f"! hipinference backend={backend} model={model} "
        f"! hipargmax backend={backend} axis=1 index-type=uint8"
    )
    found = through(cv2.resize(read_picture(f"photos/{name}"), (320, 320)), elements, np.uint8)
    recorded = read_picture(f"{FOLDER}/masks/{name[:-4]}.png", "L") // 255
    assert np.mean(found == recorded.ravel()) >= 0.999
