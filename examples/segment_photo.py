"""Segments a photograph by colour, and shows which pixels lie between segments.

    python examples/segment_photo.py [photo.jpg] [--segments 5] [--out segments.png]

It needs matplotlib. Without a photograph, it takes one that comes with scikit-learn.
"""

import argparse
import time

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from sklearn.datasets import load_sample_image

import vsfcm

parser = argparse.ArgumentParser(description="Segments a photograph by colour.")
parser.add_argument("photo", nargs="?")
parser.add_argument("--segments", type=int, default=5)
parser.add_argument("--out", default="segments.png")
arguments = parser.parse_args()

if arguments.photo:
    photo = np.asarray(Image.open(arguments.photo).convert("RGB"))
else:
    photo = load_sample_image("flower.jpg")

started = time.perf_counter()
found = vsfcm.segment(photo, arguments.segments, channel_axis=-1)
print(f"{found.labels.size:,} pixels in {time.perf_counter() - started:.2f} s")

palette = found.centers.round().astype(np.uint8)
panels = {
    "photograph": photo,
    f"{arguments.segments} segments": palette[found.labels],
    "top membership (dark is doubt)": found.memberships.max(axis=-1),
}
figure = Figure(figsize=(12, 3), layout="constrained")
for ax, (title, image) in zip(figure.subplots(1, 3), panels.items(), strict=True):
    ax.imshow(image, cmap="gray")
    ax.set_title(title)
    ax.set_axis_off()
figure.savefig(arguments.out)
print(f"wrote {arguments.out}")
