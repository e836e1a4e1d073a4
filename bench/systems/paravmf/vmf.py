"""The von Mises-Fisher loss between a predicted vector ê and a word's unit vector."""

import math

import torch
from torch import Tensor

LOSSES = ("released", "regularised")
_LAMBDA_1, _LAMBDA_2 = 0.02, 0.1


def log_normaliser(kappa: Tensor, m: int) -> Tensor:
    """log C_m(κ) = ν log κ − (m/2) log 2π − log I_ν(κ), with ν = m/2 − 1.

    Debye's expansion of the Bessel function I stays finite and differentiable at κ = 0, where I
    itself underflows. Its error is under 1e-8 at m = 300, and under 5e-5 at m = 16.
    """
    nu = m / 2 - 1
    r = (nu**2 + kappa.double() ** 2).sqrt()
    t = nu / r
    first = (3 * t - 5 * t**3) / (24 * nu)
    second = (81 * t**2 - 462 * t**4 + 385 * t**6) / (1152 * nu**2)
    leading = nu * (nu + r).log() - r + (2 * math.pi * r).log() / 2
    return leading - m / 2 * math.log(2 * math.pi) - (first + second).log1p()


def vmf_loss(predicted: Tensor, targets: Tensor, form: str) -> Tensor:
    """[tokens, m] twice, to [tokens]. A value near −428 is normal at m = 300."""
    kappa: Tensor = torch.linalg.vector_norm(predicted.float(), dim=-1)
    dot = (predicted.float() * targets).sum(-1)  # κ cos
    surprise = -log_normaliser(kappa, predicted.shape[-1])
    if form == "released":  # What the PARAvMF authors' code minimises.
        return surprise + kappa.log1p() * (0.2 - dot / kappa.clamp(min=1e-12))
    return surprise - _LAMBDA_2 * dot + _LAMBDA_1 * kappa  # Kumar and Tsvetkov (2019).
