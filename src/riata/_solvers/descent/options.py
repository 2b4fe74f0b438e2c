"""The descent solvers as a caller configures them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from riata._runtime.arrays import Floats
from riata._runtime.docstrings import documented, glossary

NAMED_STARTS = ("zeros", "random")
OPTIONS = glossary("""
learning_rate : "auto" or float
    A number selects the plain textbook update, on the columns as given or, if asked, standardised.
    With "auto" the solver finds its own steps.
epochs : int or None
    Run exactly this many epochs. With None, run until the duality gap meets `tol`.
decay : float
    Epoch k, counted from 0, uses ``learning_rate / (1 + decay * k)``.
start : "zeros", "random" or array of shape (features,) or (targets, features)
    The first coefficients. "random" follows the estimator's `random_state`.
verbose : int
    Write the objective and the gap to standard error every this many epochs.
callback : callable or None
    Called after each epoch with an object that has `number`, `loss`, `gap`, `coef`, `intercept`
    and `target`. If it returns True the run stops.
batch_size : int
    The rows in each step. The last batch of an epoch may be short.
""")


class DivergenceError(ValueError):
    """The learning rate is too large, so the objective grew.

    Attributes
    ----------
    learning_rate : float
        The rate that was given.
    suggested_rate : float
        A stable one.

    Examples
    --------
    >>> import riata
    >>> solver = riata.solvers.GradientDescent(learning_rate=5.0)
    >>> try:
    ...     riata.Ridge(solver=solver).fit([[1.0], [2.0], [3.0]], [1.0, 2.0, 4.0])
    ... except riata.solvers.DivergenceError as error:
    ...     print(error.suggested_rate)
    0.1
    """

    learning_rate: float
    suggested_rate: float


@dataclass(frozen=True, eq=False)
class Epoch:
    """What a callback is told after each epoch, in the caller's units."""

    number: int  # From 1.
    loss: float  # The objective, P.
    gap: float  # A proven bound on how far `loss` is above its minimum.
    coef: Floats
    intercept: float
    target: int  # The column of y that is being fitted.


@dataclass(frozen=True, repr=False)
class Descent:
    """The options that all four descent solvers take."""

    _name: ClassVar[str]
    _by_rows: ClassVar[bool] = False  # Whether it steps on batches of shuffled rows.
    _jumps: ClassVar[bool] = False  # Whether coefficients jump across zero and never rest there.

    learning_rate: float | Literal["auto"] = "auto"
    epochs: int | None = None
    _: KW_ONLY
    decay: float = 0.0
    start: Literal["zeros", "random"] | ArrayLike = "zeros"
    verbose: int = 0
    callback: Callable[[Epoch], bool | None] | None = None

    def __post_init__(self) -> None:
        rate = self.learning_rate
        is_auto = isinstance(rate, str) and rate == "auto"
        if not (is_auto or (_is_finite(rate) and float(rate) > 0)):
            raise ValueError(f"learning_rate must be 'auto' or a number above 0, not {rate!r}.")
        if self.epochs is not None:
            _require_count("epochs", self.epochs, 1)
        if not (_is_finite(self.decay) and self.decay >= 0):
            raise ValueError(f"decay must be a number, 0 or more, not {self.decay!r}.")
        if self.decay and is_auto:
            raise ValueError("decay needs a number for learning_rate; 'auto' sets its own rates.")
        _require_count("verbose", self.verbose, 0)
        if not (self.callback is None or callable(self.callback)):
            raise ValueError(f"callback must be a function or None, not {self.callback!r}.")
        if not (isinstance(self.start, str) and self.start in NAMED_STARTS):
            object.__setattr__(self, "start", _frozen_start(self.start))

    def _rows_per_step(self, n_rows: int) -> int:
        return 1 if self._by_rows else n_rows

    def __repr__(self) -> str:
        given = [field.name for field in fields(self) if getattr(self, field.name) != field.default]
        shown = ", ".join(f"{name}={getattr(self, name)!r}" for name in given)
        return f"{type(self).__name__}({shown})"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Stay one object, so that a cloned estimator reports to the caller's own callback."""
        return self


@documented(OPTIONS)
@dataclass(frozen=True, repr=False)
class GradientDescent(Descent):
    """Batch gradient descent: one step on all the rows in each epoch.

    An L1 term is handled by soft-thresholding, so zeros are exact. With "auto" it is accelerated by
    momentum (FISTA).

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> solver = riata.solvers.GradientDescent(learning_rate=0.2, epochs=1000)
    >>> model = riata.Lasso(1.0, solver=solver, standardize=True).fit(X, y)
    >>> model.loss_history_[[0, 9, 999]].round().tolist()
    [9324.0, 1680.0, 1534.0]
    """

    _name = "gd"


@documented(OPTIONS)
@dataclass(frozen=True, repr=False)
class Subgradient(Descent):
    """The textbook lasso step, ``w -= rate * (X'r / n + alpha * sign(w))``, with sign(0) = 0.

    It cannot give exact zeros: a coefficient that should be zero keeps jumping across it. At a
    constant rate the gap then never closes. With "auto" such a coefficient's own rate is halved at
    each jump, so it ends tiny, though not zero.

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = riata.Lasso(5.0, solver=riata.solvers.Subgradient(), standardize=True).fit(X, y)
    >>> int((model.coef_ == 0).sum()), int((abs(model.coef_) < 0.01).sum())
    (0, 5)
    """

    _name, _jumps = "subgradient", True


@documented(OPTIONS)
@dataclass(frozen=True, repr=False)
class MiniBatch(Descent):
    """Stochastic descent on shuffled batches of rows. Every row counts in each epoch.

    With "auto" it is variance-reduced (SVRG) and ends on the optimum. With a constant rate it is
    the textbook method, and only hovers near it.

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> riata.Lasso(0.5, solver=riata.solvers.MiniBatch(batch_size=16)).fit(X, y).converged_
    True
    """

    _name, _by_rows = "minibatch", True

    _: KW_ONLY
    batch_size: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_count("batch_size", self.batch_size, 1)

    def _rows_per_step(self, n_rows: int) -> int:
        return min(int(self.batch_size), n_rows)


@documented(OPTIONS)
@dataclass(frozen=True, repr=False)
class SGD(Descent):
    """Stochastic descent on one row at a time: `MiniBatch` with a batch size of 1.

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> epochs = []
    >>> model = riata.Lasso(0.5, solver=riata.solvers.SGD(callback=epochs.append)).fit(X, y)
    >>> bool(epochs[-1].gap < 1e-4 < epochs[0].gap)
    True
    """

    _name, _by_rows = "sgd", True


BY_NAME: dict[str, type[Descent]] = {
    kind._name: kind for kind in (GradientDescent, Subgradient, MiniBatch, SGD)
}


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _require_count(name: str, value: object, least: int) -> None:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise ValueError(f"{name} must be a whole number from {least}, not {value!r}.")


def _frozen_start(start: Any) -> tuple[Any, ...]:
    """Return given coefficients as tuples, which can be compared and cannot be changed."""
    try:
        array = np.array(start, dtype=np.float64)
    except (TypeError, ValueError):
        array = np.array(np.nan)
    if array.ndim not in (1, 2) or not np.isfinite(array).all():
        raise ValueError(
            f"start must be 'zeros', 'random' or an array of finite coefficients, not {start!r}."
        )
    return tuple(array.tolist() if array.ndim == 1 else map(tuple, array.tolist()))
