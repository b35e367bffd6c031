"""The tensors and results of the hipvision GStreamer elements. Call Gst.init() first.

A failure of the library is a GLib.Error, and a tensor that cannot be exported a BufferError.
"""

import operator
from functools import cache
from typing import Any, NamedTuple, Protocol

import gi

from . import _capsule

gi.require_version("Gst", "1.0")
gi.require_version("GstHipVision", "1.0")
from gi.repository import GLib, Gst, GstHipVision  # noqa: E402

__all__ = [
    "Box",
    "Class",
    "Object",
    "Row",
    "SupportsDLPack",
    "Tensor",
    "get_classes",
    "get_objects",
    "get_tensor",
    "is_skipped",
    "to_sample",
]

_CPU = (1, 0)
_CUDA, _ROCM = 2, 10
_NO_TIME = 2**64 - 1
_Flags = GstHipVision.ExportFlags
# Made once, as PyGObject is slow to combine and to convert flags.
_EXPORT_FLAGS = [_Flags(bits) for bits in range(8)]
_COPY, _TO_CPU, _UNORDERED = map(int, (_Flags.COPY, _Flags.TO_CPU, _Flags.UNORDERED))


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Row(NamedTuple):
    """Where a row of a tensor came from. Times are in nanoseconds."""

    pts: int | None
    region: Box  # in the frame
    picture: Box  # the scaled region, in the image that was made of it
    orientation: int  # the GstVideo.VideoOrientationMethod that turned it upright
    object: int | None  # the id of the Object that the region is


class Class(NamedTuple):
    number: int | None  # the model's index for it
    label: str | None
    score: float
    row: int
    pts: int | None


class Object(NamedTuple):
    id: int
    number: int | None  # the model's index for its class
    label: str | None
    score: float
    box: Box
    track: int | None
    classes: list[Class]
    row: int  # on a payload, the one that it was found in


class SupportsDLPack(Protocol):
    def __dlpack__(self, *, stream: Any = None, max_version: Any = None) -> object: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...


class Tensor:
    """A read-only tensor for from_dlpack(), which outlives its sample and its pipeline."""

    __slots__ = ("_tensor", "device")

    def __init__(self, tensor: GstHipVision.Tensor) -> None:
        self._tensor = tensor
        kind, number = tensor.get_device()
        self.device: tuple[int, int] = (int(kind), number)
        """DLPack's type of device (1 CPU, 2 CUDA, 10 ROCm), and which of them."""

    @property
    def dtype(self) -> str:
        return str(self._tensor.get_data_type())

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._tensor.get_dims())

    @property
    def rows(self) -> list[Row]:
        return [
            Row(
                _time(row.pts),
                Box(row.x, row.y, row.width, row.height),
                Box(row.picture_x, row.picture_y, row.picture_width, row.picture_height),
                row.orientation,
                _index(row.object),
            )
            for row in self._tensor.get_rows()
        ]

    def data_ptr(self, stream: int = 0) -> int:
        """Its address on its device, for work on `stream`, which must outlive this tensor."""
        return self._tensor.get_data(stream) or 0

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        flags = _COPY if copy else 0
        device = self.device if dl_device is None else dl_device
        if device != self.device:
            if device != _CPU or copy is False:
                raise BufferError(
                    f"The tensor is on DLPack's device {self.device}, and not on {device}. "
                    "It can be copied to the CPU, and nowhere else"
                )
            flags |= _TO_CPU
        if stream == -1:
            flags, stream = flags | _UNORDERED, None
        elif stream is not None and (stream < 0 or self.device == _CPU):
            raise ValueError(f"DLPack's device {self.device} has no stream {stream}")
        try:
            address = self._tensor.to_dlpack(stream, _EXPORT_FLAGS[flags])
        except GLib.Error as error:
            raise BufferError(error.message) from error
        return _capsule.give(address, max_version is not None and max_version[0] >= 1)

    def __repr__(self) -> str:
        return f"<hipvision.Tensor {self.dtype} {list(self.shape)} on device {self.device}>"


def get_tensor(sample: Gst.Sample, tensor_id: str | None = None) -> Tensor | None:
    """The payload, or a tensor on the frame; None if the frame was skipped or had no region."""
    tensor = GstHipVision.sample_get_tensor(sample, tensor_id)
    return None if tensor is None else Tensor(tensor)


def to_sample(
    array: SupportsDLPack, source: Tensor | None = None, pts: int | None = None
) -> Gst.Sample:
    """Wraps a contiguous array, with no copy, for appsrc's push-sample. Do not write to it after.

    It takes over the times and regions of `source`, the tensor that it was computed from.
    """
    # Nothing may fail between taking the capsule and handing it on.
    origin = None if source is None else source._tensor
    time = _NO_TIME if pts is None else operator.index(pts)
    if not 0 <= time <= _NO_TIME:
        raise ValueError(f"pts={pts} is no time in nanoseconds")
    kind, number = array.__dlpack_device__()
    stream = _intake_stream(int(kind), number) if kind in (_CUDA, _ROCM) else None
    try:
        capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # how a producer from before DLPack 1.0 says so
        capsule = array.__dlpack__(stream=stream)
    return GstHipVision.sample_from_dlpack(_capsule.take(capsule), stream, origin, time)


def get_classes(sample: Gst.Sample) -> list[Class]:
    """Those of the whole frame or payload, row after row and the best first."""
    return _classes(sample.get_buffer(), None)


def get_objects(sample: Gst.Sample) -> list[Object]:
    buffer = sample.get_buffer()
    return [
        Object(
            found.id,
            _index(found.index),
            found.label,
            found.score,
            Box(found.x, found.y, found.width, found.height),
            found.track if found.is_tracked else None,
            _classes(buffer, found),
            found.row,
        )
        for found in GstHipVision.buffer_get_objects(buffer)
    ]


def is_skipped(sample: Gst.Sample) -> bool:
    """Whether the frame was passed over, so that no model ran on it."""
    return bool(GstHipVision.buffer_is_skipped(sample.get_buffer()))


def _classes(buffer: Gst.Buffer, owner: GstHipVision.Object | None) -> list[Class]:
    return [
        Class(_index(found.index), found.label, found.score, found.row, _time(found.pts))
        for found in GstHipVision.buffer_get_classes(buffer, owner)
    ]


@cache
def _intake_stream(kind: int, number: int) -> int:
    return int(GstHipVision.get_intake_stream(kind, number))


def _time(pts: int) -> int | None:
    return None if pts == _NO_TIME else pts


def _index(index: int) -> int | None:
    return None if index < 0 else index
