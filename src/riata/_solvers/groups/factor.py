"""A Cholesky factor of the Hessian on a face, which serves for many steps and many alphas.

Entries that join the face are appended to it. Those that leave stay in it, and are given no step.
Each group's own block is brought up to date at every step, by undoing its old root L and applying
the new one. That matters most for a group that has just entered, whose curvature falls fast.

Several targets can share a factor that has one row for each column. It then leaves out that a norm
is straight along beta, which only the blocks know.
"""

import numpy as np

from riata._objective import GroupTerms
from riata._runtime.arrays import Floats, Indices
from riata._runtime.compiled import fortran, kernel
from riata._solvers.groups.face import Face
from riata._solvers.groups.quadratic import Quadratic

# The diagonal is raised by this share, and by more if that is not enough. Among dependent columns a
# step then runs along the null direction, until a group meets zero and leaves.
LEAST_LIFT, LIFT_FACTOR = 1e-14, 30.0
# A tiny group's curvature is held to this many times the loss's, which it would drown in rounding.
STIFFEST = 1e3
HEADROOM, SPARE_ROWS = 1.25, 32


@kernel
def _extend(lower: Floats, count: int, end: int, info: Indices) -> None:
    """Turn rows `count` to `end` of a symmetric matrix into those of its lower factor."""
    stride, new = lower.shape[1], end - count
    border, corner = lower[count], lower[count, count:]
    if count > 0:
        fortran("dtrsm", "LUTN", (count, new, 1.0, lower, stride, border, stride))
        fortran("dsyrk", "UT", (new, count, -1.0, border, stride, 1.0, corner, stride))
    fortran("dpotrf", "U", (new, corner, stride, info))


@kernel
def _solve(lower: Floats, order: Indices, table: Floats, scratch: Floats) -> None:
    """Solve L L' x = row for each row of `table`, on the columns in `order`."""
    stride, count, n_targets = lower.shape[1], len(order), len(table)
    for target in range(n_targets):
        for k in range(count):
            scratch[target, k] = table[target, order[k]]
    if n_targets == 1:
        fortran("dtrsv", "UTN", (count, lower, stride, scratch, 1))
        fortran("dtrsv", "UNN", (count, lower, stride, scratch, 1))
    else:
        fortran("dtrsm", "LUTN", (count, n_targets, 1.0, lower, stride, scratch, count))
        fortran("dtrsm", "LUNN", (count, n_targets, 1.0, lower, stride, scratch, count))
    for target in range(n_targets):
        for k in range(count):
            table[target, order[k]] = scratch[target, k]


@kernel
def _add_blocks(
    terms: GroupTerms, beta: Floats, bends: Floats, rows: Indices, lower: Floats
) -> None:
    """Subtract q q' / q.beta for each group, among the entries whose row is not -1."""
    for group in range(len(terms.starts) - 1):
        members = terms.members[terms.starts[group] : terms.starts[group + 1]]
        length = 0.0
        for j in members:
            length += bends[j] * beta[j] * beta[j]
        for j in members:
            if rows[j] >= 0 and length > 0:
                for k in members:
                    if rows[k] >= 0:
                        lower[rows[j], rows[k]] -= bends[j] * beta[j] * bends[k] * beta[k] / length


class Factor:
    def __init__(self, n_targets: int) -> None:
        """It is shared by this many targets."""
        self.order = np.empty(0, dtype=np.intp)  # The place of each of its columns.
        self.n_targets, self._lower, self._lift = n_targets, np.empty((0, 0)), LEAST_LIFT
        self._older = Face(*np.zeros((4, 0)))

    def resize(self, size: int) -> None:
        """Allow for this many columns. Those that it has keep their places."""
        tables = np.zeros((2, self.n_targets, size))
        if len(self.order):
            for table, old in zip(tables, self._older[1:3], strict=True):
                table[:, self.order] = old.reshape(self.n_targets, -1)[:, self.order]
        self._older = self._older._replace(roots=tables[0].ravel(), leans=tables[1].ravel())

    def cover(
        self, quadratic: Quadratic, terms: GroupTerms, alpha: float, beta: Floats, face: Face
    ) -> bool:
        """Append the columns of the face that it lacks, and tell whether that could be done."""
        if not len(self.order):
            self.resize(len(beta) // self.n_targets)
        is_missing = (face.roots > 0) & (self._older.roots == 0)
        while is_missing.any():
            columns = np.flatnonzero(is_missing.reshape(self.n_targets, -1).any(axis=0))
            if self._append(columns, quadratic, terms, alpha, beta, face):
                break
            self._lift *= LIFT_FACTOR
            self.order, is_missing = self.order[:0], face.roots > 0
            self.resize(len(beta) // self.n_targets)
            if self._lift > 1:
                return False
        return True

    def _append(
        self,
        columns: Indices,
        quadratic: Quadratic,
        terms: GroupTerms,
        alpha: float,
        beta: Floats,
        face: Face,
    ) -> bool:
        count, order = len(self.order), np.append(self.order, columns)
        end, numbers = len(order), terms.numbers
        if end > len(self._lower):
            room = min(int(HEADROOM * end) + SPARE_ROWS, len(beta) // self.n_targets)
            self._lower, old = np.empty((room, room)), self._lower
            self._lower[:count, :count] = old[:count, :count]
        lower, own = self._lower, np.arange(count, end)

        sizes = np.bincount(numbers, quadratic.diagonal * beta**2)
        stiffness = np.bincount(numbers, face.bends * beta**2) / np.where(sizes > 0, sizes, 1.0)
        bends = face.bends / np.maximum(stiffness / STIFFEST, 1.0)[numbers]
        ridge = alpha * terms.l2
        lower[count:end, :end] = quadratic.block(columns, order)
        added = (bends + ridge)[columns]
        lower[own, own] += added + self._lift * (added + quadratic.diagonal[columns])
        roots, leans = (each.reshape(self.n_targets, -1) for each in self._older[1:3])
        roots[:, columns] = np.sqrt(quadratic.diagonal[columns] + added)
        if self.n_targets == 1:
            rows = np.full(len(beta), -1)
            rows[columns] = own
            _add_blocks(terms, beta, bends, rows, lower)
            is_new_group = np.bincount(numbers[self.order], minlength=len(sizes)) == 0
            held = Face.at(terms, beta, bends, quadratic.diagonal + ridge)
            leans[0, columns] = held.leans[columns] * is_new_group[numbers[columns]]

        info = np.zeros(1, dtype=np.intp)
        _extend(lower, count, end, info)
        self.order = order
        return not info[0] and bool(np.isfinite(lower[own, own]).all())

    def step(self, terms: GroupTerms, face: Face, slopes: Floats) -> Floats:
        """Return Newton's step, as nearly as this factor knows it."""
        vector = face.whitened(terms, slopes, self._older)
        scratch = np.empty((self.n_targets, len(self.order)))
        _solve(self._lower, self.order, vector.reshape(self.n_targets, -1), scratch)
        return face.unwhitened(terms, vector, self._older)
