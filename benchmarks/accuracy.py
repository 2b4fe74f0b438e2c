"""Everyone's accuracy, worked out from their coefficients with no solver's help."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from benchmarks.objectives import LikelihoodObjective, SquaredObjective
from benchmarks.problem import Answer, Problem

# An answer counts when its objective is this close to the best known, in null objectives.
ACCURATE = 1e-7


@dataclass(frozen=True)
class Score:
    """An answer's objectives, one per fit, as fractions of the null objective."""

    places: list[int]  # where each fit's alpha stands in the problem's list
    objectives: np.ndarray
    gap: float  # the largest duality gap
    active: int  # the most non-zero coefficients in one fit


class Judge:
    """Scores answers to one problem, and remembers the best objective seen at each alpha."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        objective = SquaredObjective if problem.loss == "squared" else LikelihoodObjective
        self._objective = objective(problem)
        self._total_weight = len(problem.y) if problem.weights is None else problem.weights.sum()
        self._best = np.full(len(problem.alphas), np.inf)

    def score(self, answer: Answer) -> Score:
        l1_ratio = self._problem.l1_ratio
        places = np.abs(np.log(answer.alphas[:, None] / self._problem.alphas)).argmin(axis=1)
        alphas = self._problem.alphas[places]
        l1 = alphas * l1_ratio
        l2 = alphas * (1 - l1_ratio) if l1_ratio else alphas / self._total_weight
        objectives, gaps = self._objective.evaluate(answer, l1, l2)

        null = self._objective.null
        np.fmin.at(self._best, places, objectives / null)
        gap = float(np.maximum(gaps / null, 0).max())
        active = max(int(np.count_nonzero(coefs)) for coefs in answer.coefs)
        return Score(places.tolist(), objectives / null, gap, active)

    def excess(self, score: Score) -> float:
        """Return how far the worst fit lies above the best known objective at its alpha.

        `RidgeCV`'s fits may each have an alpha that nobody else chose, so with squared loss ridge
        answers for its gap.
        """
        if self._problem.loss == "squared" and self._problem.l1_ratio == 0:
            return score.gap
        return float((score.objectives - self._best[score.places]).max())
