"""The published definitions of the metrics, in NumPy, SciPy and scikit-learn."""

import numpy as np
from scipy import linalg, signal, stats
from scipy.spatial.transform import Rotation
from sklearn.cluster import KMeans


def frechet(a, b):
    first, second = np.cov(a.T), np.cov(b.T)
    root = linalg.sqrtm(first @ second).real
    return np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(first + second - 2 * root)


def dualtalk(predicted, truth, partner):
    pearson = [
        stats.pearsonr(track.ravel(), partner.ravel()).statistic for track in (truth, predicted)
    ]
    return {
        "fd": frechet(predicted, truth),
        "p_fd": frechet(np.c_[partner, predicted], np.c_[partner, truth]),
        "mse": np.mean((predicted - truth) ** 2),
        "rpcc": abs(pearson[0] - pearson[1]),
    }


def entropies(fitted, assigned, clusters):
    """For each of several seeds."""
    models = (KMeans(clusters, random_state=seed, n_init="auto").fit(fitted) for seed in range(20))
    return np.array([stats.entropy(np.bincount(m.predict(assigned)), base=2) for m in models])


def beats(head):
    turns = Rotation.from_rotvec(head)
    speed = (turns[:-1].inv() * turns[1:]).magnitude()
    return signal.find_peaks(speed, speed.mean() + speed.std())[0] + 1


def beat_alignment(predicted, truth, chosen):
    def one_way(own, others):
        return np.mean(
            [np.exp(-((np.abs(others - b).min() / 25) ** 2) / 0.02) for b in own if chosen[b]]
        )

    return (one_way(beats(predicted), beats(truth)) + one_way(beats(truth), beats(predicted))) / 2


def vertex_metrics(flame, predicted, truth):
    """Of [frames, vertices, 3]."""
    upper = np.union1d(flame.masks["eye_region"], flame.masks["forehead"])
    sigmas = [np.sqrt(v[:, upper].var(0).sum(1)) for v in (predicted, truth)]
    openings = [
        np.linalg.norm(np.diff(flame.inner_lips(v), axis=1), axis=2) for v in (predicted, truth)
    ]
    return {
        "lve": np.linalg.norm((predicted - truth)[:, flame.masks["lips"]], axis=2).max(1).mean(),
        "fdd": np.abs(sigmas[0] - sigmas[1]).mean(),
        "mod": np.abs(openings[0] - openings[1]).mean(),
    }


def ssim(a, b):
    bell = signal.windows.gaussian(11, 1.5)
    window = np.outer(bell, bell)[..., None] / bell.sum() ** 2
    mean_a, mean_b, aa, bb, ab = (
        signal.fftconvolve(x, window, "valid") for x in (a, b, a * a, b * b, a * b)
    )
    c1, c2 = 2.55**2, 7.65**2
    brightness = (2 * mean_a * mean_b + c1) / (mean_a**2 + mean_b**2 + c1)
    structure = (2 * (ab - mean_a * mean_b) + c2) / (aa - mean_a**2 + bb - mean_b**2 + c2)
    return np.mean(brightness * structure)


def lpips(a, b, vgg, linear):
    x = (np.stack([a, b]) / 127.5 - 1 - [-0.030, -0.088, -0.188]) / [0.458, 0.448, 0.450]
    total, taps = 0, [2, 7, 14, 21, 28]
    for place in sorted({int(name.split(".")[1]) for name in vgg}):
        patches = np.lib.stride_tricks.sliding_window_view(
            np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]), (3, 3), (1, 2)
        )
        weight, bias = (vgg[f"features.{place}.{part}"].numpy() for part in ("weight", "bias"))
        x = np.maximum(np.tensordot(patches, weight, ([3, 4, 5], [1, 2, 3])) + bias, 0)
        if place in taps:
            unit = x / (np.linalg.norm(x, axis=3, keepdims=True) + 1e-10)
            weights = linear[f"lin{taps.index(place)}.model.1.weight"].numpy().ravel()
            total += np.mean((unit[0] - unit[1]) ** 2 @ weights)
            x = x.reshape(2, x.shape[1] // 2, 2, x.shape[2] // 2, 2, -1).max((2, 4))
    return total
