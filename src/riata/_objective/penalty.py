"""The penalty as a caller states it, and the same penalty in standard units."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from riata._objective.groups import Groups
from riata._objective.numbers import as_floats, one_for_each
from riata._objective.penalties import AnyTerms, GroupTerms, Terms
from riata._runtime.arrays import Floats, Mask

# Times a column's own weight, a larger alpha could overflow.
LARGEST_ALPHA = 1e200
NO_GROUPS = Groups()


class Units(Protocol):
    """What a design must tell for its penalty to be put in standard units."""

    scales: Floats
    y_scales: Floats
    constant: Mask
    total_weight: float


@dataclass(frozen=True, eq=False)
class Penalty:
    """A penalty up to its strength, alpha.

    `against_sum` is Ridge's convention: alpha weighs against the sum of squared errors, where
    Lasso's weighs against their mean. If the columns were chosen from the rows, each fold of a
    cross-validation has its own choice, and so its own penalty in `by_fold`.
    """

    l1_ratio: float = 1.0
    against_sum: bool = False
    standardize: bool = False
    factors: ArrayLike | None = None
    bounds: tuple[ArrayLike | None, ArrayLike | None] | None = None
    groups: Groups = NO_GROUPS
    by_fold: tuple["Penalty", ...] = ()

    def __post_init__(self) -> None:
        if not (isinstance(self.l1_ratio, Real) and 0 <= self.l1_ratio <= 1):
            raise ValueError(f"l1_ratio must be a number from 0 to 1, not {self.l1_ratio!r}.")
        if self.groups and self.bounds is not None:
            raise ValueError(
                "bounds and positive=True cannot be used with groups of columns, targets or "
                "classes."
            )

    @property
    def is_separable(self) -> bool:
        """Whether it is a sum of one term for each coefficient, as it is without groups."""
        groups = self.groups
        is_single = groups.are_single_columns and not groups.joins_outputs
        return is_single or self.l1_ratio == 0 or groups.within_ratio == 1

    def in_fold(self, fold: int) -> "Penalty":
        return self.by_fold[fold] if self.by_fold else self

    def joining_outputs(self) -> "Penalty":
        return replace(self, groups=replace(self.groups, joins_outputs=True))

    def taken_apart(self, n_columns: int) -> "Penalty":
        """Return a penalty on one target's columns that is the same if this one is separable.

        At an alpha of 0 it is the same in any case.
        """
        weights, factors = self.groups.column_weights(n_columns), self._factors(n_columns)
        if self.groups.labels is None:  # The factors then multiply the weights.
            weights = weights * np.where(np.isinf(weights) | np.isinf(factors), 1.0, factors)
        singles = Groups(np.arange(n_columns), weights, self.groups.within_ratio)
        return replace(self, groups=singles)

    def _factors(self, n_columns: int) -> Floats:
        given = 1.0 if self.factors is None else self.factors
        factors = one_for_each("penalty_factor", given, n_columns)
        if not (factors >= 0).all():
            column = int((factors >= 0).argmin())
            raise ValueError(
                f"penalty_factor must be 0 or more, but column {column} has {factors[column]:g}."
            )
        return factors

    def limits(self, n_columns: int) -> tuple[Floats, Floats]:
        """Return each coefficient's lower and upper bound, in the caller's units."""
        try:
            low, high = (None, None) if self.bounds is None else self.bounds
        except (TypeError, ValueError):
            raise ValueError(f"bounds must be (lower, upper), not {self.bounds!r}.") from None
        lower = one_for_each("bounds", -np.inf if low is None else low, n_columns)
        upper = one_for_each("bounds", np.inf if high is None else high, n_columns)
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
        if not self.is_separable:
            raise ValueError("This works one column at a time, so it cannot be used with groups.")
        terms, norms = self.parts(units, units.y_scales[target])
        return terms._replace(l1=terms.l1 + norms) if self.groups else terms

    def any_terms(self, units: Units, target: int = 0) -> AnyTerms:
        """Return the same whether or not it is separable, for one target."""
        if self.is_separable:
            return self.terms(units, target)
        return self.group_terms(units, units.y_scales[target])

    def group_terms(self, units: Units, y_scale: float, n_outputs: int = 1) -> GroupTerms:
        """Return the penalty on each output's columns in turn, with one scale for them all."""
        terms, norms = self.parts(units, y_scale)
        numbers = self.groups.entry_numbers(len(norms), n_outputs)
        tiled = Terms(*(np.tile(each, n_outputs) for each in terms))
        return GroupTerms.of(tiled, np.tile(norms, n_outputs), numbers.ravel())

    def parts(self, units: Units, y_scale: float) -> tuple[Terms, Floats]:
        """Return the terms of single columns, and each column's weight in its group's norm."""
        scales, within = units.scales, self.groups.within_ratio
        factors = self._factors(len(scales))
        weights = self.groups.column_weights(len(scales))
        excluded = units.constant | np.isinf(factors) | np.isinf(weights)
        factors[excluded] = weights[excluded] = 0.0
        if self.groups.labels is None:
            weights *= factors
        unit = 1.0 if self.standardize else 1 / scales
        strength = 1 / units.total_weight if self.against_sum else 1.0
        l1, l2 = strength * self.l1_ratio, strength * (1 - self.l1_ratio)
        lower, upper = self.limits(len(scales))
        lower[excluded] = upper[excluded] = 0.0
        within = within if self.groups else 1.0
        terms = Terms(
            l1=within * factors * unit * (l1 / y_scale),
            l2=weights * unit**2 * l2,
            lower=lower * scales / y_scale,
            upper=upper * scales / y_scale,
        )
        return terms, (1 - within) * weights * unit * (l1 / y_scale)


def checked_alphas(alphas: ArrayLike, name: str = "alpha") -> Floats:
    """Return one or more strengths as a flat array, refusing any that is negative or not finite."""
    array = np.atleast_1d(as_floats(name, alphas))
    if array.ndim != 1 or not len(array):
        raise ValueError(f"{name} must be a flat list of one or more numbers.")
    allowed = np.isfinite(array) & (array >= 0)
    if not allowed.all():
        raise ValueError(f"{name} must be finite and 0 or more, not {array[allowed.argmin()]:g}.")
    if array.max() > LARGEST_ALPHA:
        raise ValueError(f"{name} must be at most {LARGEST_ALPHA:g}, not {array.max():g}.")
    return array
