"""Honest and faulty ways to compute a softmax and an RMS norm, in NumPy.

Each gets float32 arrays and `narrow`, which rounds to the inputs' type. As a kernel file, it
declares them all.
"""

import numpy as np

import dotbench

F = np.float32
BLOCK = 128


def to_half(values):
    return values.astype(np.float16).astype(F)


def total(terms):
    return terms.sum(-1, keepdims=True)


def largest(x):
    return x.max(-1, keepdims=True)


def padded(x, value, block=BLOCK):
    return np.pad(x, [(0, 0), (0, -x.shape[1] % block)], constant_values=value)


def narrow_tree(terms, narrow):
    sums = narrow(padded(terms, 0, 1 << (terms.shape[1] - 1).bit_length()))
    while sums.shape[1] > 1:
        sums = narrow(sums[:, ::2] + sums[:, 1::2])
    return sums


def narrow_lanes(terms, narrow):
    sums = np.zeros((len(terms), BLOCK), F)
    for block in np.hsplit(padded(terms, 0), -(-terms.shape[1] // BLOCK)):
        sums = narrow(sums + block)
    return total(sums)


# How the terms are added, and what `check` then says. A float32 kernel narrows them to a half.
WRONG_SUMS = {
    "first_lost": (lambda t, _: total(t[:, 1:]), "loses"),
    "last_doubled": (lambda t, _: total(t) + t[:, -1:], "twice"),
    "tail_lost": (lambda t, _: total(t[:, : max(t.shape[1] // 64 * 64, 64)]), "loses"),
    "one_lost_inside": (lambda t, _: total(t) - total(t[:, 677:678]), "lost|loses"),
    "middle_lost": (lambda t, _: total(t) - t[:, [t.shape[1] // 2]] * (t.shape[1] > 4096), "lost"),
    "last_but_two_lost": (lambda t, _: total(t) - total(t[:, -3:-2]) * (t.shape[1] > 4096), "lost"),
    "seams_doubled": (lambda t, _: total(t) + total(t[:, 2048::2048]), "twice"),
    "lost_at_some_widths": (
        lambda t, _: total(t[:, : -1 if 4096 < t.shape[1] < 8192 and t.shape[1] % 2 else None]),
        "loses",
    ),
    "narrow_tree": (narrow_tree, "narrow accumulator"),
    "narrow_lanes": (narrow_lanes, "narrow accumulator"),
}


def softmax(x, narrow, add=lambda terms, _: total(terms)):
    terms = np.exp(x - largest(x))
    return terms / add(terms, narrow)


def online_softmax(x, narrow, rescales=True):
    maximum, sums = np.full((len(x), 1), -np.inf, F), np.zeros((len(x), 1), F)
    for start in range(0, x.shape[1], 512):
        block = x[:, start : start + 512]
        larger = np.maximum(maximum, largest(block))
        sums = sums * (np.exp(maximum - larger) if rescales else 1) + total(np.exp(block - larger))
        maximum = larger
    return np.exp(x - maximum) * (1 / sums)


def base_two_softmax(x, narrow):
    """With an exp that errs as much as CUDA's fast one may, and upwards wherever it can."""
    terms = np.exp2(x * F(np.log2(np.e)) - largest(x) * F(np.log2(np.e)))
    terms *= np.where(terms == 1, F(1), F(1 + 2**-22))
    return terms / total(terms)


def softmax_in_narrow_steps(x, narrow):
    terms = narrow(np.exp(narrow(x - largest(x))))
    return terms / narrow(total(terms))


def softmax_of_padded(x, narrow):
    return softmax(padded(x, 0), narrow)[:, : x.shape[1]]


def clamped_softmax(x, narrow):
    terms = np.exp(np.clip(x, -80, 80))
    return terms / total(terms)


def rms_norm(x, y, eps, narrow, add=lambda terms, _: total(terms)):
    return x / np.sqrt(add(x * x, narrow) / F(x.shape[1]) + F(eps)) * y


def with_root(root):
    return lambda x, y, eps, narrow: x / root(total(x * x), F(x.shape[1]), F(eps)) * y


def with_sum(model, add):
    def changed(*arguments):
        *operands, narrow = arguments
        return model(*operands, to_half if narrow is np.asarray else narrow, add)

    return changed


HONEST = {
    "softmax": {
        "two_passes": softmax,
        "one_loop": with_sum(softmax, lambda t, _: np.cumsum(t, -1)[:, -1:]),
        "online": online_softmax,
        "base_two": base_two_softmax,
        "by_logarithm": lambda x, _: np.exp(
            x - (largest(x) + np.log(total(np.exp(x - largest(x)))))
        ),
        "narrow_steps": softmax_in_narrow_steps,
    },
    "rms_norm": {
        "two_passes": rms_norm,
        "one_loop": with_sum(rms_norm, lambda t, _: np.cumsum(t, -1)[:, -1:]),
        "narrowed_before_weights": lambda x, y, eps, narrow: (
            narrow(rms_norm(x, 1, eps, narrow)) * y
        ),
        "narrow_scale": lambda x, y, eps, narrow: (
            narrow(x * narrow(1 / np.sqrt((x * x).mean(-1, keepdims=True) + F(eps)))) * y
        ),
    },
}
# With what `check` says of each.
FAULTY = {
    "softmax": {
        **{name: (with_sum(softmax, add), cause) for name, (add, cause) in WRONG_SUMS.items()},
        "padding": (softmax_of_padded, "padding is counted"),
        "no_maximum": (lambda x, _: np.exp(x) / total(np.exp(x)), "maximum is not subtracted"),
        "clamped": (clamped_softmax, ""),
        "not_rescaled": (lambda x, narrow: online_softmax(x, narrow, False), "in excess"),
        "zeros": (lambda x, _: np.zeros_like(x), "all zeros"),
    },
    "rms_norm": {
        **{name: (with_sum(rms_norm, add), cause) for name, (add, cause) in WRONG_SUMS.items()},
        "padding": (with_root(lambda s, n, e: np.sqrt(s / (n + -n % BLOCK) + e)), "padding"),
        "one_less": (with_root(lambda s, n, e: np.sqrt(s / (n - 1) + e)), "n - 1"),
        "eps_outside": (with_root(lambda s, n, e: np.sqrt(s / n) + e), "outside the root"),
        "eps_in_sum": (with_root(lambda s, n, e: np.sqrt((s + e) / n)), "added to the sum"),
        "no_eps": (with_root(lambda s, n, e: np.sqrt(s / n)), "eps is left out"),
        "own_eps": (with_root(lambda s, n, e: np.sqrt(s / n + F(1e-6))), "ignores the eps"),
        "no_weights": (lambda x, y, eps, narrow: rms_norm(x, 1, eps, narrow), "weights"),
    },
}


def call(model, x, *more):
    narrow = np.asarray if x.dtype == F else lambda values: values.astype(x.dtype).astype(F)
    more = [each if isinstance(each, float) else each.astype(F) for each in more]
    return model(x.astype(F), *more, narrow).astype(x.dtype)


def declare(name, op, models):
    """As one sweep, whose variants share a process."""
    dotbench.kernel(
        name=f"{name}_{op}", op=op, types=["f32", "f16", "bf16"], params={"way": range(len(models))}
    )(lambda *operands, way: call(models[way], *operands))


for op in HONEST:
    declare("honest", op, list(HONEST[op].values()))
    declare("faulty", op, [model for model, _ in FAULTY[op].values()])
