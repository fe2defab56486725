"""Segments a noisy, unevenly lit volume three ways, and scores each against the truth.

    python examples/segment_volume.py [--out volume.png]

It needs matplotlib. The volume is generated: a ball of three folded tissues.
"""

import argparse

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter

import vsfcm

parser = argparse.ArgumentParser(description="Segments a generated volume.")
parser.add_argument("--out", default="volume.png")
arguments = parser.parse_args()

rng = np.random.default_rng(0)
z, y, x = np.mgrid[-1:1:96j, -1:1:96j, -1:1:96j]
mask = x**2 + y**2 + z**2 < 0.95
folds = gaussian_filter(rng.normal(size=mask.shape), 4)
truth = np.where(mask, np.digitize(folds, np.quantile(folds, [0.2, 0.6])), -1)
gain = 1 + 0.25 * np.sin(1.2 * z + y)
volume = mask * (np.array([45, 95, 130])[truth] * gain + rng.normal(0, 14, mask.shape))

figure = Figure(figsize=(11, 3), layout="constrained")
first, *others = figure.subplots(1, 4)
first.imshow(volume[..., 48], cmap="gray")
first.set_title("a slice of the volume")
first.set_axis_off()
settings = {"smooth=0": {"smooth": 0}, "default": {}, "bias=True": {"bias": True}}
for ax, (name, keywords) in zip(others, settings.items(), strict=True):
    found = vsfcm.segment(volume, 3, mask=mask, **keywords)
    title = f"{name}: Dice {vsfcm.metrics.dice(truth, found.labels):.3f}"
    print(title)
    vsfcm.plot.segmentation(found, volume, index=48, alpha=0.8, ax=ax).set_title(title)
    ax.get_legend().set_visible(ax is others[-1])
figure.savefig(arguments.out, dpi=90)
print(f"wrote {arguments.out}")
