"""Tiles of a matrix product, whose sums stay in vector registers.

BLAS first copies both matrices into a layout of its own. If one of them is thin, as the models of a
pass are, that takes as long as multiplying. These read each matrix where it is. Their shape follows
the processor's registers, which is why they are generated and not written out.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from riata._runtime.arrays import Floats

# AVX-512 has 32 registers of eight numbers. Other processors are taken to have 16 of four.
_IS_WIDE = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]
WIDTH = 8 if _IS_WIDE else 4
# A tile of dot products has this many rows of each matrix.
DOTS_DOWN, DOTS_ACROSS = (4, 6) if _IS_WIDE else (3, 4)
# A tile of scaled sums has this many rows, each of this many vectors, or of fewer at the edge.
SUMS_DOWN, SUMS_VECTORS, EDGE_VECTORS = 6, 4 if _IS_WIDE else 2, 2 if _IS_WIDE else 1
# A tile of a product with a sparse row has this many vectors.
SPARSE_VECTORS = 1 if _IS_WIDE else 2

_INDEX, _INT, _DOUBLE = ir.IntType(64), ir.IntType(32), ir.DoubleType()
_VECTOR = ir.VectorType(_DOUBLE, WIDTH)
_ZERO = _VECTOR([0.0] * WIDTH)


class _Writer:
    """Writes the instructions of one tile."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.builder = builder
        self.arrays = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, values, strict=True)
            if isinstance(kind, types.Array)
        ]

    def size(self, array: Any, axis: int) -> Any:
        return self.builder.extract_value(array.shape, axis)

    def plus(self, index: Any, amount: int) -> Any:
        return self.builder.add(index, _INDEX(amount))

    def rows(self, array: Any, first: Any, count: int) -> list[Any]:
        """Return the addresses of some rows. Past the end of the array, the last row stands in."""
        builder, last = self.builder, self.plus(self.size(array, 0), -1)
        wanted = (self.plus(first, k) for k in range(count))
        held = (builder.select(builder.icmp_signed("<", row, last), row, last) for row in wanted)
        return [self.along(array.data, array, 0, row) for row in held]

    def along(self, address: Any, array: Any, axis: int, steps: Any) -> Any:
        builder = self.builder
        distance = builder.mul(steps, builder.extract_value(array.strides, axis))
        moved = builder.gep(builder.bitcast(address, cgutils.voidptr_t), [distance])
        return builder.bitcast(moved, _DOUBLE.as_pointer())

    def spread(self, value: Any) -> Any:
        kind = ir.VectorType(value.type, WIDTH)
        one = self.builder.insert_element(kind(ir.Undefined), value, _INT(0))
        return self.builder.shuffle_vector(one, one, ir.VectorType(_INT, WIDTH)([0] * WIDTH))

    def mask(self, first: Any, stop: Any) -> Any:
        """Return which lanes of a vector that starts at `first` come before `stop`."""
        lanes = ir.VectorType(_INDEX, WIDTH)(list(range(WIDTH)))
        return self.builder.icmp_signed("<", lanes, self.spread(self.builder.sub(stop, first)))

    def _pointer(self, row: Any, column: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(row, [column]), _VECTOR.as_pointer())

    def _call(self, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
        shape = ir.FunctionType(result, [each.type for each in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, shape, name)
        return self.builder.call(function, arguments, **options)

    def load(self, row: Any, column: Any, mask: Any = None) -> Any:
        pointer = self._pointer(row, column)
        if mask is None:
            return self.builder.load(pointer, align=8)
        return self._call(
            f"llvm.masked.load.v{WIDTH}f64.p0", _VECTOR, pointer, _INT(8), mask, _ZERO
        )

    def add_to(self, row: Any, column: Any, vector: Any, mask: Any = None) -> None:
        total, pointer = (
            self.builder.fadd(self.load(row, column, mask), vector),
            self._pointer(row, column),
        )
        if mask is None:
            self.builder.store(total, pointer, align=8)
        else:
            name = f"llvm.masked.store.v{WIDTH}f64.p0"
            self._call(name, ir.VoidType(), total, pointer, _INT(8), mask)

    def vector_of(self, cells: list[Any]) -> Any:
        """Return the numbers at these addresses."""
        vector = _ZERO
        for lane, cell in enumerate(cells):
            vector = self.builder.insert_element(vector, self.builder.load(cell), _INT(lane))
        return vector

    def prefetch(self, row: Any, column: Any) -> None:
        """Ask for a cache line. Past the end of the array this does nothing."""
        address = self.builder.bitcast(self.builder.gep(row, [column]), cgutils.voidptr_t)
        self._call("llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(2), _INT(1))

    def sums(self, down: int, across: int) -> list[list[Any]]:
        return [
            [cgutils.alloca_once_value(self.builder, _ZERO) for _ in range(across)]
            for _ in range(down)
        ]

    def accumulate(self, total: Any, left: Any, right: Any) -> None:
        name = f"llvm.fmuladd.v{WIDTH}f64"
        self.builder.store(self._call(name, _VECTOR, left, right, self.builder.load(total)), total)

    def lanes_summed(self, vectors: list[Any]) -> Any:
        """Return a vector whose lane k is the sum of the lanes of vectors[k]."""
        builder, level = self.builder, vectors + [_ZERO] * (WIDTH - len(vectors))
        evens, odds = (ir.VectorType(_INT, WIDTH)(list(range(k, 2 * WIDTH, 2))) for k in (0, 1))
        while len(level) > 1:
            level = [
                builder.fadd(
                    builder.shuffle_vector(a, b, evens), builder.shuffle_vector(a, b, odds)
                )
                for a, b in zip(level[::2], level[1::2], strict=True)
            ]
        return level[0]

    def if_row_exists(self, array: Any, row: Any) -> Any:
        return self.builder.if_then(self.builder.icmp_signed("<", row, self.size(array, 0)), True)


def _dots(down: int) -> Any:
    def tile(_context: Any, A: Any, B: Any, out: Any, i: Any, j: Any, first: Any, stop: Any) -> Any:
        """Add A[i:, first:stop] B[j:, first:stop]' to the tile of `out` at (i, j)."""

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            write, (i, j, first, stop) = _Writer(context, builder, signature, values), values[3:]
            A, B, out = write.arrays
            lefts, rights = write.rows(A, i, down), write.rows(B, j, DOTS_ACROSS)
            sums = write.sums(down, DOTS_ACROSS)
            # The tiles down a column share out the rows of B that come after the next.
            turn = builder.urem(builder.udiv(i, _INDEX(down)), _INDEX(DOTS_ACROSS // 2))
            later = builder.add(write.plus(j, 2 * DOTS_ACROSS), builder.mul(turn, _INDEX(2)))
            coming = write.rows(B, later, 2)

            def step(k: Any, mask: Any = None) -> None:
                loaded = [write.load(row, k, mask) for row in lefts]
                for row in coming:
                    write.prefetch(row, k)
                for across, row in enumerate(rights):
                    right = write.load(row, k, mask)
                    for totals, left in zip(sums, loaded, strict=True):
                        write.accumulate(totals[across], left, right)

            whole = builder.sub(stop, builder.urem(builder.sub(stop, first), _INDEX(WIDTH)))
            with cgutils.for_range_slice(builder, first, whole, _INDEX(WIDTH)) as (k, _):
                step(k)
            with builder.if_then(builder.icmp_signed("<", whole, stop)):
                step(whole, write.mask(whole, stop))
            inside = builder.and_(
                write.mask(j, write.size(B, 0)), write.mask(_INDEX(0), _INDEX(DOTS_ACROSS))
            )
            for place, (totals, row) in enumerate(zip(sums, write.rows(out, i, down), strict=True)):
                with write.if_row_exists(A, write.plus(i, place)):
                    write.add_to(row, j, write.lanes_summed([*map(builder.load, totals)]), inside)

        return types.void(A, B, out, *[types.intp] * 4), generate

    return intrinsic(tile)


def _sums(down: int, vectors: int, at_edge: bool) -> Any:
    def tile(_context: Any, A: Any, B: Any, out: Any, i: Any, j: Any, first: Any, stop: Any) -> Any:
        """Add A[i:, first:stop] B[first:stop, j:] to the tile of `out` at (i, j)."""

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            write, (i, j, first, stop) = _Writer(context, builder, signature, values), values[3:]
            A, B, out = write.arrays
            lefts, sums = write.rows(A, i, down), write.sums(down, vectors)
            columns = [write.plus(j, WIDTH * vector) for vector in range(vectors)]
            masks = [write.mask(each, write.size(B, 1)) if at_edge else None for each in columns]
            # The tiles down a column share out the next run of B.
            turn = builder.urem(builder.udiv(i, _INDEX(down)), _INDEX(vectors))
            turn = builder.mul(turn, _INDEX(WIDTH))
            with cgutils.for_range_slice(builder, first, stop, _INDEX(1)) as (k, _):
                row = write.along(B.data, B, 0, k)
                loaded = [write.load(row, *each) for each in zip(columns, masks, strict=True)]
                later = write.along(row, B, 0, builder.sub(stop, first))
                write.prefetch(later, builder.add(j, turn))
                for totals, left in zip(sums, lefts, strict=True):
                    scale = write.spread(builder.load(write.along(left, A, 1, k)))
                    for total, right in zip(totals, loaded, strict=True):
                        write.accumulate(total, scale, right)
            for place, (totals, row) in enumerate(zip(sums, write.rows(out, i, down), strict=True)):
                with write.if_row_exists(A, write.plus(i, place)):
                    for total, column, mask in zip(totals, columns, masks, strict=True):
                        write.add_to(row, column, builder.load(total), mask)

        return types.void(A, B, out, *[types.intp] * 4), generate

    return intrinsic(tile)


def _sparse(gathers: bool) -> Any:
    def tile(
        _context: Any,
        table: Any,
        thin: Any,
        values: Any,
        columns: Any,
        i: Any,
        j: Any,
        first: Any,
        stop: Any,
    ) -> Any:
        """Take x, whose entries are from `first` to `stop`, followed by a 1.

        Set the tile of thin[:, i] at j to x table[:, j:], or else add x' times it to table[:, j:].
        """

        def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
            write, (i, j, first, stop) = _Writer(context, builder, signature, given), given[4:]
            table, thin, values, columns = write.arrays
            starts = [write.plus(j, WIDTH * vector) for vector in range(SPARSE_VECTORS)]
            cells = [
                [
                    builder.gep(write.along(thin.data, thin, 0, write.plus(at, k)), [i])
                    for k in range(WIDTH)
                ]
                for at in starts
            ]
            last = write.along(table.data, table, 0, write.plus(write.size(table, 0), -1))
            if gathers:
                sums = [cgutils.alloca_once_value(builder, write.load(last, at)) for at in starts]
            else:
                loaded = [write.vector_of(each) for each in cells]
                for at, vector in zip(starts, loaded, strict=True):
                    write.add_to(last, at, vector)
            with cgutils.for_range_slice(builder, first, stop, _INDEX(1)) as (k, _):
                value = write.spread(builder.load(builder.gep(values.data, [k])))
                column = builder.sext(builder.load(builder.gep(columns.data, [k])), _INDEX)
                row = write.along(table.data, table, 0, column)
                for place, at in enumerate(starts):
                    if gathers:
                        write.accumulate(sums[place], value, write.load(row, at))
                    else:
                        write.add_to(row, at, builder.fmul(value, loaded[place]))
            for total, own in zip(sums, cells, strict=True) if gathers else ():
                for lane, cell in enumerate(own):
                    builder.store(builder.extract_element(builder.load(total), _INT(lane)), cell)

        return types.void(table, thin, values, columns, *[types.intp] * 4), generate

    return intrinsic(tile)


# Each takes A, B, out, i, j, first and stop. The entries of a row must be side by side, in all but
# the A of a sum.
Tile = Callable[[Floats, Floats, Floats, int, int, int, int], None]
dots_tile: Tile = _dots(DOTS_DOWN)
sums_tile: Tile = _sums(SUMS_DOWN, SUMS_VECTORS, at_edge=False)
sums_edge: Tile = _sums(SUMS_DOWN, EDGE_VECTORS, at_edge=True)
# Each takes table, thin, values, columns, i, j, first and stop. All arrays are contiguous.
SparseTile = Callable[[Floats, Floats, Floats, Any, int, int, int, int], None]
gathered_tile: SparseTile = _sparse(gathers=True)
scattered_tile: SparseTile = _sparse(gathers=False)
