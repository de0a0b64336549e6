"""Name what is in photographs with ResNet-18 under `jw.fuse`, and again under `jax.jit`.

    pip install ".[examples]"
    python examples/classify_photographs.py [photograph ...]

The first run downloads Ross Wightman's weights, 47 MB under the Apache 2.0 licence. With no
arguments it takes scikit-learn's two photographs, by danielbuechele and vultilion (CC BY 2.0).
"""

import argparse
import functools
import json
import timeit
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image, ImageOps
from safetensors.numpy import load_file
from sklearn.datasets import load_sample_images

import jaxwgpu as jw

MODEL = "timm/resnet18.a1_in1k"
CLASS_NAMES = "microsoft/resnet-50"  # Its settings list ImageNet's classes, and the model's do not.
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def probabilities(weights: Any, photographs: jax.Array) -> jax.Array:
    """Those of each class, for photographs of bytes in the shape (count, height, width, 3)."""

    def layer(x: jax.Array, convolution: str, norm: str, stride: int = 1) -> jax.Array:
        kernel = weights[f"{convolution}.weight"]
        padding, layout = [(kernel.shape[-1] // 2,) * 2] * 2, ("NHWC", "OIHW", "NHWC")
        x = jax.lax.conv_general_dilated(x, kernel, (stride, stride), padding, None, None, layout)
        x = (x - weights[f"{norm}.running_mean"]) / jnp.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        return x * weights[f"{norm}.weight"] + weights[f"{norm}.bias"]

    x = jax.nn.relu(layer((photographs / 255 - MEAN) / DEVIATION, "conv1", "bn1", 2))
    edges = (0, 0), (1, 1), (1, 1), (0, 0)
    x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, 3, 3, 1), (1, 2, 2, 1), edges)
    for name in (f"layer{stage}.{block}" for stage in range(1, 5) for block in range(2)):
        shrinks = f"{name}.downsample.0.weight" in weights
        y = jax.nn.relu(layer(x, f"{name}.conv1", f"{name}.bn1", 2 if shrinks else 1))
        skip = layer(x, f"{name}.downsample.0", f"{name}.downsample.1", 2) if shrinks else x
        x = jax.nn.relu(layer(y, f"{name}.conv2", f"{name}.bn2") + skip)
    return jax.nn.softmax(x.mean((1, 2)) @ weights["fc.weight"].T + weights["fc.bias"])


def classified(compiled: Any, weights: Any, photographs: np.ndarray) -> np.ndarray:
    """The probabilities on the host, so that a call's time includes fetching them."""
    return np.asarray(compiled(weights, photographs))


def main() -> None:
    parser = argparse.ArgumentParser(description="Name what is in photographs with ResNet-18.")
    parser.add_argument("photographs", nargs="*", type=Path)
    samples: Any = load_sample_images()
    paths = parser.parse_args().photographs or list(map(Path, samples.filenames))
    try:
        upright = [ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in paths]
    except OSError as error:
        parser.error(str(error))
    photographs = np.array([ImageOps.fit(image, (224, 224)) for image in upright])
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    classes = json.loads(Path(hf_hub_download(CLASS_NAMES, "config.json")).read_bytes())["id2label"]

    for name, compiler, put in ("jw.fuse", jw.fuse, jw.put), ("jax.jit", jax.jit, jax.device_put):
        classify = functools.partial(classified, compiler(probabilities), put(weights), photographs)
        found = classify()
        seconds = np.median(timeit.repeat(classify, number=1, repeat=5))
        print(f"{name}, {seconds * 1e3:.1f} ms:")
        for path, row in zip(paths, found, strict=True):
            print(f"  {path.name}: {classes[str(row.argmax())]}, {row.max():.2%}")


if __name__ == "__main__":
    main()
