"""Calls of torch's operators, each with the shapes of its float inputs."""

import torch
import torch.nn.functional as F
from torch import nn

aten = torch.ops.aten
M, IMAGE, VOLUME = (4, 6), (2, 4, 7, 6), (2, 2, 5, 6, 4)
ROWS = torch.tensor([2, 0, 2, 3])
PLACES = torch.tensor([[0, 5, 2], [1, 1, 4], [3, 0, 5], [2, 4, 1]])
DISTINCT = torch.tensor([[0, 5, 2], [1, 3, 4], [3, 0, 5], [2, 4, 1]])
MASK = torch.arange(24).reshape(M) % 3 == 0
BAGS = torch.tensor([0, 1, 1, 3])


def written_through_views(x, y):
    x = x.clone()
    x[:, ::2] += y[:, 1::2]
    x.T[1].mul_(2)
    x.diagonal().zero_()
    x[MASK] = 1.5
    return x.unsqueeze_(0).relu_()


def with_out(x, y):
    out = torch.empty(0)
    return torch.mul(x.detach(), y.detach(), out=out.to(x.dtype)) + x


def by_experts(x, w):
    out, chosen = torch.zeros_like(x), x[:, :2].argmax(-1)
    for expert in range(2):
        (rows,) = torch.where(chosen == expert)
        out.index_add_(0, rows, x[rows] * w[expert])
    return out


def quantized(x):
    scale = x.abs().amax(-1, keepdim=True) / 7
    codes = (x / scale).round().clamp(-8, 7).to(torch.int8)
    return (codes[:, ::2] << 4) | (codes[:, 1::2] & 15), scale


def lstm(x, *weights):
    state = x.new_zeros(1, 2, 3)
    return torch.lstm(x, (state, state), weights, False, 1, 0.0, False, False, False)[0]


def interpolated(shape, **options):
    return lambda x: F.interpolate(x, **options), shape


_UNARY = (
    "abs acos asin asinh atan atanh acosh ceil cos cosh erf erfc exp exp2 expm1 floor frac log log10 log1p "
    "log2 neg reciprocal relu round rsqrt sigmoid sign sin sinh sqrt square tan tanh trunc isnan isinf "
    "nan_to_num logical_not sum mean prod max min var std argmax argmin norm tril triu trace"
)
_ACTIVATIONS = (
    "elu selu celu gelu silu mish softplus softsign hardtanh hardswish hardsigmoid hardshrink leaky_relu "
    "relu6 logsigmoid tanhshrink softshrink glu normalize"
)
_BINARY = "add sub mul div maximum minimum fmax atan2 hypot fmod remainder logaddexp lt ge eq logical_xor"
_LOSSES = "mse_loss l1_loss smooth_l1_loss huber_loss binary_cross_entropy_with_logits cosine_similarity"

CALLS = {
    **{name: (getattr(torch, name), M) for name in _UNARY.split()},
    **{name: (getattr(F, name), M) for name in _ACTIVATIONS.split()},
    **{name: (getattr(torch, name), M, (6,)) for name in _BINARY.split()},
    **{name: (getattr(F, name), M, M) for name in _LOSSES.split()},
    "gelu with tanh": (lambda x: F.gelu(x, approximate="tanh"), M),
    "powers": (lambda x, y: x**2 + x**3 + x.abs() ** -0.5 + 2**x + x.abs() ** y + x**4, M, M),
    "numbers": (lambda x, y: torch.sub(1 - x, y, alpha=0.3) / 3 + 0.1, M, M),
    "floor division": (lambda x, y: torch.div(x, y, rounding_mode="floor") + x.detach() // 0.3, M, M),
    "clamps": (lambda x, y: x.clamp(-0.3, 0.7) + x.clamp(min=y) + x.clamp_max(0.2), M, M),
    "selection": (lambda x, y: torch.where(x > 0.1, x, y).masked_fill(MASK, -2).lerp(y, 0.3), M, M),
    "prelu": (F.prelu, M, (6,)),
    "integers": (lambda x: ((PLACES - 3) // 2 + (PLACES - 3) % 2 + PLACES**2 + (~PLACES ^ 5)) * x[:, :3], M),
    "booleans": (lambda x: ((x > 0) & MASK | ~(x < 1)).sum(0) + (x > 1).any(0) + (x > -1).all(), M),
    "quantized": (quantized, M),
    "views": (lambda x: x.permute(1, 0).reshape(3, 8)[1:, ::3].expand(2, 2, 3).flip(2).roll(1, 1), M),
    "pieces": (lambda x: torch.stack(x.chunk(2, 1))[0] * torch.cat(x.split([1, 2, 3], 1)[:2], 1), M),
    "unfolded": (lambda x: x.unfold(1, 3, 2).repeat(1, 2, 1).sum(1) + x.as_strided((4, 3), (2, 1), 1), M),
    "writes": (written_through_views, M, M),
    "out": (with_out, M, M),
    "made": (
        lambda x: x * torch.linspace(0, 1, 6).to(x) + torch.eye(4, 6).to(x) + torch.arange(0, 3, 0.5).to(x),
        M,
    ),
    "softmaxes": (lambda x: (x.softmax(0), x.log_softmax(1), x.logsumexp(-1)), M),
    "extremes": (lambda x: (*x.max(1), *x.min(0, keepdim=True), x.amax((0, 1)), x.amin(0)), M),
    "statistics": (lambda x: (*torch.var_mean(x, 1, correction=0), x.norm(1, 0), x.norm(3, 1), x.prod(0)), M),
    "cumsum": (lambda x: x.cumsum(1), M),
    "cumprod": (lambda x: x.cumprod(0), M),
    "logcumsumexp": (lambda x: x.logcumsumexp(1), M),
    "sort": (lambda x: (*x.sort(0), x.sort(1, descending=True).values), M),
    "top k": (lambda x: (*x.topk(2), x.topk(3, largest=False).values), M),
    "products": (
        lambda a, b, c: (a @ b, a @ c, c @ c, F.linear(a, b.T, b[0]), torch.outer(c, c)),
        M,
        (6, 3),
        (6,),
    ),
    "einsum": (lambda a, b: torch.einsum("bhij,bhkj->bik", a, b), IMAGE, IMAGE),
    "baddbmm": (lambda a, b: torch.baddbmm(a[0, 0, 0], a, b, beta=0.5, alpha=2), (2, 3, 4), (2, 4, 3)),
    "distances": (lambda a, b: (torch.cdist(a.detach(), b.detach()), F.pdist(a.detach(), 1)), M, (3, 6)),
    "gathers": (
        lambda x: (x.gather(1, PLACES), x[ROWS], x[:, ROWS], x[ROWS, ROWS], x.index_select(1, ROWS)),
        M,
    ),
    "masked": (lambda x: (x[MASK], x.masked_select(MASK), x.masked_scatter(MASK, x * 2)), M),
    "scatters": (
        lambda x, y: (x.scatter(1, DISTINCT, y), x.scatter(1, DISTINCT, 2.0), x.scatter_add(1, PLACES, y)),
        M,
        (4, 3),
    ),
    "scatter reductions": (
        lambda x, y: [
            x.scatter_reduce(1, PLACES, y, how, include_self=own)
            for how in ("sum", "mean", "amax", "amin")
            for own in (True, False)
        ],
        M,
        (4, 3),
    ),
    "puts": (
        lambda x, y: (x.index_add(0, ROWS, y), x.index_put((ROWS,), y, True), x.index_fill(1, ROWS, 3)),
        M,
        M,
    ),
    "embedding": (lambda table: F.embedding(PLACES, table, padding_idx=1), (6, 4)),
    "bags": (
        lambda x: [F.embedding_bag(ROWS, x.detach(), BAGS, mode=mode) for mode in ("sum", "mean", "max")],
        M,
    ),
    "buckets": (lambda x: torch.bucketize(x.detach(), torch.tensor([-1, 0, 0.5]).to(x)), M),
    "histogram": (lambda x: torch.histc(x.detach(), 4, -1, 1), M),
    "experts": (by_experts, (9, 4), (2, 4)),
    "cross entropy": (lambda x: F.cross_entropy(x, torch.tensor([1, -100, 5, 0]), label_smoothing=0.1), M),
    "kl": (lambda x, y: F.kl_div(x.log_softmax(1), y.softmax(1), reduction="batchmean"), M, M),
    "pads": (
        lambda x: [
            F.pad(x, (1, 2, 2, -1), mode) for mode in ("constant", "reflect", "replicate", "circular")
        ],
        IMAGE,
    ),
    "layer norm": (lambda x, w, b: F.layer_norm(x, (7, 6), w, b), IMAGE, (7, 6), (7, 6)),
    "rms norm": (lambda x, w: F.rms_norm(x, (6,), w, 1e-6), M, (6,)),
    "group norm": (lambda x, w, b: F.group_norm(x, 2, w, b), IMAGE, (4,), (4,)),
    "instance norm": (F.instance_norm, IMAGE),
    "batch norm": (lambda x, w, b: F.batch_norm(x, None, None, w, b, True), IMAGE, (4,), (4,)),
    "batch norm, eval": (
        lambda x, w, b: F.batch_norm(x, b.detach(), w.detach().abs(), w, b),
        IMAGE,
        (4,),
        (4,),
    ),
    "attention": (
        lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True),
        IMAGE,
        IMAGE,
        IMAGE,
    ),
    "grouped attention": (
        lambda q, k: F.scaled_dot_product_attention(q, k, k, ~MASK, enable_gqa=True),
        (1, 4, 4, 8),
        (1, 2, 6, 8),
    ),
    "lstm": (lstm, (3, 2, 4), (12, 4), (12, 3)),
    "conv1d": (lambda x, w: F.conv1d(x, w, padding="same", dilation=2), (2, 3, 9), (4, 3, 3)),
    "conv2d": (lambda x, w, b: F.conv2d(x, w, b, (2, 1), (1, 2), (1, 2), 2), IMAGE, (6, 2, 2, 3), (6,)),
    "conv3d": (lambda x, w: F.conv3d(x, w, stride=3), VOLUME, (3, 2, 2, 2, 2)),
    "transposed conv2d": (
        lambda x, w, b: F.conv_transpose2d(x, w, b, (2, 3), (1, 0), (1, 2), 2, (2, 1)),
        IMAGE,
        (4, 3, 3, 2),
        (6,),
    ),
    "transposed conv3d": (
        lambda x, w: F.conv_transpose3d(x, w, stride=2, padding=1),
        VOLUME,
        (2, 3, 3, 3, 3),
    ),
    "max pools": (
        lambda x: (
            *F.max_pool2d(x, 3, 2, 1, ceil_mode=True, return_indices=True),
            F.max_pool1d(x[0], 2, dilation=2),
        ),
        IMAGE,
    ),
    "max pool3d": (lambda x: (F.max_pool3d(x, 2), *F.adaptive_max_pool3d(x, (2, 4, 3), True)), VOLUME),
    "average pools": (
        lambda x: (
            [F.avg_pool2d(x, 3, 2, 1, True, counts) for counts in (True, False)] + [F.avg_pool1d(x[0], 4)]
        ),
        IMAGE,
    ),
    "average pool3d": (
        lambda x: (F.avg_pool3d(x, 2, divisor_override=3), F.adaptive_avg_pool3d(x, (2, 4, 1))),
        VOLUME,
    ),
    "adaptive pool": (lambda x: F.adaptive_avg_pool2d(x, (3, 4)), IMAGE),
    "folds": (lambda x: F.fold(F.unfold(x, 3, padding=1, stride=2), (7, 6), 3, padding=1, stride=2), IMAGE),
    "shuffle": (lambda x: nn.PixelShuffle(2)(x), IMAGE),
    "nearest": interpolated(IMAGE, scale_factor=1.7),
    "nearest, exact": interpolated(VOLUME, size=(3, 9, 5), mode="nearest-exact"),
    "linear": interpolated((2, 3, 5), size=8, mode="linear", align_corners=True),
    "bilinear": interpolated(IMAGE, scale_factor=(1.5, 0.6), mode="bilinear"),
    "bicubic": interpolated(IMAGE, size=(9, 4), mode="bicubic"),
    "trilinear": interpolated(VOLUME, scale_factor=2, mode="trilinear"),
    "grid": (
        lambda x, at: [
            F.grid_sample(x.detach(), at.detach(), mode, padding, aligns)
            for mode, padding, aligns in (
                ("bilinear", "zeros", False),
                ("bilinear", "reflection", True),
                ("nearest", "border", True),
                ("bicubic", "reflection", False),
            )
        ],
        IMAGE,
        (2, 3, 3, 2),
    ),
}
