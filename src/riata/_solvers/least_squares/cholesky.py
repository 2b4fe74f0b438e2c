"""The Cholesky factor of the active columns, kept up to date as they come and go.

The factor R is upper triangular, with R'R = G + diag(alpha l2) on the columns `order[:count]`. It
is the leading corner of a larger C-ordered array, which Fortran sees as the lower triangle R'.
"""

import math

from riata._runtime.arrays import EPSILON, Floats, Indices
from riata._runtime.compiled import fortran, subkernel

# A squared pivot below this share of its diagonal is rounding: the column depends on the others.
DEPENDENT = 1e-13
# A column this close to the span of the others enters only alone, from an optimum.
NEARLY_DEPENDENT = 1e-9
# For so few right-hand sides, the blocked triangular solve costs more to set up than it saves.
FEW_SOLVES = 2


@subkernel
def factorise(
    gram: Floats,
    l2: Floats,
    alpha: float,
    factor: Floats,
    order: Indices,
    count: int,
    info: Indices,
) -> None:
    """Compute the factor afresh, raising the diagonal a little if the columns are dependent."""
    lift = 0.0
    while count > 0 and lift < 1:
        for i in range(count):
            source, row, columns = gram[order[i]], factor[i, i:count], order[i:count]
            for k in range(len(row)):
                row[k] = source[columns[k]]
            row[0] += alpha * l2[order[i]] + lift
        info[0] = 0
        fortran("dpotrf", "L", (count, factor, factor.shape[1], info))
        sound = info[0] == 0
        for i in range(count):
            sound = sound and factor[i, i] * factor[i, i] >= DEPENDENT
        if sound:
            break
        lift = 10 * lift + 2 * DEPENDENT


@subkernel
def extend(
    gram: Floats,
    l2: Floats,
    alpha: float,
    factor: Floats,
    order: Indices,
    count: int,
    waiting: int,
    evidence: float,
    scratch: Floats,
) -> int:
    """Append the `waiting` columns that follow the active ones in `order`; return the new count.

    A column that depends on those before it is passed over, unless it is the first and its
    violation is real. Then it gets a tiny pivot, so that the next Newton step runs along the null
    direction until an older column reaches zero and leaves: the two are swapped. `evidence` is that
    violation in units of rounding. Rounding grows along the null direction with its length.
    """
    stride, end = factor.shape[1], count + waiting
    for k in range(count, end):
        source = gram[order[k]]
        for i in range(k + 1):
            factor[i, k] = source[order[i]]
        factor[k, k] += alpha * l2[order[k]]
    border, corner = factor[0, count:], factor[count, count:]
    if count > 0:
        if waiting > FEW_SOLVES:
            fortran("dtrsm", "RLTN", (waiting, count, 1.0, factor, stride, border, stride))
        else:
            for k in range(count, end):
                fortran("dtrsv", "LNN", (count, factor, stride, factor[0, k:], stride))
        fortran("dsyrk", "LN", (waiting, count, -1.0, border, stride, 1.0, corner, stride))

    size = count
    for k in range(count, end):
        pivot, alone = factor[k, k], False
        if pivot < NEARLY_DEPENDENT:
            if k > count or not evidence:
                continue
            for i in range(count):
                scratch[i] = factor[i, k]
            fortran("dtrsv", "LTN", (count, factor, stride, scratch, 1))
            length = 1.0
            for i in range(count):
                length += abs(scratch[i])
            if evidence <= length:
                break
            pivot = (pivot if pivot > 0 else 0.0) + DEPENDENT + EPSILON * (length * length)
            alone = True
        root, row = math.sqrt(pivot), factor[size]
        for later in range(k + 1, end):
            row[later] = factor[k, later] / root
        for later in range(k + 1, end):
            target, source, share = factor[later, later:end], row[later:end], row[later]
            for i in range(len(target)):
                target[i] -= share * source[i]
        if size < k:
            order[size] = order[k]
            for i in range(size):
                factor[i, size] = factor[i, k]
        row[size] = root
        size += 1
        if alone:
            break
    return size


@subkernel
def remove(
    factor: Floats, order: Indices, count: int, place: int, solved: Floats, scratch: Floats
) -> None:
    """Take out the column at `place` by Givens rotations, which also turn the z of R'z = r."""
    for i in range(place + 1):
        row = factor[i, place:count]
        tail, moved = row[1:], row if i < place else scratch[place + 1 :]
        for k in range(len(tail)):
            moved[k] = tail[k]
    loose = solved[place]
    for i in range(place + 1, count):
        row, carried, moved = factor[i, i:count], scratch[i:count], factor[i - 1, i - 1 :]
        length = math.sqrt(row[0] * row[0] + carried[0] * carried[0])
        cosine, sine = row[0] / length, carried[0] / length
        for k in range(len(row)):
            kept, spare = row[k], carried[k]
            moved[k] = cosine * kept + sine * spare
            carried[k] = cosine * spare - sine * kept
        solved[i - 1] = cosine * solved[i] + sine * loose
        loose = cosine * loose - sine * solved[i]
        order[i - 1] = order[i]
