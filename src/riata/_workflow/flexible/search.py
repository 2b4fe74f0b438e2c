"""The search of `--flexible`: straight terms, then curves, then pairs, each on the same folds."""

from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from riata._model.fitted import Contender, TableModel
from riata._runtime.arrays import Floats
from riata._tables.messages import Note
from riata._workflow.attempt import Attempt, Attempting
from riata._workflow.contest import Contest
from riata._workflow.flexible.additions import Additions
from riata._workflow.flexible.choices import Choices
from riata._workflow.flexible.evidence import Witness
from riata._workflow.flexible.proposals import Proposer
from riata._workflow.flexible.residuals import residual_table
from riata._workflow.flexible.sample import SampledRows
from riata._workflow.options import FitOptions
from riata._workflow.passes import Table

# More terms must remove this share of the error, and more than its standard error over the folds.
SMALLEST_GAIN = 0.001
NO_FOLDS = "--flexible needs held-out rows to choose by, and added no terms."
NOTHING_FOUND = "--flexible found nothing that predicts held-out rows clearly better than {}."


def best_flexible_model(
    table: Table,
    asked: Choices,
    sample: SampledRows,
    sets: Floats,
    maker: Additions,
    attempting: Attempting,
    options: FitOptions,
) -> tuple[TableModel, Choices]:
    """Return the simplest of the three that no later one clearly beats, and its choices."""
    base, directed = (
        asked.applied(table, sample, sets, 0.0),
        {*options.increasing, *options.decreasing},
    )
    proposer = Proposer(
        base.learned.coding, sample, maker, directed, len(sets), table.learned.n_outputs
    )

    def witness_of(attempt: Attempt) -> Witness:
        linear = sample.linear(attempt.table.learned.coding, *attempt.coefficients)
        residuals = residual_table(attempt.chosen.entry.target, linear, sample.answers)
        return Witness(residuals, sample.parts, sets)

    with ExitStack() as held:
        best, best_choices, choices = held.enter_context(attempting(base)), asked, asked
        if best.contest is None:
            return best.model(), asked + _remark(NO_FOLDS)
        contenders: list[Contender] = list(best.contest.contenders())
        witness, ranked = witness_of(best), best.ranked_columns()
        known_alpha = _known_alpha(best.contest)
        for stage in ("curves", "pairs"):
            with table.progress.stage(f"Looking for {stage}", None):
                new = (
                    proposer.curves(witness)
                    if stage == "curves"
                    else proposer.pairs(witness, ranked)
                )
            choices += new
            if not new.of_all_rows:
                continue
            with ExitStack() as own:
                wider = choices.applied(table, sample, sets, known_alpha)
                attempt = own.enter_context(attempting(wider))
                assert attempt.contest is not None
                contenders += attempt.contest.contenders(stage)
                if stage == "curves":
                    witness, ranked = witness_of(attempt), attempt.ranked_columns()
                    known_alpha = min(known_alpha, _known_alpha(attempt.contest))
                if _is_clearly_better(attempt.contest, best.contest):
                    held.close()
                    held.push(own.pop_all())
                    best, best_choices = attempt, choices
        model = best.model()
    if best_choices is asked:
        rival = "the terms that were asked for" if asked.chosen else "straight terms"
        choices = _remark(NOTHING_FOUND.format(rival)) + choices
    if model.validation:
        model = replace(model, validation=replace(model.validation, contenders=tuple(contenders)))
    return model, replace(best_choices, notes=choices.notes)


def _remark(message: str) -> Choices:
    return Choices(notes=(Note("flexible", None, message),))


def _known_alpha(contest: Contest) -> float:
    """The first finalist has the penalty of the later searches."""
    curve = contest.finalists[0].curve
    return curve.alpha_1se if curve else 0.0


def _is_clearly_better(new: Contest, old: Contest | None) -> bool:
    assert old is not None
    before = old.errors.deciding[old.winner]
    gains = before - new.errors.deciding[new.winner]
    error = gains.std(ddof=1) * np.sqrt(len(gains)) if len(gains) > 1 else 0.0
    return bool(gains.sum() > max(error, SMALLEST_GAIN * before.sum()))
