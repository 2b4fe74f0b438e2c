"""What held-out rows say of the reach of a model's intervals, as plain data."""

from dataclasses import dataclass

from riata._model.assessment import Numbers


@dataclass(frozen=True)
class Calibration:
    """What to add to a prediction, on the fitted scale, for an interval at each rising level."""

    levels: Numbers
    below: Numbers
    above: Numbers

    @property
    def needs_format_2(self) -> bool:
        return False
