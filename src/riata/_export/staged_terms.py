"""Sums of a model's terms in SQL, each from the same `Readings` of the cells."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from sqlglot import exp

from riata._export import syntax
from riata._export.columns import kept_codings
from riata._export.curves import curve_part, ramp_value
from riata._export.dialects import Sql
from riata._export.keys import lookup
from riata._export.numbers import product
from riata._export.readings import read_cells
from riata._export.stages import Stages
from riata._model.fitted import TableModel
from riata._tables.codings import UsedCoding, named_ramps
from riata._tables.flexible_terms import ALONE, Pair

# By term. One that is left out is 0.
Coefficients = Mapping[str, float]


class StagedTerms:
    """Adds the stages that read the cells, and then gives the parts of any sum of the terms.

    Of the ramps, only those that are factors of a product get a column in a stage.
    """

    def __init__(self, model: TableModel, stages: Stages) -> None:
        self._pairs, self._kept = model.coding.pairs, kept_codings(model)
        self._dialect = stages.dialect
        self.first_terms, self._dummies = read_cells(model, stages)

        products = (each for pair in self._pairs for each in _factors(pair) if len(each) == 2)
        factors = {term for both in products for term in both}
        ramps = {
            term: ramp_value(ramp, self.first_terms[coding.terms[0]], self._dialect)
            for coding in self._kept
            for term, ramp in named_ramps(coding).items()
            if term in factors
        }
        staged = stages.add({f"ramp {k}": ramp for k, ramp in enumerate(ramps.values())})
        self._ramps = dict(zip(ramps, staged.values(), strict=True))

    def parts(self, coefs: Coefficients, is_whole: bool = True) -> list[Sql]:
        """Return what each column adds, and then each pair.

        If the sum `is_whole`, a value that cannot be read makes it NULL, even with a slope of 0.
        """
        own, of_pairs = defaultdict(float, coefs), []
        for pair in self._pairs:
            products: dict[str, dict[str, float]] = defaultdict(dict)
            for term, factors in zip(pair.terms, _factors(pair), strict=True):
                if len(factors) == 1:  # It repeats a column's own term, and costs nothing there.
                    own[factors[0]] += own[term]
                elif own[term]:
                    products[factors[0]][factors[1]] = own[term]
            if products:
                of_pairs.append(self._pair_part(products))
        of_columns = (part for each in self._kept for part in self._own_parts(each, own, is_whole))
        return [*of_columns, *of_pairs]

    def _own_parts(self, coding: UsedCoding, coefs: Coefficients, is_whole: bool) -> Iterator[Sql]:
        nonzero = {term: coefs[term] for term in coding.terms if coefs.get(term)}
        first = next(iter(coding.terms), "")
        if (value := self.first_terms.get(first)) is not None:
            if is_whole or first in nonzero:
                yield product(nonzero.get(first, 0.0), value, self._dialect)
            ramps = named_ramps(coding)
            if curve := {ramps[term]: coef for term, coef in nonzero.items() if term in ramps}:
                yield curve_part(curve, value, self._dialect)
        yield from self._of_dummies({t: coef for t, coef in nonzero.items() if t in self._dummies})

    def _pair_part(self, products: Mapping[str, Coefficients]) -> Sql:
        """Return the sum over i of first_i * (the sum over j of coef_ij * second_j)."""
        inner = {term: self._side_sum(coefs) for term, coefs in products.items()}
        if inner.keys() <= self._ramps.keys():
            return self._of_ramps(inner)
        keys, values = zip(*(self._dummies[term] for term in inner), strict=True)
        branches = list(zip(map(syntax.literal, values), inner.values(), strict=True))
        return syntax.case(branches, syntax.double(0), of=keys[0].copy())

    def _side_sum(self, coefs: Coefficients) -> Sql:
        if coefs.keys() <= self._ramps.keys():
            return self._of_ramps({term: syntax.double(coef) for term, coef in coefs.items()})
        (amount,) = self._of_dummies(coefs)
        return amount

    def _of_ramps(self, amounts: Mapping[str, Sql]) -> Sql:
        parts = [
            exp.Mul(this=amount, expression=self._ramps[term].copy())
            for term, amount in amounts.items()
        ]
        return exp.Paren(this=syntax.chained(exp.Add, parts))

    def _of_dummies(self, coefs: Coefficients) -> Iterator[Sql]:
        """Yield one part for each key that tells some of these dummies."""
        by_key: dict[Sql, dict[int, float]] = defaultdict(dict)
        for term, coef in coefs.items():
            key, value = self._dummies[term]
            by_key[key][value] = coef
        for key, amounts in by_key.items():
            yield self._dialect.fill("COALESCE(x, 0)", x=lookup(key.copy(), amounts, self._dialect))


def _factors(pair: Pair) -> list[list[str]]:
    """Return the two terms of which each of the pair's is the product, or the one that is alone."""
    return [
        [side.terms[at] for side, at in zip(pair.sides, places, strict=True) if at != ALONE]
        for places in pair.products
    ]
