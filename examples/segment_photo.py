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

# Red, green and blue share a unit and count alike, so neither scaling nor weights are wanted.
started = time.perf_counter()
result = vsfcm.fit(photo.reshape(-1, 3), arguments.segments, method="fcm", m=2, scale=None)
print(f"{len(result.labels):,} pixels in {time.perf_counter() - started:.2f} s")

palette = result.centers.round().astype(np.uint8)
panels = {
    "photograph": photo,
    f"{arguments.segments} segments": palette[result.labels].reshape(photo.shape),
    "top membership (dark is doubt)": result.memberships.max(axis=1).reshape(photo.shape[:2]),
}
figure = Figure(figsize=(12, 3), layout="constrained")
for ax, (title, image) in zip(figure.subplots(1, 3), panels.items(), strict=True):
    ax.imshow(image, cmap="gray")
    ax.set_title(title)
    ax.set_axis_off()
figure.savefig(arguments.out)
print(f"wrote {arguments.out}")
