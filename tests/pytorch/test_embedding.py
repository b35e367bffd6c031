"""Tensors to PyTorch and back: on its GPU if it has one, and otherwise on the CPU."""

import gc
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from commands import run
from paths import ROOT, outside

ON_GPU = torch.cuda.is_available()
DEVICE = "cuda" if ON_GPU else "cpu"
os.environ["HV_TEST_BACKEND"] = "gpu" if ON_GPU else "cpu"

# PyTorch's environment borrows the bindings from GStreamer's Python.
if not importlib.util.find_spec("gi"):
    bindings = subprocess.check_output(
        ["python3", "-c", "import gi; print(gi.__file__)"], text=True
    )
    sys.path.append(str(Path(bindings).parents[1]))

import hipvision  # noqa: E402
from apps import Gst, converter, gray_frame, playing  # noqa: E402
from gi.repository import GLib  # noqa: E402

WARM_UP = 4  # frames, after which nothing is allocated
needs_gpu = pytest.mark.skipif(not ON_GPU, reason="needs PyTorch with a GPU")


def convert(app, level):
    app.push(gray_frame(level))
    return hipvision.get_tensor(app.pull())


def keep_busy():
    """Queues about half a second on the current stream."""
    torch.cuda._sleep(10**9)


def winners(app, scores):
    app.push(hipvision.to_sample(scores))
    return torch.from_dlpack(hipvision.get_tensor(app.pull()))


def test_same_address_after_the_pipeline_has_stopped():
    with converter() as app:
        tensor = convert(app, 7)
        before = torch.cuda.memory_allocated()
        image = torch.from_dlpack(tensor)
        assert torch.cuda.memory_allocated() == before
        assert (image.data_ptr(), image.device.type) == (tensor.data_ptr(), DEVICE)
        del tensor
        convert(app, 8)
    gc.collect()
    assert torch.equal(image.cpu(), torch.full((1, 3, 4, 4), 7, dtype=torch.uint8))


def test_copy_is_its_own():
    with converter() as app:
        tensor = convert(app, 7)
    copy = torch.from_dlpack(tensor, copy=True).add_(1)
    assert (copy == 8).all()
    assert (torch.from_dlpack(tensor) == 7).all()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.int64])
@pytest.mark.parametrize("first", [0, 1], ids=["aligned", "misaligned"])
def test_way_back(dtype, first):
    scores = torch.randn(5, 1001, device=DEVICE).mul(9).to(dtype)[first:]
    tensor = hipvision.get_tensor(hipvision.to_sample(scores))
    assert tensor.data_ptr() == scores.data_ptr()
    with playing(["hipargmax axis=1 keepdims=false"]) as app:
        assert torch.equal(winners(app, scores), scores.argmax(1))
        assert torch.equal(winners(app, scores.cpu()), scores.argmax(1))


def test_classes_are_pytorchs():
    logits = torch.randn(1, 1000, device=DEVICE)
    with playing(["hipclassify top-k=3"]) as app:
        app.push(hipvision.to_sample(logits, pts=Gst.SECOND))
        classes = hipvision.get_classes(app.pull())
    scores, numbers = logits[0].softmax(0).topk(3)
    assert [found.number for found in classes] == numbers.tolist()
    assert [found.score for found in classes] == pytest.approx(scores.tolist(), rel=1e-3)


def test_strided_tensor_is_refused():
    with pytest.raises(GLib.Error, match="contiguous"):
        hipvision.to_sample(torch.zeros(3, 4, device=DEVICE).T)


@needs_gpu
@pytest.mark.parametrize("stream", ["side", "default"])
def test_busy_reader_is_not_overtaken(stream):
    stream = torch.cuda.Stream() if stream == "side" else torch.cuda.default_stream()
    with converter(224) as app, torch.cuda.stream(stream):
        for _ in range(WARM_UP):
            kept = torch.from_dlpack(convert(app, 9)).clone()
        image = torch.from_dlpack(convert(app, 1))
        address = image.data_ptr()
        convert(app, 9)  # appsink holds the last sample that it gave
        keep_busy()
        kept.copy_(image)
        del image
        later = convert(app, 2)
        assert not stream.query(), "The host waited"
        assert later.data_ptr() == address
        assert (torch.from_dlpack(later, device="cpu") == 2).all()
        assert (kept == 1).all()


@needs_gpu
def test_busy_writer_is_waited_for_all_the_way_round():
    """One stream writes late, a kernel reads that, and another stream its result."""
    writer, reader = torch.cuda.Stream(), torch.cuda.Stream()
    values = torch.randn(64, 1000, device=DEVICE)
    scores = torch.zeros_like(values)
    torch.cuda.synchronize()
    with playing(["hipargmax axis=1 keepdims=false"]) as app:
        with torch.cuda.stream(reader):
            for _ in range(WARM_UP):
                assert not winners(app, scores).clone().any()
        with torch.cuda.stream(writer):
            keep_busy()
            sample = hipvision.to_sample(scores.copy_(values))
        app.push(sample)
        with torch.cuda.stream(reader):
            found = torch.from_dlpack(hipvision.get_tensor(app.pull())).clone()
            assert not writer.query(), "The host waited"
            assert torch.equal(found, values.argmax(1))


def test_example():
    photograph, example = outside("photos/beagle.jpg"), ROOT / "examples/pytorch/feed.py"
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert "class 162," in run(sys.executable, example, photograph, env=env)
