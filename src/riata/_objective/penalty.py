"""The penalty as a caller states it, and the same penalty in standard units."""

from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from riata._runtime.arrays import Floats, Indices, Mask

# Times a column's own weight, a larger alpha could overflow.
LARGEST_ALPHA = 1e200


class Units(Protocol):
    """What a design must tell for its penalty to be put in standard units."""

    scales: Floats
    y_scales: Floats
    constant: Mask
    total_weight: float


class Terms(NamedTuple):
    """Each column's penalty at alpha = 1, and its bounds, in standard units.

    A column that must stay out (it is constant, or its factor is infinite) has both bounds at 0.
    """

    l1: Floats
    l2: Floats
    lower: Floats
    upper: Floats

    def take(self, columns: Indices) -> "Terms":
        return Terms(*(each[columns] for each in self))

    def without(self, columns: Mask) -> "Terms":
        """Return the same terms with these columns kept out."""
        return Terms(*(np.where(columns, 0.0, each) for each in self))

    @property
    def movable(self) -> Mask:
        return self.lower < self.upper

    def free_signs(self, beta: Floats) -> Floats:
        """Return each coefficient's sign, or 0 if it is held at a bound."""
        return np.sign(beta) * ((beta > self.lower) & (beta < self.upper))

    def is_quadratic(self, alpha: float) -> bool:
        """Tell whether there is neither an L1 term nor a bound, so that P is a quadratic."""
        unbounded = np.isinf(self.lower) & np.isinf(self.upper)
        return bool((unbounded == self.movable).all() and not (alpha and self.l1.any()))

    def best_response(self, alpha: float, pull: Floats, curvature: float) -> Floats:
        """Return the beta_j that minimises curvature/2 beta_j^2 - pull_j beta_j + its penalty."""
        size = np.maximum(np.abs(pull) - alpha * self.l1, 0.0) / (curvature + alpha * self.l2)
        return np.clip(np.copysign(size, pull), self.lower, self.upper)

    def value(self, alpha: float, beta: Floats) -> float:
        return float(alpha * (self.l1 @ np.abs(beta) + 0.5 * self.l2 @ beta**2))


@dataclass(frozen=True, eq=False)
class Penalty:
    """A penalty up to its strength, alpha.

    `against_sum` is Ridge's convention: alpha weighs against the sum of squared errors, where
    Lasso's weighs against their mean.
    """

    l1_ratio: float = 1.0
    against_sum: bool = False
    standardize: bool = False
    factors: ArrayLike | None = None
    bounds: tuple[ArrayLike | None, ArrayLike | None] | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.l1_ratio, Real) and 0 <= self.l1_ratio <= 1):
            raise ValueError(f"l1_ratio must be a number from 0 to 1, not {self.l1_ratio!r}.")

    def limits(self, n_columns: int) -> tuple[Floats, Floats]:
        """Return each coefficient's lower and upper bound, in the caller's units."""
        try:
            low, high = (None, None) if self.bounds is None else self.bounds
        except (TypeError, ValueError):
            raise ValueError(f"bounds must be (lower, upper), not {self.bounds!r}.") from None
        lower = _per_column("bounds", -np.inf if low is None else low, n_columns)
        upper = _per_column("bounds", np.inf if high is None else high, n_columns)
        allowed = (lower <= 0) & (upper >= 0)
        if not allowed.all():
            column = int(allowed.argmin())
            raise ValueError(
                f"bounds must have lower <= 0 <= upper, but column {column} has "
                f"({lower[column]:g}, {upper[column]:g})."
            )
        return lower, upper

    def terms(self, units: Units, target: int = 0) -> Terms:
        """Return the penalty on beta_j = w_j scale_j / y_scale, with P divided by y_scale^2."""
        scales, y_scale = units.scales, units.y_scales[target]
        given = 1.0 if self.factors is None else self.factors
        factors = _per_column("penalty_factor", given, len(scales))
        if not (factors >= 0).all():
            column = int((factors >= 0).argmin())
            raise ValueError(
                f"penalty_factor must be 0 or more, but column {column} has {factors[column]:g}."
            )
        excluded = units.constant | np.isinf(factors)
        factors[excluded] = 0.0
        unit = 1.0 if self.standardize else 1 / scales
        strength = 1 / units.total_weight if self.against_sum else 1.0
        l1, l2 = strength * self.l1_ratio, strength * (1 - self.l1_ratio)
        lower, upper = self.limits(len(scales))
        lower[excluded] = upper[excluded] = 0.0
        return Terms(
            l1=factors * unit * (l1 / y_scale),
            l2=factors * unit**2 * l2,
            lower=lower * scales / y_scale,
            upper=upper * scales / y_scale,
        )


def _floats(name: str, values: ArrayLike) -> Floats:
    try:
        return np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold numbers, not {values!r}.") from None


def _per_column(name: str, values: ArrayLike, n_columns: int) -> Floats:
    array = _floats(name, values)
    if array.ndim == 0:
        return np.full(n_columns, array)
    if array.shape != (n_columns,):
        raise ValueError(
            f"{name} needs one number, or one for each of the {n_columns} columns of X, "
            f"but has shape {array.shape}."
        )
    return array


def checked_alphas(alphas: ArrayLike, name: str = "alpha") -> Floats:
    """Return one or more strengths as a flat array, refusing any that is negative or not finite."""
    array = np.atleast_1d(_floats(name, alphas))
    if array.ndim != 1 or not len(array):
        raise ValueError(f"{name} must be a flat list of one or more numbers.")
    allowed = np.isfinite(array) & (array >= 0)
    if not allowed.all():
        raise ValueError(f"{name} must be finite and 0 or more, not {array[allowed.argmin()]:g}.")
    if array.max() > LARGEST_ALPHA:
        raise ValueError(f"{name} must be at most {LARGEST_ALPHA:g}, not {array.max():g}.")
    return array
