"""The kernels. Each is a function of inner products and distances, which all candidates share.

Equations are those of Land et al. 2011, "Kernelized partial least squares for feature reduction and
classification of gene microarray data". Sizes are relative to the training set's median distance,
so a parameter means the same for two genes as for two thousand.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import Field

from models.arrays import Floats, ratio
from models.fields import Frozen

# A generous bound on the relative error of an inner product, in machine epsilons.
ROUNDING_EPSILONS = 64

Degree = Annotated[int, Field(ge=1, le=8)]
Width = Annotated[float, Field(ge=0.001, le=100)]
Gamma = Annotated[float, Field(ge=0.0001, le=100)]
Coefficient = Annotated[float, Field(ge=-100, le=100)]


@dataclass(frozen=True)
class Geometry:
    """Inner products u·v (rows × columns) and squared norms of two sets of samples.

    They are in units of the median distance. Leading axes stack several such pairs of sets.
    """

    products: Floats
    row_squares: Floats
    column_squares: Floats

    @cached_property
    def squared_distances(self) -> Floats:
        """‖u−v‖², rows × columns."""
        both = self.row_squares[..., :, None] + self.column_squares[..., None, :]
        squared = both - 2 * self.products
        # The square root would magnify the rounding error between a sample and itself.
        both *= ROUNDING_EPSILONS * np.finfo(squared.dtype).eps
        squared *= squared > both
        return squared

    @cached_property
    def distances(self) -> Floats:
        """‖u−v‖, rows × columns."""
        return np.sqrt(self.squared_distances)

    @cached_property
    def cosines(self) -> Floats:
        """u·v / ‖u‖‖v‖, rows × columns, and 0 for a vector of zeros."""
        rows, columns = np.sqrt(self.row_squares), np.sqrt(self.column_squares)
        return ratio(ratio(self.products, rows[..., :, None]), columns[..., None, :])

    @staticmethod
    def decay(values: Floats, rate: float) -> Floats:
        """exp(−rate × values), for these distances or their squares."""
        exponent = values * -rate
        return np.asarray(np.exp(exponent, out=exponent))


class Linear(Frozen):
    """The dot product kernel u·v (Land et al. 2011, equation 11)."""

    type: Literal["linear"] = "linear"

    def __call__(self, geometry: Geometry) -> Floats:
        """The kernel matrix, rows × columns."""
        return geometry.products

    def __str__(self) -> str:
        return "linear"


class Polynomial(Frozen):
    """The polynomial kernel (u·v + 1)ᵈ on unit vectors (Land et al. 2011, equation 12).

    With `gamma` it is LIBSVM's (γ u·v + c)ᵈ.
    """

    type: Literal["polynomial"] = "polynomial"
    degree: Degree = 2
    gamma: Gamma | None = None
    coefficient: Coefficient = 1.0

    def __call__(self, geometry: Geometry) -> Floats:
        """The kernel matrix, rows × columns."""
        inner = geometry.cosines if self.gamma is None else self.gamma * geometry.products
        base = inner + self.coefficient
        power = base * base if self.degree > 1 else base
        # Many times faster than the general power function.
        for _ in range(self.degree - 2):
            power *= base
        return power

    def __str__(self) -> str:
        return f"polynomial of degree {self.degree}"


class Gaussian(Frozen):
    """The Gaussian radial basis function exp(−‖u−v‖² / 2σ²) (Land et al. 2011, equation 13)."""

    type: Literal["gaussian"] = "gaussian"
    width: Width = 1.0
    """σ, in median distances."""

    def __call__(self, geometry: Geometry) -> Floats:
        """The kernel matrix, rows × columns."""
        return geometry.decay(geometry.squared_distances, 0.5 / self.width**2)

    def __str__(self) -> str:
        return f"Gaussian of width {self.width:.2g}"


class Exponential(Frozen):
    """The exponential radial basis function exp(−‖u−v‖ / 2σ²) (Land et al. 2011, equation 14)."""

    type: Literal["exponential"] = "exponential"
    width: Width = 1.0
    """2σ², in median distances."""

    def __call__(self, geometry: Geometry) -> Floats:
        """The kernel matrix, rows × columns."""
        return geometry.decay(geometry.distances, 1 / self.width)

    def __str__(self) -> str:
        return f"exponential of width {self.width:.2g}"


class Sigmoid(Frozen):
    """The sigmoid kernel tanh(γ u·v + c), for the SVM only: it is not positive definite."""

    type: Literal["sigmoid"] = "sigmoid"
    gamma: Gamma = 1.0
    coefficient: Coefficient = 0.0

    def __call__(self, geometry: Geometry) -> Floats:
        """The kernel matrix, rows × columns."""
        return np.tanh(self.gamma * geometry.products + self.coefficient)

    def __str__(self) -> str:
        return "sigmoid"


Simple: TypeAlias = Linear | Polynomial | Gaussian | Exponential
Part: TypeAlias = Annotated[Simple, Field(discriminator="type")]


class Combined(Frozen):
    """The sum or the product of two kernels."""

    type: Literal["sum", "product"]
    of: tuple[Part, Part]

    def __call__(self, geometry: Geometry) -> Floats:
        """The kernel matrix, rows × columns."""
        first, second = (part(geometry) for part in self.of)
        return first + second if self.type == "sum" else first * second

    def __str__(self) -> str:
        return f"{self.type} of {self.of[0]} and {self.of[1]}"


Kernel: TypeAlias = Annotated[Simple | Sigmoid | Combined, Field(discriminator="type")]


def complexity(kernel: Kernel) -> float:
    """A kernel's rank in ties, lowest first: linear, low degrees, wide kernels, combinations."""
    match kernel:
        case Linear():
            return 0
        case Polynomial():
            return kernel.degree / 10
        case Gaussian() | Exponential():
            return 1 + 1 / (1 + kernel.width)
        case Sigmoid():
            return 2
        case Combined():
            return 3 + sum(map(complexity, kernel.of))
