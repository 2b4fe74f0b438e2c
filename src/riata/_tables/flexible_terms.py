"""The terms that curves and pairs are made of. Each is a function of a row's straight terms."""

from dataclasses import dataclass, replace

# In a product, the place of the side that takes no part.
ALONE = -1


@dataclass(frozen=True)
class Ramp:
    """A term that is 0 as far as `start`, and rises in a straight line to 1 at `end`.

    It stays at 1 beyond that, unless it `is_open`. Both ends are values of the column's first term,
    and `end` may be the lesser. Most ramps lead away from the column's median, so that each is 0 in
    half the rows or more.
    """

    start: float
    end: float
    is_open: bool = False

    def name(self, term: str) -> str:
        """Return a name such as age:37..45, or year:2019..2024.. if it is open."""
        start, end = (repr(value + 0.0).removesuffix(".0") for value in (self.start, self.end))
        return f"{term}:{start}..{end}{'..' if self.is_open else ''}"


@dataclass(frozen=True)
class Side:
    """One half of a pair: a column or, if `cycle` names one, a date's month, weekday or hour.

    `terms` are the names of those of the column's own terms that take part.
    """

    column: str
    cycle: str | None = None
    terms: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.column}:{self.cycle}" if self.cycle else self.column


@dataclass(frozen=True)
class Pair:
    """Terms that are each the product of a term of `first` and one of `second`.

    `products` has the two places. One of them may be ALONE: such terms take back from the pair
    what a single column can say, which has been given to that column.
    """

    first: Side
    second: Side
    products: tuple[tuple[int, ...], ...] = ()

    @property
    def name(self) -> str:
        return f"{self.first.name}:{self.second.name}"

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.first, self.second

    @property
    def columns(self) -> tuple[str, str]:
        return self.first.column, self.second.column

    @property
    def terms(self) -> tuple[str, ...]:
        # ALONE finds the last of each.
        firsts, seconds = ((*side.terms, f"any {side.name}") for side in self.sides)
        return tuple(f"{firsts[i]} * {seconds[j]}" for i, j in self.products)

    def __add__(self, other: "Pair") -> "Pair":
        """Return the pair with the products of both, of which none is ALONE."""
        first, second = (
            replace(own, terms=tuple(dict.fromkeys(own.terms + theirs.terms)))
            for own, theirs in zip(self.sides, other.sides, strict=True)
        )
        added = (
            (first.terms.index(other.first.terms[i]), second.terms.index(other.second.terms[j]))
            for i, j in other.products
        )
        return Pair(first, second, tuple(sorted({*self.products, *added})))
