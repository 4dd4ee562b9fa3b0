"""Linear layers in 8-bit integers, which a processor multiplies twice as fast as floats.

Each token is scaled by its own largest value, so no sample pictures are needed.
"""

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

MIXED = 32  # channels in a group
WEIGHT_LEVELS = 63  # 7 bits: with 8, sums overflow on processors that lack VNNI
MIN_WIDTH = 192  # on narrower layers, rounding the input takes as long as it saves


class IntegerLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        # A few channels are far larger than the rest, and would use up the whole range.
        # A rotation spreads them over their group, and cancels when both sides get it.
        self.rotation = torch.tensor(hadamard(MIXED) / MIXED**0.5, dtype=torch.float32)
        # As a convolution, which OpenVINO runs far faster in integers than a matrix product.
        weight = self._rotated(linear.weight.detach())[..., None, None]
        self.step = weight.abs().amax(1, keepdim=True) / WEIGHT_LEVELS
        self.levels = (weight / self.step).round().to(torch.int8)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        tokens = self._rotated(inputs)
        peaks = tokens.abs().amax(1, keepdim=True).clamp(min=1e-9)
        rounded = torch.fake_quantize_per_tensor_affine(tokens / peaks, 1 / 127, 128, 0, 255)
        column = rounded[None, None].permute(0, 3, 1, 2)
        products = nn.functional.conv2d(column, self.levels.float() * self.step)
        outputs = products.permute(0, 2, 3, 1)[0, 0] * peaks + self.bias
        return outputs.reshape(*inputs.shape[:-1], -1)

    def _rotated(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, MIXED) @ self.rotation).reshape(-1, rows.shape[-1])


def quantise(module: nn.Module) -> None:
    """Replace the wide linear layers within a module."""
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and child.in_features >= MIN_WIDTH:
                setattr(parent, name, IntegerLinear(child))
