"""What the notebooks share."""

import io

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import Image, display


def show(**pictures):
    """Pictures side by side, as a JPEG to keep the notebook small."""
    size = (11, 7.3 / len(pictures) + 0.4)
    figure, panels = plt.subplots(1, len(pictures), figsize=size)
    for panel, (title, picture) in zip(panels, pictures.items(), strict=True):
        panel.imshow(np.clip(picture, 0, 1), cmap="gray", vmin=0, vmax=1)
        panel.set_title(title.replace("_", " "))
        panel.axis("off")
    figure.savefig(jpeg := io.BytesIO(), format="jpeg", pil_kwargs={"quality": 88})
    plt.close(figure)
    display(Image(jpeg.getvalue()))
