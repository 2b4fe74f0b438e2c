"""Links: the scale on which a model is linear, and the way back to the target's own units."""

import math
from abc import ABC, abstractmethod

import numpy as np

from riata._runtime.arrays import Floats
from riata._runtime.numerals import number

# A ratio above this reads better as "x12" than as "+1,100%".
LARGEST_PERCENT_RATIO = 10.0
LARGEST_EXPONENT = 700.0
# e to an x of at most 0. In PostgreSQL, an EXP that underflows is an error.
DECAY_SQL = f"CASE WHEN x < -{LARGEST_EXPONENT:g} THEN 0 ELSE EXP(x) END"
SMALL_LOG_RATIO, MOST_RATIO_PLACES = 0.1, 6
LARGEST_PLAIN_RATIO = 1e4


class Link(ABC):
    """The function g in g(prediction) = intercept + terms . coefficients, the linear value."""

    name: str  # As `--transform` and the model file write it.
    noun: str | None  # As a sentence does, if there is anything to say.
    inverse_verb: str | None  # What is done to a linear value to make it a prediction.
    inverse_sql: str  # A template, in which x is the linear value.
    axis_scale: str  # Matplotlib's name for the axis on which equal effects are equally long.
    lower_bound: float  # Every value of the target must be above it.
    linear_range: tuple[float, float]  # Linear values are held to it before the inverse.
    needs_limits: bool  # Whether the inverse is so steep that one wild value can ruin a prediction.

    @abstractmethod
    def apply(self, values: Floats) -> Floats:
        """Return values of the target as the linear model sees them."""

    @abstractmethod
    def inverse(self, linear: Floats) -> Floats:
        """Return predictions from linear values."""

    @abstractmethod
    def shifted(self, predictions: Floats, amount: float) -> Floats:
        """Return what the predictions would be with `amount` added to their linear values."""

    @abstractmethod
    def effect(self, amount: float) -> str:
        """Return a change in the linear value in the user's terms, such as +1,200 or +4.1%."""

    def mention(self, phrase: str) -> str:
        """Return a phrase such as " on the {}" with the link's noun in it, or else nothing."""
        return phrase.format(self.noun) if self.noun else ""


class IdentityLink(Link):
    name = "none"
    noun = inverse_verb = None
    inverse_sql = "x"
    axis_scale = "linear"
    lower_bound = -math.inf
    linear_range = (-math.inf, math.inf)
    needs_limits = False

    def apply(self, values: Floats) -> Floats:
        return values

    def inverse(self, linear: Floats) -> Floats:
        return linear

    def shifted(self, predictions: Floats, amount: float) -> Floats:
        return predictions + amount

    def effect(self, amount: float) -> str:
        return number(amount, sign="+")


class LogLink(Link):
    name = noun = axis_scale = "log"
    inverse_verb = "exponentiated"
    inverse_sql = "EXP(x)"
    lower_bound = 0.0
    # A trend that is carried on for millennia must still give a positive number and a finite score.
    linear_range = (math.log(1e-300), math.log(1e70))
    needs_limits = True

    def apply(self, values: Floats) -> Floats:
        return np.log(values)

    def inverse(self, linear: Floats) -> Floats:
        return np.asarray(np.exp(linear.clip(*self.linear_range)))

    def shifted(self, predictions: Floats, amount: float) -> Floats:
        return predictions * float(np.exp(amount))

    def effect(self, amount: float) -> str:
        if amount == 0:
            return "0"
        ratio = math.exp(min(amount, LARGEST_EXPONENT))
        if ratio > LARGEST_PERCENT_RATIO:
            return f"x{number(ratio)}"
        return number(100 * math.expm1(amount), digits=2, sign="+") + "%"


class RatioLink(LogLink):
    """The log of a mean or of a hazard. The target itself is not transformed, and may be 0."""

    needs_limits = False

    def effect(self, amount: float) -> str:
        ratio = math.exp(max(min(amount, LARGEST_EXPONENT), -LARGEST_EXPONENT))
        if amount and abs(amount) < SMALL_LOG_RATIO:  # Two figures of the change, as in 1.0031.
            return f"{ratio:.{min(1 - math.floor(math.log10(abs(amount))), MOST_RATIO_PLACES)}f}"
        return number(ratio) if ratio < LARGEST_PLAIN_RATIO else f"{ratio:.1e}"

    def mention(self, phrase: str) -> str:
        return ""


class SoftmaxLink(RatioLink):
    """Linear values and probabilities both have the classes on their last axis."""

    name = "softmax"
    inverse_sql = DECAY_SQL  # A class's weight, where x is its linear value less the greatest.
    linear_range = (-math.inf, math.inf)

    def inverse(self, linear: Floats) -> Floats:
        weights = np.exp(linear - linear.max(axis=-1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True))

    def shifted(self, predictions: Floats, amount: float) -> Floats:
        return predictions


class LogitLink(SoftmaxLink):
    """One linear value, the log odds of the second class, gives the probabilities of both."""

    name = "logit"

    def apply(self, values: Floats) -> Floats:
        return np.asarray(np.log(values[..., 1]) - np.log(values[..., 0]))

    def inverse(self, linear: Floats) -> Floats:
        odds = np.exp(-np.abs(linear))  # Of the less likely class, so that they cannot overflow.
        pair = np.stack([np.where(linear > 0, odds, 1.0), np.where(linear > 0, 1.0, odds)], axis=-1)
        return np.asarray(pair / (1 + odds)[..., None])

    def shifted(self, predictions: Floats, amount: float) -> Floats:
        return self.inverse(self.apply(predictions) + amount)


IDENTITY, LOG = IdentityLink(), LogLink()
RATIO, LOGIT, SOFTMAX = RatioLink(), LogitLink(), SoftmaxLink()
# The transforms of squared loss. The simplest comes first, and wins a tie in cross-validation.
LINKS: dict[str, Link] = {link.name: link for link in (IDENTITY, LOG)}
