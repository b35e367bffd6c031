"""Models that are exported as docs/models.md says give what their own Python pipelines give."""

import json
import re
import shlex
import subprocess

import pytest
import timm
import torch
import transformers
from paths import DATA, ROOT
from PIL import Image

MANUAL = (ROOT / "docs/models.md").read_text(encoding="utf-8")
PHOTOGRAPHS = sorted(DATA.glob("photos/*"))
JPEGS = [path for path in PHOTOGRAPHS if path.suffix == ".jpg"]
TOLERANCE = 0.02
# Where that is missed, for the reasons that the manual gives, and the error that is not exceeded.
MISSES = {
    ("resnet18", "child-teddy.jpg"): 0.04,
    ("resnet50", "child-teddy.jpg"): 0.25,
    ("resnet50", "chelsea-cat.png"): 0.03,
}


def block_under(heading):
    return re.search(rf"^#+ {heading}\n.*?^```\w+\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)[1]


def timm_pipeline():
    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    names = timm.data.ImageNetInfo()

    def classify(path):
        with Image.open(path) as image, torch.no_grad():
            best = model(transform(image.convert("RGB"))[None])[0].softmax(0).topk(20)
        labels = map(names.index_to_description, best.indices.tolist())
        return dict(zip(labels, best.values.tolist(), strict=True))

    return classify


def transformers_pipeline():
    pipeline = transformers.pipeline("image-classification", "microsoft/resnet-50", top_k=20)
    return lambda path: {found["label"]: found["score"] for found in pipeline(str(path))}


SOURCES = {"timm": timm_pipeline, "Hugging Face": transformers_pipeline}


@pytest.fixture(scope="module", params=SOURCES)
def exported(request, tmp_path_factory):
    """The model's path, and its own pipeline: from a picture's path to scores by label."""
    folder = tmp_path_factory.mktemp("export")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        exec(block_under(f"From {request.param}"), {})
    return next(folder.glob("*/model.onnx")), SOURCES[request.param]()


def compare(exported, photograph, heading):
    """Checks the top class of the pipeline under the heading, and gives its worst score's error."""
    model, classify = exported
    command = block_under(heading).replace("photo.jpg", shlex.quote(str(photograph)))
    command = command.replace("resnet18/model.onnx", shlex.quote(str(model)))
    found = json.loads(subprocess.check_output(command, shell=True, timeout=600))["classes"]
    expected = classify(photograph)
    assert found[0]["label"] == next(iter(expected))
    return max(abs(entry["score"] - expected[entry["label"]]) for entry in found)


@pytest.mark.parametrize("photograph", PHOTOGRAPHS, ids=lambda path: path.name)
def test_scores_match(exported, photograph):
    error = compare(exported, photograph, "Bringing a model")
    known = MISSES.get((exported[0].parent.name, photograph.name), 0)
    if TOLERANCE < error < known:
        pytest.xfail(f"a score is off by {error:.3f}")
    assert error <= TOLERANCE


@pytest.mark.parametrize("photograph", JPEGS, ids=lambda path: path.name)
def test_scores_match_when_decoded_as_pillow_does(exported, photograph):
    assert compare(exported, photograph, "How close the scores are") <= TOLERANCE
