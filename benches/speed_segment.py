"""Times `segment` beside scikit-fuzzy, scores it, and measures its peak memory (Linux only)."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from skfuzzy import cmeans
from sklearn.datasets import load_sample_image

import vsfcm
from memory import resident
from phantoms import chart, head
from timing import best_times, milliseconds, print_table
from vsfcm.metrics import dice

#: An ellipsoid in this grid has two million voxels.
VOLUME = (150, 180, 153)
#: Noise and bias.
CONDITIONS = [(0, 0), (0.03, 0), (0.09, 0), (0.03, 0.2), (0.09, 0.4), (0.15, 0.4)]


def speed():
    volume, truth, _ = head(VOLUME, 0.05, 0.4)
    mask, photo = truth >= 0, load_sample_image("china.jpg")
    cases = {
        "volume, 2,000,000 voxels, bias": (volume, volume[mask], 3, {"mask": mask, "bias": True}),
        "photograph, 427 x 640 x 3": (photo, photo, 5, {"channel_axis": -1}),
        "slice, 180 x 153": (volume[75], volume[75][mask[75]], 3, {"mask": mask[75]}),
    }
    rows = []
    for name, (image, pixels, c, keywords) in cases.items():
        columns = pixels.reshape(-1, 3 if image is photo else 1).T
        calls = {
            "segment": partial(vsfcm.segment, image, c, progress=False, **keywords),
            "cmeans": partial(cmeans, columns, c, 2, error=0.005, maxiter=1000, seed=0),
        }
        times = best_times(calls, seconds=1, rounds=1)
        row = {"image": name, "c": c} | {key: milliseconds(times[key]) for key in calls}
        rows.append(row | {"ratio": f"{times['cmeans'] / times['segment']:.0f}x"})
    print_table("Milliseconds for the whole call", rows)


def quality():
    settings = {"smooth=0, m=2": {"smooth": 0, "m": 2}, "default": {}, "bias=True": {"bias": True}}
    heads = {
        f"{noise:.0%} + {bias:.0%}": head((70, 84, 72), noise, bias)[:2]
        for noise, bias in CONDITIONS
    }
    charts = {f"sigma {sigma}": chart(sigma) for sigma in (0, 0.3, 0.5, 0.7)}
    for title, c, images in ("volumes, by noise + bias", 3, heads), ("the chart", 4, charts):
        rows = [{"settings": name} for name in settings]
        for row, keywords in zip(rows, settings.values(), strict=True):
            for name, (image, truth) in images.items():
                labels = vsfcm.segment(image, c, mask=truth >= 0, **keywords).labels
                row[name] = f"{dice(truth, labels):.3f}"
        print_table(f"Dice on {title}", rows)


def peak(dtype, bias):
    # Without a mask or a background, every voxel takes memory.
    tile = head((256, 256, 150), 0.05)[0][64:192, 64:192, 38:113].clip(0, 255).astype(dtype)
    image = np.tile(tile, (4, 4, 4))
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = resident("VmRSS")
    found = vsfcm.segment(image, 4, bias=bias, max_iter=3, tol=0)
    outputs = [found.labels, found.memberships, found.corrected] + [found.bias_field] * bias
    sizes = {"image": image.nbytes, "outputs": sum(output.nbytes for output in outputs)}
    sizes["peak beyond both"] = resident("VmHWM") - before - sizes["outputs"]
    return {"type": dtype, "bias": bias} | {key: f"{x / 1e6:.0f}" for key, x in sizes.items()}


def memory():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = list(pool.map(peak, ["uint8", "float32"], [False, True]))
    print_table("Megabytes for 512 x 512 x 300 voxels, c = 4", rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, quality, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    for part in [parts[only]] if only else parts.values():
        part()
