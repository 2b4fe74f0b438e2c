"""The powers and links of scikit-learn's `TweedieRegressor` that `Tweedie` leaves out.

Most of these losses are not convex, so a fit finds a stationary point and has no duality gap.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from riata._objective.losses.base import ABSENT_MEAN, Start, refuse_rows
from riata._objective.losses.by_row import Loop, RowLoss
from riata._runtime.arrays import Floats, Indices
from riata._runtime.elementary import EXP_LIMIT

# A mean below this share of the usual y is up against 0, below which the loss is not defined.
NEAR_ZERO = 1e-4


@dataclass(frozen=True)
class OtherTweedie(RowLoss):
    power: float
    log_link: bool  # If not, the mean is eta itself.

    _name = "Tweedie"

    @property
    def _is_convex(self) -> bool:
        return self.power in (0, 1) and not self.log_link

    @property
    def _loop(self) -> Loop:
        return self._evaluate

    @property
    def _takes_any_mean(self) -> bool:
        return self.power == 0 and not self.log_link

    @property
    def _eta_scale(self) -> float:
        return float(self.log_link)

    @property
    def _trouble(self) -> str:
        if self._takes_any_mean:
            return ""
        if self.log_link:
            return "At this power the loss may have no minimum. Try a power from 1 to 2."
        return "With the identity link a fitted mean may have come up against 0. Use link='log'."

    def _checked(self, y: Floats) -> Floats:
        rule = f"The Tweedie loss of power {self.power:g} needs y"
        if self.power >= 2:
            refuse_rows(super()._checked(y)[:, 0] <= 0, y, f"{rule} above 0")
        elif self.power > 0:
            refuse_rows(super()._checked(y)[:, 0] < 0, y, f"{rule} of 0 or more")
        return super()._checked(y)

    def _half_deviance(self, y: Floats, mean: Floats) -> Floats:
        """Return the integral of (t - y) / t^power, for t from y to the mean."""
        q = 2 - self.power
        if self.power == 0:
            return np.square(y - mean) / 2
        if self.power == 1:
            return np.asarray(special.kl_div(y, mean))
        if self.power == 2:
            return np.asarray(y / mean - 1 - np.log(y / mean))
        own = np.maximum(y, 0) ** q / (q * (q - 1))
        return np.asarray(own - y * mean ** (q - 1) / (q - 1) + mean**q / q)

    def _evaluate(
        self,
        linear: Floats,
        described: Floats,
        _constant: float,
        shares: Floats,
        sets: Indices,
        last: Floats,
        sums: Floats,
    ) -> None:
        """The curvature is its expected value, which unlike the observed one is always positive."""
        y = described[0]
        for (etas,), weights, out in zip(linear, shares[sets], sums, strict=True):
            with np.errstate(all="ignore"):  # A step that goes too far has an infinite loss.
                mean = self._mean(etas)
                slope = mean if self.log_link else np.ones(len(y))
                gain = slope * mean**-self.power
                last[0] = np.where(
                    self._takes_any_mean | (mean > 0), self._half_deviance(y, mean), np.inf
                )
                last[1] = gain * slope
                etas[:] = np.where(weights > 0, weights * gain * (y - mean), 0.0)
                out[:2] = np.where(weights > 0, last, 0.0) @ weights
                if not (self.log_link or self._takes_any_mean):
                    # The mean curvature says what is rounding. Beside a mean of 0 it is no guide.
                    is_clear = (weights > 0) & (mean > NEAR_ZERO * np.abs(y).mean())
                    out[1] = np.where(is_clear, last[1], 0.0) @ weights
                out[2] = np.abs(etas).sum()

    def _totals(self, y: Floats, weights: Floats, offsets: Floats | None) -> Floats:
        shift = 0.0 if offsets is None else weights @ offsets[:, 0]
        return np.array([weights.sum(), weights @ y[:, 0], shift])

    def _start(self, totals: Floats) -> Start:
        _, mean, shift = totals / totals[0]
        present = self._takes_any_mean or mean > 0
        mean = mean if present else ABSENT_MEAN
        return Start(
            np.array([(np.log(mean) if self.log_link else mean) - shift]), np.array([present])
        )

    def _refusal(self, start: Start) -> str | None:
        if start.present.all():
            return None
        return "This Tweedie loss predicts a mean above 0, but the mean of y is not above 0."

    def _mean(self, linear: Floats) -> Floats:
        return np.exp(np.minimum(linear, EXP_LIMIT)) if self.log_link else linear.copy()
