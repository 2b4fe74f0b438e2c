"""How a fit is to be made."""

from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np

from riata._objective import DEFAULT_TOL, Penalty
from riata._solvers.descent.options import BY_NAME, Descent

EXACT_SOLVERS = ("auto", "active-set", "cd", "normal")
SOLVERS = (*EXACT_SOLVERS, *BY_NAME)

Seed: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"


@dataclass(frozen=True, eq=False)
class Settings:
    penalty: Penalty = field(default_factory=Penalty)
    solver: str | Descent = "auto"
    tol: float = DEFAULT_TOL
    max_iter: int | None = None
    random_state: Seed = None  # For the shuffles and random starts of descent solvers.

    def __post_init__(self) -> None:
        solver = self.solver
        if not (solver in SOLVERS if isinstance(solver, str) else isinstance(solver, Descent)):
            raise ValueError(
                f"solver must be one of {', '.join(SOLVERS)}, or an object from riata.solvers "
                f"such as SGD(); not {solver!r}."
            )
        if not self.penalty.is_separable and (self.descends or solver == "normal"):
            name = solver if isinstance(solver, str) else solver._name
            raise ValueError(f"The {name} solver does not take groups. Use solver='auto'.")
        if not (isinstance(self.tol, Real) and self.tol >= 0):
            raise ValueError(f"tol must be a number, 0 or more, not {self.tol!r}.")
        limit = self.max_iter
        if limit is not None and not (isinstance(limit, Integral) and limit >= 1):
            raise ValueError(f"max_iter must be None or a whole number from 1, not {limit!r}.")

    @property
    def descends(self) -> bool:
        """Whether the solver is of the descent family, which needs the rows and no moments."""
        return self.solver not in EXACT_SOLVERS
