"""`Path`: the fits along a sequence of alphas."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from riata._api.arguments import checked_target
from riata._api.glossary import ARRAYS
from riata._arrays.classes import Classes
from riata._arrays.frames import Names, column_names, name_differences
from riata._arrays.prediction import LinearPredictor, refuse_missing_offset
from riata._arrays.sample import Sample
from riata._objective import DEFAULT_TOL, checked_alphas
from riata._objective.losses import Loss, public_loss
from riata._path import Fits, warn_unconverged
from riata._runtime.arrays import Floats, Indices, Mask
from riata._runtime.docstrings import documented
from riata._selection.path_source import PathSource

NO_ROWS = "needs the training rows, which a pickle or a copy of a path leaves out."


class Response(NamedTuple):
    """What a path must know to turn its linear values into predictions."""

    loss: Loss | None = None
    classes: Classes | None = None
    has_offset: bool = False

    @classmethod
    def of(cls, sample: Sample, loss: Loss) -> Response:
        return cls(loss, sample.classes, sample.has_offset)


@documented(ARRAYS)
class Path:
    """The optimum at each of a falling sequence of alphas.

    `fit_path` makes one, and an estimator that chooses alpha has one as `path_`. With several
    targets, each array but `alphas` has a second axis for them. With the multinomial loss only
    `coefs` and `intercepts` have one, for the classes, and so it is with `multi_task`.

    A path refers to the data that it was fitted to, for `at` and `deviance_explained`. It does not
    copy X, so leave X as it is while you use those. A pickle leaves the data out.

    Examples
    --------
    >>> import riata
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> path = riata.fit_path(X, y, alphas=[2, 1, 0.1])
    >>> print(path.summary())
       Non-zeros  % deviance  Alpha
    0          2        4.71      2
    1          3       35.74      1
    2          7       50.88    0.1
    >>> path.at(0.5).predict(X[:2]).round(1).tolist()
    [[194.8], [92.1]]
    """

    # Those of a path whose pickle does not have them.
    _response = Response()
    _source: PathSource | None = None

    def __init__(
        self,
        _fits: Sequence[Fits],
        _names: Names = None,
        _response: Response = _response,
        _source: PathSource | None = None,
    ) -> None:
        """There are fits for each problem that was solved by itself."""
        self._fits, self._names, self._response = tuple(_fits), _names, _response
        self._source = _source

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the training rows, which nobody expects to hand on with a linear model."""
        return {name: value for name, value in vars(self).items() if name != "_source"}

    @property
    def alphas(self) -> Floats:
        """The strengths of the penalty, from the largest down or as they were given to `at`."""
        return self._fits[0].alphas

    @cached_property
    def coefs(self) -> Floats:
        """The coefficients, as alphas x features, in the units of X and y."""
        return _side_by_side([fits.coefs for fits in self._fits])

    @property
    def intercepts(self) -> Floats:
        """The intercept at each alpha."""
        return _side_by_side([fits.intercepts for fits in self._fits])

    @property
    def gaps(self) -> Floats:
        """The duality gaps: no coefficients can lower the objective by more."""
        return _side_by_side([fits.gaps for fits in self._fits])

    @property
    def converged(self) -> Mask:
        """Whether each fit is proven to be the optimum, within `tol`."""
        return _side_by_side([fits.converged for fits in self._fits])

    @property
    def n_nonzero(self) -> Indices:
        """How many columns each fit uses. One that serves several classes or tasks counts once."""
        return _side_by_side([fits.n_used for fits in self._fits])

    @cached_property
    def deviance_explained(self) -> Floats:
        """The share of the null deviance that each fit removes, on the training rows.

        The null model has only the intercept and the offset. For squared loss this is R squared.
        It takes a pass over the rows when it is first read, and a pickle then keeps it.
        """
        if self._source is None:
            raise AttributeError(f"deviance_explained {NO_ROWS} Read it before pickling.")
        return _side_by_side(self._source.deviance_explained(self._fits))

    @property
    def feature_names(self) -> Names:
        """The column names if the rows came in a frame, or else None."""
        return self._names

    @property
    def loss(self) -> Any:
        """The loss, as `fit_path` takes it. Huber's has the `delta` that was used."""
        return public_loss(self._response.loss)

    @property
    def classes(self) -> Classes | None:
        """The sorted labels, for a loss that has classes. The logistic loss models the last."""
        return self._response.classes

    def at(self, alpha: ArrayLike) -> Path:
        """Return the path of this alpha alone. It is solved exactly, and never interpolated.

        Parameters
        ----------
        alpha : float or list of floats
            Any strength from 0 up, within the path's range or beyond it. Several keep the order
            given. The path's own alphas are looked up, and need no training rows.
        """
        alphas = checked_alphas(alpha)
        is_own = alphas[:, None] == self.alphas
        places = is_own.argmax(axis=1)
        if is_own.any(axis=1).all() and (self._source is None or self._is_exact_at(places)):
            found = self._with([each.select(places) for each in self._fits])
            if "deviance_explained" in vars(self):
                found.deviance_explained = self.deviance_explained[places]
        elif self._source is not None:
            order = np.argsort(-alphas, kind="stable")
            solved = self._source.solve(alphas[order])
            found = self._with([each.select(order.argsort()) for each in solved])
        else:
            raise ValueError(
                f"An alpha that is not one of the path's own {NO_ROWS} Call at before pickling, or "
                "fit again."
            )
        warn_unconverged(*found._fits)
        return found

    def _is_exact_at(self, places: Indices) -> bool:
        """A descent's fits are not, nor those to a loose `tol`."""
        is_close = all((each.relative_gaps[places] <= DEFAULT_TOL).all() for each in self._fits)
        return is_close and not self._fits[0].losses and bool(self.converged[places].all())

    def _with(self, fits: Sequence[Fits]) -> Path:
        return Path(fits, self._names, self._response, self._source)

    def summary(self) -> str:
        """Return glmnet's table: each alpha, with its non-zeros and the deviance that it explains.

        The first column is the place in `alphas`. Separate targets get a table each.
        """
        from riata._report.array_tables import path_table

        shares = getattr(self, "deviance_explained", None)
        table = path_table(self.alphas, self.n_nonzero, shares, self.converged, self.classes)
        return table if shares is not None else f"{table}\nThe share of deviance {NO_ROWS}"

    def predict(self, X: Any, offset: ArrayLike | None = None) -> Any:
        """Return the means, as rows x alphas (x targets or classes), lazily if X is on Dask.

        For Cox's loss they are relative hazards, and for classes probabilities. Those of classes
        that were each fitted against the rest need not sum to 1.
        """
        if differences := name_differences(self._names, column_names(X)):
            raise ValueError(f"X must have the columns of the fit, in order. {differences}")
        loss, coefs = self._response.loss, np.moveaxis(self.coefs, -1, 0)
        refuse_missing_offset(self._response.has_offset, offset)
        mean, width = None if loss is None else loss._mean, coefs.shape[2] if coefs.ndim > 2 else 1
        return LinearPredictor(coefs, self.intercepts, mean, width)(X, offset)

    def plot(self, ax: Any = None, *, target: int = 0) -> Any:
        """Draw a target's or class's coefficients against alpha, and return the Matplotlib axes."""
        from riata._report.plots import plot_path

        coefs = self.coefs if self.coefs.ndim > 2 else self.coefs[:, None]
        chosen = coefs[:, checked_target(target, coefs.shape[1])]
        return plot_path(self.alphas, chosen, self._names, ax)

    def __repr__(self) -> str:
        alphas, n_features = self.alphas, self._fits[0].n_columns
        n_targets = self.intercepts[0].size
        kind = f"n_targets={n_targets}" if self._response.loss is None else f"loss={self.loss!r}"
        return (
            f"Path({len(alphas)} alphas from {alphas[0]:.4g} to {alphas[-1]:.4g}, "
            f"n_features={n_features}, {kind})"
        )


def _side_by_side(arrays: list[np.ndarray[Any, Any]]) -> np.ndarray[Any, Any]:
    return arrays[0] if len(arrays) == 1 else np.stack(arrays, axis=1)
