"""What held-out rows say of the reach of a model's intervals, as plain data."""

from dataclasses import dataclass
from itertools import pairwise

from riata._model.assessment import Numbers
from riata._response.families import Kind


@dataclass(frozen=True)
class Polyline:
    """A function of a row: straight between rising `knots` of its prediction, and level beyond.

    The knots are on the link's scale. A count or an amount adds `per_offset` for each unit by which
    its offset, kept within those that were seen, exceeds the typical one.
    """

    knots: Numbers
    values: Numbers
    per_offset: float = 0.0

    def __post_init__(self) -> None:
        _require(0 < len(self.knots) == len(self.values) and _rise(self.knots))


@dataclass(frozen=True)
class Shape:
    """How residuals follow the prediction: their median, and the log of their reach either side.

    `seen` is the least and the greatest prediction that it was fitted to, on the link's scale.
    """

    centre: Polyline
    below: Polyline
    above: Polyline
    seen: Numbers

    def __post_init__(self) -> None:
        _require(_is_range(self.seen))


@dataclass(frozen=True)
class Dispersion:
    """A row's variance over its squared mean is `per_event` / its expected events + `shared`."""

    per_event: float
    shared: float

    def __post_init__(self) -> None:
        _require(self.per_event >= 0 and self.shared >= 0)


@dataclass(frozen=True)
class Amounts:
    """What a count or an amount needs besides the residuals of its rows that are not 0.

    `zeros` adds to the log of the number of events that the loss expects of a row, and so gives its
    chance of none. `raised` is the level to work at for each of the calibration's levels. Beyond
    the held-out rows' ranges, `log_means` and `offsets`, intervals follow `dispersion`.
    """

    whole: bool
    typical_mean: float
    typical_offset: float
    zeros: Polyline | None
    raised: Numbers
    log_means: Numbers
    offsets: Numbers
    dispersion: Dispersion

    def __post_init__(self) -> None:
        _require(_is_range(self.log_means) and _is_range(self.offsets))


@dataclass(frozen=True)
class LabelSets:
    """At each level, the least probability that puts a label in a set, and the sets' mean size."""

    least: Numbers
    sizes: Numbers


@dataclass(frozen=True)
class Calibration:
    """The quantiles of the residuals that end an interval at each rising level.

    With no `shape` they are what to add to any prediction, on the fitted scale. With one they are
    in units of its reach, from its centre. A model of classes has only `labels`.
    """

    levels: Numbers
    below: Numbers = ()
    above: Numbers = ()
    shape: Shape | None = None
    amounts: Amounts | None = None
    labels: LabelSets | None = None

    def __post_init__(self) -> None:
        labels, amounts = self.labels, self.amounts
        by_level = [labels.least, labels.sizes] if labels else [self.below, self.above]
        shares = [self.levels, labels.least if labels else ()]
        if amounts:
            _require(self.shape is not None and amounts.typical_mean > 0)
            by_level.append(amounts.raised)
            shares.append(amounts.raised)
        _require(_rise(self.levels) and all(len(each) == len(self.levels) for each in by_level))
        _require(all(0 <= share <= 1 for each in shares for share in each))
        _require(all(low <= high for low, high in zip(self.below, self.above, strict=False)))

    @property
    def kind(self) -> Kind:
        """The kind of target that it serves."""
        if self.labels:
            return Kind.CLASSES
        return Kind.AMOUNT if self.amounts else Kind.NUMBER

    @property
    def needs_format_2(self) -> bool:
        """Whether Riata 0.1.0, which reads only the first three fields, would give other ends."""
        return bool(self.shape or self.labels)


def _rise(values: Numbers) -> bool:
    return all(earlier < later for earlier, later in pairwise(values))


def _is_range(values: Numbers) -> bool:
    return len(values) == 2 and values[0] <= values[1]


def _require(is_sound: bool) -> None:
    if not is_sound:
        raise ValueError('the parts of "calibration" do not agree')
