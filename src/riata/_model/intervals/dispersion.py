"""The law of variance that counts and amounts follow beyond the held-out rows.

A sum of independent events has a relative variance, variance / mean^2, of `per_event` / events.
That is the law of Poisson and Tweedie loss. Noise that all of a row's events share does not average
out, and adds a constant, `shared`. That is the law of Gamma loss. The loss's own part stands alone
unless the held-out rows clearly refute it, since a part found by chance would swamp it far away.
"""

import numpy as np

from riata._model.calibration import Dispersion
from riata._runtime.arrays import Floats

# Chance seldom refutes a true law by so many standard errors.
CRITICAL_Z, CAPPED_SHARE = 3.0, 0.005
# Logs are kept within this, so that products of a few of their numbers stay finite.
LARGEST_LOG = 100.0


def fit_dispersion(errors: Floats, log_events: Floats, is_shared: bool) -> Dispersion:
    """Return the law of the errors, actual / mean - 1. `is_shared` says which is the loss's own."""
    typical = float(np.median(log_events))
    events, squares = _bounded_exp(log_events - typical), errors**2
    # A row that expects few events says little, and the square of its error is wild.
    sizes = events / (1 + events)
    parts = np.array([1 / events, np.ones(len(events))])
    weights = np.array([events * sizes, sizes])

    def alone(part: int) -> tuple[Floats, bool]:
        """Return one part's fit, and whether what it leaves is unrelated to the rows' sizes."""
        weight, factors = weights[part] * parts[part], np.zeros(2)
        ratios = squares / parts[part]
        factors[part] = np.average(ratios, weights=weight)
        scores = weight * (ratios - factors[part]) * (sizes - np.average(sizes, weights=weight))
        # Too much variance in large rows calls for a shared part, and in small ones for the other.
        return factors, np.ptp(sizes) == 0 or not _is_clearly_positive(-scores if part else scores)

    for part in (1, 0) if is_shared else (0, 1):
        factors, suffices = alone(part)
        if suffices:
            break
    else:
        factors = np.linalg.lstsq(weights @ parts.T, weights @ squares)[0].clip(0)
    return Dispersion(float(factors[0] * _bounded_exp(np.array(typical))), float(factors[1]))


def relative_variances(dispersion: Dispersion, log_events: Floats) -> Floats:
    return dispersion.per_event * _bounded_exp(-log_events) + dispersion.shared


def _is_clearly_positive(scores: Floats) -> bool:
    """The largest are capped, since one of them would add more to the doubt than to the sum."""
    capped = np.minimum(scores, np.quantile(scores, 1 - CAPPED_SHARE))
    return bool(capped.sum() > CRITICAL_Z * np.linalg.norm(capped))


def _bounded_exp(logs: Floats) -> Floats:
    return np.asarray(np.exp(logs.clip(-LARGEST_LOG, LARGEST_LOG)))
