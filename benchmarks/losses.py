"""The losses other than squared, in plain NumPy, as functions of the linear predictor.

Each is half the mean deviance, so it is never negative. `eta` is fits x outputs x rows, where only
the multinomial loss has more than one output.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import expit, logit, logsumexp, softmax, xlogy


class Loss(ABC):
    @abstractmethod
    def values(self, eta: np.ndarray) -> np.ndarray:
        """Return the loss of each fit."""

    @abstractmethod
    def residuals(self, eta: np.ndarray) -> np.ndarray:
        """Return minus the gradient in eta, times the number of rows."""

    @abstractmethod
    def null_intercepts(self, offset: np.ndarray) -> np.ndarray:
        """Return each output's best intercept when every coefficient is zero."""

    def null_eta(self, offset: np.ndarray) -> np.ndarray:
        return self.null_intercepts(offset)[None, :, None] + offset


class Logistic(Loss):
    """log(1 + e^eta) - y eta, for y of 0 or 1 and no offset."""

    def __init__(self, y: np.ndarray) -> None:
        self._y = y

    def values(self, eta):
        return (np.logaddexp(0, eta) - self._y * eta).mean(axis=(1, 2))

    def residuals(self, eta):
        return self._y - expit(eta)

    def null_intercepts(self, offset):
        return logit([self._y.mean()])


class Poisson(Loss):
    """e^eta - y eta, less its value at e^eta = y."""

    def __init__(self, y: np.ndarray) -> None:
        self._y = y
        self._saturated = np.mean(y - xlogy(y, y))

    def values(self, eta):
        return (np.exp(eta) - self._y * eta).mean(axis=(1, 2)) - self._saturated

    def residuals(self, eta):
        return self._y - np.exp(eta)

    def null_intercepts(self, offset):
        return np.log([self._y.sum() / np.exp(offset).sum()])


class Multinomial(Loss):
    """log sum_k e^eta_k - eta_y, for classes numbered from 0 and no offset."""

    def __init__(self, y: np.ndarray) -> None:
        self._indicators = np.unique(y)[:, None] == y

    def values(self, eta):
        return (logsumexp(eta, axis=1) - (self._indicators * eta).sum(axis=1)).mean(axis=1)

    def residuals(self, eta):
        return self._indicators - softmax(eta, axis=1)

    def null_intercepts(self, offset):
        return np.log(self._indicators.mean(axis=1))


class Cox(Loss):
    """Breslow's partial likelihood, for rows of (time, event).

    An event at time t costs log S(t) - eta, where S(t) sums e^eta over the rows whose time is t or
    later. At best, d events at one time cost log d each, which is taken off.
    """

    def __init__(self, y: np.ndarray) -> None:
        times, self._events = y.T
        self._order = np.argsort(times)
        distinct, self._time_of_row = np.unique(times, return_inverse=True)
        self._first_at_risk = np.searchsorted(times[self._order], distinct)
        self._deaths = np.bincount(self._time_of_row, self._events)

    def values(self, eta):
        costs = self._log_risks(eta) @ self._deaths - eta @ self._events
        return (costs[:, 0] - xlogy(self._deaths, self._deaths).sum()) / len(self._events)

    def residuals(self, eta):
        """Return each row's event, less the hazard that it accumulated while at risk."""
        baseline = np.cumsum(self._deaths * np.exp(-self._log_risks(eta)), axis=-1)
        return self._events - np.exp(eta) * baseline[..., self._time_of_row]

    def null_intercepts(self, offset):
        return np.zeros(1)

    def _log_risks(self, eta: np.ndarray) -> np.ndarray:
        """Return log S(t) at each distinct time."""
        latest_first = np.flip(eta[..., self._order], axis=-1)
        from_each_row_on = np.flip(np.logaddexp.accumulate(latest_first, axis=-1), axis=-1)
        return from_each_row_on[..., self._first_at_risk]


LOSSES = {"logistic": Logistic, "poisson": Poisson, "multinomial": Multinomial, "cox": Cox}
