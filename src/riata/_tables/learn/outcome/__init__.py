"""The target and the columns that go with it: their codings, or why they cannot be used."""

from ...codings import NumericCoding, Outcome
from ...messages import DataError, Note
from ..column_kinds import Meanings
from . import companions
from .classes import learn_classes
from .events import learn_event
from .numbers import learn_numbers


def learn_outcome(meanings: Meanings) -> tuple[Outcome, list[Note]]:
    roles, profile, notes = meanings.roles, meanings.profile, list[Note]()
    if not profile.rows_used + profile.rows_dropped:
        raise DataError(f"{meanings.source.name} has a header but no rows.")
    outcome = Outcome(
        learn_classes(meanings, notes) if roles.has_classes else learn_numbers(meanings, notes),
        weight=companions.learn_weight(meanings, notes),
        group=roles.group,
        time=companions.learn_time(meanings, notes),
        group_keeps_case=roles.group in roles.keep_case,
        exposure=companions.learn_exposure(meanings, notes),
        offset=companions.learn_offset(meanings, notes),
        event=learn_event(meanings, notes),
        start=companions.learn_start(meanings, notes),
        strata=companions.learn_strata(meanings, notes),
    )
    return outcome, notes


def loss_for(outcome: Outcome, asked_for: str | None) -> str:
    """Return the loss that was asked for, or else the one that the target calls for."""
    if asked_for:
        return asked_for
    if isinstance(outcome.target, NumericCoding):
        return "squared"
    return "logistic" if len(outcome.target.levels) == 2 else "multinomial"
