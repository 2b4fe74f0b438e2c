"""A caller's penalty, as it falls on every entry of Newton's method."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riata._objective import AnyTerms, GroupTerms, Penalty, Terms
from riata._path.newton.course import Walker
from riata._runtime.arrays import Floats, Indices, Mask


@dataclass(frozen=True, eq=False)
class EntryPenalty:
    walker: Walker
    fit_intercept: bool
    penalty: Penalty
    redundant: Callable[[Indices], Indices]  # Of some unpenalised columns, those to hold at 0.
    is_off: bool = False  # At an alpha of 0, which leaves only the bounds.

    @cached_property
    def _stated(self) -> Penalty:
        return self._for_the_loss(self.penalty)

    def _for_the_loss(self, penalty: Penalty) -> Penalty:
        """Return the penalty with the groups that the loss asks for."""
        return penalty.joining_outputs() if self.walker.loss._joins_outputs else penalty

    @cached_property
    def _is_free(self) -> Mask:
        """For each column: whether it has neither a penalty nor a bound."""
        terms, norms = self._stated.parts(self.walker.sets[0], 1.0)
        is_free = self.is_off | (terms.unpenalised & (norms == 0))
        return np.asarray(is_free & np.isinf(terms.lower) & np.isinf(terms.upper))

    @property
    def shared_columns(self) -> Mask:
        """The columns, and then the intercept, on which all classes can shift for nothing."""
        if self.walker.loss._n_outputs == 1:
            return np.zeros(len(self.walker.centres) + 1, dtype=bool)
        return np.append(self._is_free, True)

    def terms(self, place: int) -> AnyTerms:
        """Return it for one training set, in the units that all the sets share.

        An output that is not present stays at 0. So does the likeliest class, in shared columns.
        """
        own, penalty, n_outputs = self.walker.sets[place], self._stated, self.walker.loss._n_outputs
        if place and penalty.by_fold:  # The sets that follow the first are its folds.
            penalty = self._for_the_loss(penalty.in_fold(place - 1))
        (l1, l2, lower, upper), norms = penalty.parts(own, 1.0)
        if place:
            ratios = own.scales / self.walker.sets[0].scales
            l1, l2, lower, upper = l1 * ratios, l2 * ratios**2, lower / ratios, upper / ratios
            norms = norms * ratios
        reach = np.inf if self.fit_intercept else 0.0
        table = np.zeros((5, n_outputs, len(l1) + 1))
        table[2:4, :, -1] = [[-reach], [reach]]
        table[2, :, :-1], table[3, :, :-1] = lower, upper
        if not self.is_off:
            table[0, :, :-1], table[1, :, :-1], table[4, :, :-1] = l1, l2, norms
            table[:, :, self.redundant(np.flatnonzero(self._is_free))] = 0.0
        table[:, ~own.start.present] = 0.0
        table[:, own.start.intercepts.argmax(), self.shared_columns] = 0.0
        terms, norms = Terms(*table[:4].reshape(4, -1)), table[4].ravel()
        if penalty.is_separable or not norms.any():
            return terms._replace(l1=terms.l1 + norms)
        numbers = np.pad(penalty.groups.entry_numbers(len(l1), n_outputs), ((0, 0), (0, 1)))
        return GroupTerms.of(terms, norms, numbers.ravel())

    def strengths(self, terms: AnyTerms) -> Floats:
        """Return what an alpha of 1 is to each entry's gradient.

        An unpenalised entry takes no more than any other. An intercept takes less still, since in
        the caller's units each column's gradient has its mean times the intercept's.
        """
        walker, penalty, whole = self.walker, self.penalty, self.walker.sets[0]
        units = np.append(
            np.ones(len(whole.scales)) if penalty.standardize else 1 / whole.scales, 1
        )
        if penalty.l1_ratio > 0:
            n_joined = walker.loss._n_outputs if self._stated.groups.joins_outputs else 1
            table = terms.strengths(n_joined).reshape(-1, len(units)) / penalty.l1_ratio
        else:
            table = terms.l2.reshape(-1, len(units)) / units
        penalised = table > 0
        if not penalised.any():
            return table.ravel()
        at_factor_one = units / whole.total_weight if penalty.against_sum else units
        table = np.where(penalised, table, np.minimum(table[penalised].min(), at_factor_one))
        distances = np.append(1 + np.abs(walker.centres) * walker.inverse_scales, 1.0)
        table[:, -1] = (table / distances).min()
        return table.ravel()

    def has_free_columns(self, terms: AnyTerms) -> bool:
        free = terms.movable & terms.unpenalised
        return bool(free.reshape(self.walker.loss._n_outputs, -1)[:, :-1].any())
