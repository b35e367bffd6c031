"""From a config alone, a model gets the tensor that its own library would make."""

import json
import subprocess

import numpy as np
import onnx
import onnx.parser
import pytest
import timm
import transformers
from PIL import Image

# The detectors' sizes follow the picture's, and MobileViT's defaults crop more than there is.
PROCESSORS = """ViT ConvNext Bit CLIP Siglip DeiT Beit Levit PoolFormer EfficientNet MobileNetV1
    MobileNetV2 Segformer RTDetr""".split()
# At 16:9 a crop has an odd margin, which the libraries round differently.
SIZES = [(640, 480), (640, 360)]


@pytest.fixture(params=SIZES, ids=str)
def picture(request):
    """Noise shows any other filter or a shift by a pixel, and this is too faint to be clipped."""
    width, height = request.param
    return Image.fromarray(np.random.default_rng(0).integers(64, 192, (height, width, 3), np.uint8))


def assert_model_gets(expected, picture, folder):
    graph = """<ir_version: 8, opset_import: ["" : 17]>
        echo (float[n, 3, h, w] x) => (float[n, 3, h, w] y) { y = Identity(x) }"""
    onnx.save(onnx.parser.parse_model(graph), folder / "echo.onnx")
    picture.save(folder / "picture.png", compress_level=0)
    command = (
        "gst-launch-1.0 -q filesrc location=picture.png ! pngdec ! hiptensorconvert "
        "! hipinference model=echo.onnx ! tensor/strided ! fdsink"
    )
    output = subprocess.check_output(command.split(), cwd=folder, timeout=600)
    found = np.frombuffer(output, np.float32).reshape(expected.shape)
    assert np.sqrt(np.mean((found - expected) ** 2)) < 0.04 * expected[0].std()


@pytest.mark.parametrize("name", ["resnet18.a1_in1k", "resnet50.tv_in1k", "vit_base_patch16_224"])
def test_timm(name, picture, tmp_path):
    config = timm.get_pretrained_cfg(name).to_dict()
    (tmp_path / "config.json").write_text(json.dumps({"pretrained_cfg": config}))
    transform = timm.data.create_transform(**timm.data.resolve_data_config(pretrained_cfg=config))
    assert_model_gets(transform(picture).numpy(), picture, tmp_path)


@pytest.mark.parametrize("name", PROCESSORS)
def test_defaults_of_transformers(name, picture, tmp_path):
    config = {"image_processor_type": f"{name}ImageProcessor"}
    if name == "DeiT":  # by default it stretches and then crops, which is refused
        config["do_center_crop"] = False
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(config))
    processor = transformers.AutoImageProcessor.from_pretrained(tmp_path)
    expected = processor(picture, return_tensors="pt").pixel_values[0].numpy()
    assert_model_gets(expected, picture, tmp_path)
