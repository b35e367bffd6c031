"""Writes timm's ResNets as ONNX graphs, from their weights or from random ones.

The graph takes "input" [batch, 3, 224, 224] and gives "logits" [batch, 1000]. Batch normalisation
is folded into the convolutions. Only numpy and onnx are needed:

    onnx.save(resnet.build("resnet50", dtype=np.float16), "random.onnx")
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
Shape = tuple[int, ...]
WeightSource = Callable[[str, Shape], Array]

SIZE = 224
CLASSES = 1000
BATCH_NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Architecture:
    blocks: tuple[int, ...]  # in each stage
    convolutions: tuple[tuple[int, int], ...]  # of a block: kernel size, multiple of stage's width


ARCHITECTURES = {
    "resnet18": Architecture((2, 2, 2, 2), ((3, 1), (3, 1))),
    "resnet50": Architecture((3, 4, 6, 3), ((1, 1), (3, 1), (1, 4))),
}


def build(
    name: str, weights: Mapping[str, Array] | None = None, dtype: DTypeLike = np.float32
) -> onnx.ModelProto:
    """The network `name`, with input, weights and output all of `dtype`.

    `weights` has timm's names. Without it they are random, and the same each time.
    """
    architecture = ARCHITECTURES[name]
    graph = _Graph(_random_weights() if weights is None else _given_weights(weights), dtype)
    x = graph.convolve("input", "conv1", "bn1", channels=64, kernel=7, stride=2)
    x = graph.add("Relu", [x])
    x = graph.add("MaxPool", [x], kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate(architecture.blocks):
        for block in range(blocks):
            stride = 2 if stage > 0 and block == 0 else 1
            x = _block(graph, x, f"layer{stage + 1}.{block}", architecture, 64 << stage, stride)
    x = graph.add("Flatten", [graph.add("GlobalAveragePool", [x])])
    graph.project(x, "fc", CLASSES, output="logits")

    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    source = helper.make_tensor_value_info("input", element, ["batch", 3, SIZE, SIZE])
    logits = helper.make_tensor_value_info("logits", element, ["batch", CLASSES])
    # The oldest IR version that has the operator set, so that older runtimes load the file.
    return helper.make_model_gen_version(
        helper.make_graph(graph.nodes, name, [source], [logits], graph.constants),
        opset_imports=[helper.make_opsetid("", 17)],
    )


class _Graph:
    """Collects nodes and constants. Values are known by name, as in ONNX."""

    def __init__(self, weights: WeightSource, dtype: DTypeLike) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.channels = {"input": 3}
        self._weights = weights
        self._dtype = dtype

    def add(self, operator: str, inputs: list[str], output: str = "", **attributes: Any) -> str:
        output = output or f"{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], output, **attributes))
        self.channels[output] = self.channels[inputs[0]]
        return output

    def convolve(
        self, x: str, name: str, norm: str, *, channels: int, kernel: int, stride: int
    ) -> str:
        """The convolution `name` with the batch normalisation `norm` folded in."""
        weight = self._weights(f"{name}.weight", (channels, self.channels[x], kernel, kernel))
        gamma, beta, mean, variance = (
            self._weights(f"{norm}.{part}", (channels,)).astype(np.float64)
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gamma / np.sqrt(variance + BATCH_NORM_EPSILON)
        folded = self._parameters(name, weight * gain.reshape(-1, 1, 1, 1), beta - mean * gain)
        y = self.add(
            "Conv",
            [x, *folded],
            kernel_shape=[kernel] * 2,
            strides=[stride] * 2,
            pads=[kernel // 2] * 4,
        )
        self.channels[y] = channels
        return y

    def project(self, x: str, name: str, channels: int, output: str) -> None:
        weight = self._weights(f"{name}.weight", (channels, self.channels[x]))
        bias = self._weights(f"{name}.bias", (channels,))
        self.add("Gemm", [x, *self._parameters(name, weight, bias)], output, transB=1)

    def _parameters(self, layer: str, weight: Array, bias: Array) -> list[str]:
        named = {f"{layer}.weight": weight, f"{layer}.bias": bias}
        for name, values in named.items():
            self.constants.append(numpy_helper.from_array(values.astype(self._dtype), name))
        return list(named)


def _block(
    graph: _Graph, x: str, name: str, architecture: Architecture, width: int, stride: int
) -> str:
    y = x
    pending_stride = stride  # the first 3x3 convolution takes it
    for number, (kernel, multiple) in enumerate(architecture.convolutions, start=1):
        if number > 1:
            y = graph.add("Relu", [y])
        step, pending_stride = (pending_stride, 1) if kernel == 3 else (1, pending_stride)
        layers = f"{name}.conv{number}", f"{name}.bn{number}"
        y = graph.convolve(y, *layers, channels=width * multiple, kernel=kernel, stride=step)
    if stride != 1 or graph.channels[x] != graph.channels[y]:
        layers = f"{name}.downsample.0", f"{name}.downsample.1"
        x = graph.convolve(x, *layers, channels=graph.channels[y], kernel=1, stride=stride)
    return graph.add("Relu", [graph.add("Add", [y, x])])


def _given_weights(weights: Mapping[str, Array]) -> WeightSource:
    def get(name: str, shape: Shape) -> Array:
        if name not in weights or weights[name].shape != shape:
            raise ValueError(f"the weights have no {name} of shape {shape}")
        return weights[name]

    return get


def _random_weights() -> WeightSource:
    generator = np.random.default_rng(0)

    def get(name: str, shape: Shape) -> Array:
        if len(shape) > 1:
            # A variance of 1 / fan-in keeps every activation well inside float16's range.
            return generator.normal(0, float(np.prod(shape[1:])) ** -0.5, shape)
        if name.endswith((".weight", ".running_var")):
            return generator.uniform(0.9, 1.1, shape)
        return generator.normal(0, 0.1, shape)

    return get
