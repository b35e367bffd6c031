"""The Python package, with NumPy."""

import gc
import subprocess
import sys
import weakref

import gi
import hipvision
import numpy as np
import pytest
from apps import BACKEND, Gst, converter, gray_frame, playing
from commands import PATIENCE_S
from gi.repository import GLib
from hipvision import Box
from paths import ROOT

CPU = (1, 0)


def converted(level):
    with converter() as app:
        app.push(gray_frame(level))
        return hipvision.get_tensor(app.pull())


def to_numpy(sample):
    return np.from_dlpack(hipvision.get_tensor(sample), device="cpu")


class BeforeVersions:
    """Passes a tensor on in the capsule that ONNX Runtime knows."""

    def __init__(self, tensor):
        self.tensor, self.__dlpack_device__ = tensor, tensor.__dlpack_device__

    def __dlpack__(self, stream=None):
        return self.tensor.__dlpack__(stream=stream)


def test_tensor_outlives_its_pipeline():
    tensor = converted(7)
    assert (tensor.dtype, tensor.shape) == ("uint8", (1, 3, 4, 4))
    assert tensor.rows == [(7 * Gst.SECOND, Box(0, 0, 16, 8), Box(0, 0, 4, 4), 0, None)]
    array = np.from_dlpack(tensor, device="cpu")
    del tensor
    gc.collect()
    converted(8)
    assert np.array_equal(array, np.full((1, 3, 4, 4), 7, np.uint8))


def test_only_copies_can_be_written():
    tensor = converted(1)
    np.from_dlpack(tensor, device="cpu", copy=True)[:] = 2
    assert (np.from_dlpack(tensor, device="cpu") == 1).all()
    if BACKEND == "cpu":
        array = np.from_dlpack(tensor)
        assert array.ctypes.data == tensor.data_ptr()
        assert not array.flags.writeable
    else:
        with pytest.raises(BufferError, match="copied"):
            np.from_dlpack(tensor, device="cpu", copy=False)


def test_arguments_of_the_protocol():
    tensor = converted(1)
    assert (tensor.__dlpack_device__() == CPU) == (BACKEND == "cpu")
    assert '"dltensor"' in repr(tensor.__dlpack__(max_version=(0, 8)))
    for stream in [None, -1] if BACKEND == "cpu" else [None, -1, 0, 1, 2]:
        capsule = tensor.__dlpack__(stream=stream, max_version=(2, 0), dl_device=tensor.device)
        assert '"dltensor_versioned"' in repr(capsule)
    with pytest.raises(ValueError, match="stream"):
        tensor.__dlpack__(stream=1 if BACKEND == "cpu" else -2)
    with pytest.raises(BufferError, match="nowhere else"):
        tensor.__dlpack__(dl_device=(2, 5))


@pytest.mark.parametrize("wrap", [lambda tensor: tensor, BeforeVersions])
def test_way_back_on_the_device(wrap):
    tensor = converted(9)
    sample = hipvision.to_sample(wrap(tensor), tensor)
    again = hipvision.get_tensor(sample)
    assert (again.data_ptr(), again.rows) == (tensor.data_ptr(), tensor.rows)
    assert sample.get_buffer().pts == 9 * Gst.SECOND
    del tensor, again
    with playing(["hipbrightness beta=1"]) as app:
        app.push(sample)
        assert (to_numpy(app.pull()) == 10).all()
    assert (to_numpy(sample) == 9).all()


@pytest.mark.parametrize("shape", [(), (0, 3), (5,), (2, 1, 3)])
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "float16", "float64"])
def test_arrays_come_back_as_they_went(shape, dtype):
    array = np.random.default_rng(0).integers(0, 99, shape).astype(dtype)
    back = to_numpy(hipvision.to_sample(np.asarray(array)))
    assert back.dtype == dtype
    assert np.array_equal(back, array)


def test_classes_of_changing_batches():
    logits = np.array([[1, 5, 3], [9, 1, 2], [0, 1, 4]], np.float32)
    with playing(["hipclassify activation=none"]) as app:
        for first in range(3):
            app.push(hipvision.to_sample(logits[first:], pts=first))
            sample = app.pull()
            assert hipvision.get_classes(sample) == [
                (values.argmax(), None, values.max(), row, first)
                for row, values in enumerate(logits[first:])
            ]
            assert not hipvision.get_objects(sample)


def test_boxes_of_another_model_map_back_to_their_frames():
    batches = "tensor/strided,type=uint8,dims=<2,3,8,8>"
    with playing(["hiptensorconvert fit=letterbox frames-per-tensor=2", batches]) as app:
        app.push(gray_frame(1))
        app.push(gray_frame(2))
        images = hipvision.get_tensor(app.pull())
    boxes = np.array([[[1, 2, 3, 4, 0.5, 7]], [[4, 3, 8, 6, 0.75, 2]]], np.float32)
    with playing(["hipdetect format=boxes"]) as app:
        app.push(hipvision.to_sample(boxes, images))
        objects = hipvision.get_objects(app.pull())
    assert [(found.row, found.number, found.score, found.box) for found in objects] == [
        (0, 7, 0.5, Box(2, 0, 4, 4)),
        (1, 2, 0.75, Box(8, 2, 8, 6)),
    ]


def test_objects_and_skipped_frames():
    gi.require_version("GstAnalytics", "1.0")
    from gi.repository import GstAnalytics

    frame = Gst.Buffer.new()
    meta = GstAnalytics.buffer_add_analytics_relation_meta(frame)
    _, dog = meta.add_od_mtd(GLib.quark_from_string("dog"), 1, 2, 3, 4, 0.5)
    _, breed = meta.add_one_cls_mtd(0.75, GLib.quark_from_string("beagle"))
    meta.set_relation(GstAnalytics.RelTypes.RELATE_TO, dog.id, breed.id)
    assert hipvision.get_objects(Gst.Sample.new(frame, None, None, None)) == [
        (dog.id, None, "dog", 0.5, Box(1, 2, 3, 4), None, [(None, "beagle", 0.75, 0, None)], 0)
    ]
    with playing(["hipmotion", "hiptensorconvert", "video/x-raw"]) as app:
        for skipped in False, True:
            app.push(gray_frame(1))
            sample = app.pull()
            assert hipvision.is_skipped(sample) == skipped
            assert (hipvision.get_tensor(sample) is None) == skipped


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_unused_capsule_lets_go_while_an_exception_is_pending(version):
    array = np.zeros(4, np.float32)
    alive = weakref.ref(array)
    capsules = [hipvision.get_tensor(hipvision.to_sample(array)).__dlpack__(max_version=version)]
    del array
    assert alive() is not None
    with pytest.raises(ZeroDivisionError):
        print(capsules.pop(), 1 / 0)
    assert alive() is None


def test_refusals_let_go():
    array = np.zeros((2, 4), np.float32).T
    alive = weakref.ref(array)
    with pytest.raises(GLib.Error, match="contiguous"):
        hipvision.to_sample(array)
    with pytest.raises(ValueError, match="nanoseconds"):
        hipvision.to_sample(array, pts=-1)
    del array
    assert alive() is None
    with pytest.raises(GLib.Error, match="no tensor"):
        hipvision.get_tensor(gray_frame(0))


def test_exit_with_tensors_in_use():
    script = """
import apps, hipvision, numpy
with apps.converter() as app:
    app.push(apps.gray_frame(1))
    tensor = hipvision.get_tensor(app.pull())
held = [tensor.__dlpack__(), numpy.from_dlpack(tensor, device="cpu"), hipvision.to_sample(tensor)]
held.append(held)
pipeline = apps.Gst.parse_launch("appsrc name=in ! identity sleep-time=100 ! fakesink")
pipeline.set_state(apps.Gst.State.PLAYING)
for _ in range(2000):
    pipeline.get_by_name("in").emit("push-sample", hipvision.to_sample(numpy.zeros(4)))
raise SystemExit(3)
"""
    command = [sys.executable, "-B", "-c", script]
    assert subprocess.run(command, cwd=ROOT / "tests/support", timeout=PATIENCE_S).returncode == 3
