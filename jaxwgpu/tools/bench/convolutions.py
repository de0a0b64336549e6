"""Cases of single convolutions from real networks: forward, and the gradient in each operand."""

import math
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import jax
from jax import lax

from jaxwgpu.tools.bench import data
from jaxwgpu.tools.bench.case import Case, Function, Shape


class Layer(NamedTuple):
    images: int
    size: Shape
    channels: int
    features: int
    taps: int
    stride: int = 1
    dilation: int = 1
    groups: int = 1
    is_transposed: bool = False
    """If so, it is the gradient in the input of the layer that the other fields describe."""
    is_channels_first: bool = False


_first = partial(Layer, is_channels_first=True)
LAYERS = {
    "ResNet stem": Layer(32, (224, 224), 3, 64, 7, 2),
    "ResNet 56": Layer(32, (56, 56), 64, 64, 3),
    "ResNet 28": Layer(32, (28, 28), 128, 128, 3),
    "ResNet 7": Layer(32, (7, 7), 512, 512, 3),
    "ResNet strided": Layer(32, (56, 56), 64, 128, 3, 2),
    "ResNet shortcut": Layer(32, (56, 56), 256, 512, 1, 2),
    "ResNet bottleneck": Layer(32, (56, 56), 256, 64, 1),
    "ResNet expansion": Layer(32, (14, 14), 256, 1024, 1),
    "ResNeXt": Layer(32, (28, 28), 256, 256, 3, groups=32),
    "CIFAR first": Layer(128, (32, 32), 3, 64, 3),
    "LeNet": Layer(256, (14, 14), 6, 16, 5),
    "ViT patches": Layer(32, (224, 224), 3, 768, 16, 16),
    "MobileNet depthwise": Layer(32, (112, 112), 32, 32, 3, groups=32),
    "MobileNet strided": Layer(32, (56, 56), 144, 144, 3, 2, groups=144),
    "ConvNeXt": Layer(32, (56, 56), 96, 96, 7, groups=96),
    "DeepLab": Layer(8, (33, 33), 512, 256, 3, dilation=6),
    "U-Net": Layer(16, (64, 64), 128, 64, 3),
    "U-Net up": Layer(16, (64, 64), 64, 128, 2, 2, is_transposed=True),
    "decoder's last": Layer(8, (128, 128), 128, 3, 3),
    "WaveNet": Layer(8, (16000,), 64, 128, 2, dilation=64),
    "video": Layer(4, (16, 28, 28), 64, 128, 3),
    "VGG": _first(16, (112, 112), 128, 128, 3),
    "ResNet 14": _first(32, (14, 14), 256, 256, 3),
    "AlexNet": _first(32, (224, 224), 3, 64, 11, 4),
    "MNIST first": _first(256, (28, 28), 1, 32, 3),
    "EfficientNet": _first(32, (28, 28), 240, 240, 5, groups=240),
    "DCGAN": _first(128, (16, 16), 128, 256, 4, 2, is_transposed=True),
    "Whisper": _first(8, (3000,), 384, 384, 3, 2),
    "Conformer": _first(32, (1000,), 256, 256, 31, groups=256),
    "3-D U-Net": _first(2, (64, 64, 64), 32, 32, 3),
    "blur": _first(2, (512, 512), 1, 1, 31),
    "FIR filter": _first(4, (2**17,), 1, 1, 1025),
}
PASSES = ("forward", "input", "filter")


def _padding(layer: Layer) -> int:
    return (layer.taps - 1) // 2 * layer.dilation * (layer.stride < layer.taps)


def _forward(layer: Layer, x: Any, w: Any) -> Any:
    rank = len(layer.size)
    space = "DHW"[-rank:]
    image, kernel = ("NC{}", "OI{}") if layer.is_channels_first else ("N{}C", "{}IO")
    return lax.conv_general_dilated(
        x,
        w,
        [layer.stride] * rank,
        [(_padding(layer), _padding(layer))] * rank,
        rhs_dilation=[layer.dilation] * rank,
        dimension_numbers=(image.format(space), kernel.format(space), image.format(space)),
        feature_group_count=layer.groups,
    )


def _meant(layer: Layer, name: str) -> str:
    """Returns the pass of the plain layer that a pass of this one is."""
    swapped = {"forward": "input", "input": "forward"} if layer.is_transposed else {}
    return swapped.get(name, name)


def _in_jax(layer: Layer, name: str, x: Any, w: Any, y: Any) -> Any:
    result, pull_back = jax.vjp(partial(_forward, layer), x, w)
    return (result, *pull_back(y))[PASSES.index(_meant(layer, name))]


def in_torch(torch: Any, case: Case) -> Function:
    """Returns a case's function in PyTorch, which calls the quickest of cuDNN's algorithms."""
    label, _, name = case.op.rpartition(", ")
    layer = LAYERS[label]
    # On one channel, some of the algorithms that it would try take minutes.
    torch.backends.cudnn.benchmark = layer.channels * layer.features > 1
    rank, name = len(layer.size), _meant(layer, name)
    settings = [[n] * rank for n in (layer.stride, _padding(layer), layer.dilation)]
    settings = *settings, False, [0] * rank, layer.groups
    last = -1 if not layer.is_channels_first else 1

    @cache
    def filter_of(w: Any) -> Any:  # Once, in the order that cuDNN wants.
        return w if last == 1 else w.movedim(-1, 0).contiguous().movedim(-1, 1)

    def function(x: Any, w: Any, y: Any) -> Any:
        x, w, y = x.movedim(last, 1), filter_of(w), y.movedim(last, 1)
        if name == "forward":
            return torch.ops.aten.convolution(x, w, None, *settings).movedim(1, last)
        wanted = [name == "input", name == "filter", False]
        of_x, of_w, _ = torch.ops.aten.convolution_backward(y, x, w, None, *settings, wanted)
        if name == "input":
            return of_x.movedim(1, last)
        return of_w if last == 1 else of_w.movedim(1, -1).movedim(0, -1)

    return function


def convolution_cases(nbytes: int) -> Iterator[Case]:
    """Yields each pass of each layer. Under 256 MiB they have one image, and a small one."""
    for label, layer in LAYERS.items():
        if nbytes < 2**28:
            layer = layer._replace(
                images=1, size=tuple(min(n, layer.taps * layer.dilation + 3) for n in layer.size)
            )
        images, size, channels, features, taps, *_ = layer
        taps, depth = (taps,) * len(size), channels // layer.groups
        x, w = (images, *size, channels), (*taps, depth, features)
        if layer.is_channels_first:
            x, w = (images, channels, *size), (features, depth, *taps)
        types = (jax.ShapeDtypeStruct(shape, "float32") for shape in (x, w))
        shapes = x, w, jax.eval_shape(partial(_forward, layer), *types).shape
        for name in PASSES:
            yield Case(
                f"convolutions {label}, {name}",
                f"{label}, {name}",
                partial(_in_jax, layer, name),
                partial(data.arrays, shapes, shift=-0.5),
                check=None,
                measures=("kernel",),
                peers=["torch"],
                shapes=shapes,
                flops=2 * math.prod(shapes[2]) * math.prod(w) // features,
            )
