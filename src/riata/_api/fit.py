"""`fit`: from a raw table to its model."""

from __future__ import annotations

import sys
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from riata._api.glossary import TABLES
from riata._api.model import Model
from riata._executors import executor_for
from riata._model.fitted import TableModel
from riata._runtime.docstrings import documented
from riata._runtime.errors import OptionError, warn
from riata._runtime.forks import check_polars_works
from riata._runtime.progress import Progress
from riata._tables.messages import DataError, Note
from riata._tables.read.pieces import ReadOptions
from riata._workflow.opening import Codes, NameList, PairList, opened, roles_of
from riata._workflow.options import FitOptions, implied_loss
from riata._workflow.passes import Table


@documented(TABLES)
def fit(
    data: Any,
    target: str,
    *,
    loss: str | None = None,
    positive_class: str | int | bool | None = None,
    exposure: str | None = None,
    offset: str | None = None,
    power: float | None = None,
    event: str | None = None,
    start: str | None = None,
    strata: str | None = None,
    features: NameList = None,
    exclude: NameList = None,
    categorical: NameList = None,
    keep_case: NameList = None,
    missing: Codes = None,
    force: NameList = None,
    increasing: NameList = None,
    decreasing: NameList = None,
    whole_columns: bool = False,
    flexible: bool = False,
    curve: NameList = None,
    interact: PairList = None,
    test: Any = None,
    weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    penalty: str | None = None,
    alpha: float | None = None,
    l1_ratio: float | None = None,
    standardize: bool = True,
    transform: str = "auto",
    rule: str = "min",
    folds: int | str | None = None,
    seed: int = 0,
    relax: bool = False,
    adaptive: bool = False,
    solver: Any = "auto",
    learning_rate: float | str | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    no_header: bool = False,
    header_row: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Model:
    """Fit a model that predicts one column of a raw table from the others.

    Riata works out what each column means, and chooses the penalty and its strength by
    cross-validation. The keyword arguments are the flags of ``riata fit``. A list of columns may
    also be written "A,B". Bad data or options raise `ValueError`.

    Parameters
    ----------
    target : str
        The column to predict. Rows without it are dropped and counted.
    loss : str or None
        "squared", "logistic", "multinomial", "poisson", "gamma", "tweedie", "huber" or "cox". By
        default text is fitted as classes, and numbers by squared loss.
    positive_class : label or None
        The class to model, of two: by default the last in sorted order. With `event`, the level
        that is the event.
    exposure : str or None
        The column of each row's time or size at risk. It implies Poisson loss.
    offset : str or None
        A column that is added to the linear value as it is.
    power : float or None
        Tweedie's power, from 1 to 2. It implies that loss, whose default is 1.5.
    event : str or None
        The column that says whether the target, a time, ended in the event. It implies Cox's loss.
    start : str or None
        With `event`, the column of the time at which each row begins.
    strata : str or None
        With `event`, a column whose levels each have their own baseline hazard.
    features : list of str or None
        Use only these columns.
    exclude : list of str or None
        Leave these columns out.
    categorical : list of str or None
        Treat these columns of numbers, such as postcodes, as categories.
    keep_case : list of str or None
        Keep levels such as "AA" and "aa" apart in these columns.
    missing : number, str, list, dict or None
        Values that mean "no value": -999 for every column, or {"age": -999} for one.
    force : list of str or None
        Keep these columns in, with no penalty.
    increasing : list of str or None
        These columns may only raise the prediction.
    decreasing : list of str or None
        These columns may only lower it.
    whole_columns : bool
        Keep or drop all the terms of a column together: the group lasso.
    flexible : bool
        Find curves, and pairs of columns that interact.
    curve : list of str or None
        Let the effects of these numbers bend.
    interact : list of pairs or None
        Let two columns change one another's effects. A pair is "A:B" or ("A", "B").
    test : table or None
        Also score the model on these rows, which have no part in its choice.
    weight : str or None
        The column of row weights.
    group : str or None
        Rows that share a value of this column stay in one fold.
    time : str or None
        Test each period of this column on a fit to the periods before it.
    penalty : "lasso", "ridge", "elastic-net" or None
        By default, the best of the three.
    alpha : float or None
        The penalty's strength. By default, the best.
    l1_ratio : float or None
        The elastic net's share of L1. It implies that penalty.
    standardize : bool
        Penalise terms in standard deviations, and not in their own units.
    transform : "auto", "none" or "log"
        For squared loss, the scale of the target. "auto" tries both if the target is above zero.
    rule : "min" or "1se"
        Choose the alpha of least error, or the largest within one standard error of it.
    folds : int, "loo" or None
        By default 10, or fewer on a very small table. "loo" is leave-one-out.
    seed : int
        Shuffles the folds.
    relax : bool
        For squared loss, blend the lasso with least squares on its terms.
    adaptive : bool
        For squared loss, penalise a term less if it is large in a first fit.
    solver : str or an object from riata.solvers
        The method of the final fit. Every one has the same optimum.
    learning_rate : float, "auto" or None
        For a descent solver. A number selects the plain textbook update.
    epochs : int or None
        The passes of a descent solver. By default it goes on to the optimum.
    batch_size : int or None
        The rows in each step of the "minibatch" solver.
    workers : int or None
        Run on a Dask cluster of this many local processes.
    scheduler : str or None
        Run on the Dask cluster at this address.
    progress : bool
        Show long work on standard error.

    Returns
    -------
    Model

    Examples
    --------
    >>> import numpy as np
    >>> import riata
    >>> random = np.random.default_rng(0)
    >>> area, town = random.uniform(40, 200, 300), random.choice(["Ash", "Elm"], 300)
    >>> price = 2 * area + 50 * (town == "Elm") + random.normal(0, 10, 300)
    >>> table = {"area": area, "town": town, "price": price}
    >>> model = riata.fit(table, target="price")
    >>> round(model.to_dict()["cv"]["r2"], 2)
    0.99
    >>> model.predict({"area": 100, "town": "Elm"}).round().tolist()
    [249.0]
    """
    options = FitOptions(
        penalty=penalty,
        alpha=alpha,
        l1_ratio=l1_ratio,
        standardize=standardize,
        transform=transform,
        rule=rule,
        folds=folds,
        seed=seed,
        relax=relax,
        adaptive=adaptive,
        whole_columns=whole_columns,
        flexible=flexible,
        solver=solver,
        learning_rate=learning_rate,
        epochs=epochs,
        batch_size=batch_size,
        power=power,
    )
    outcome = {"exposure": exposure, "event": event, "start": start, "strata": strata}
    loss = implied_loss(loss, power=power, positive_class=positive_class, **outcome)
    if workers is not None and (scheduler is not None or workers < 1):
        raise OptionError("Give either --workers, with a number from 1 up, or --scheduler.")
    check_polars_works()
    reading = ReadOptions(sep, decimal, encoding, sheet, no_header, header_row)
    source = opened(data, reading)
    roles = roles_of(
        source,
        target,
        features=features,
        exclude=exclude,
        categorical=categorical,
        weight=weight,
        group=group,
        time=time,
        missing=missing,
        keep_case=keep_case,
        loss=loss,
        positive_class=positive_class,
        offset=offset,
        force=force,
        increasing=increasing,
        decreasing=decreasing,
        curve=curve,
        interact=interact,
        **outcome,
    ).resolved(source)
    options = replace(
        options,
        force=roles.force,
        increasing=roles.increasing,
        decreasing=roles.decreasing,
        curve=roles.curve,
        interact=roles.interact,
    )
    options.check_for(loss, offset is not None)
    if test is not None:
        from riata._model.evaluation import check_test_table

        test = check_test_table(test, reading, [roles.target, *roles.outcome_parts.values()])
    with executor_for(data, workers, scheduler) as executor, ExitStack() as stack:
        shown = Progress(sys.stderr if progress else None)
        if progress and sys.stderr.isatty():  # A log hears of it only in the long stages.
            stack.enter_context(shown.announcing_compilation())
        table = Table.learn(source, roles, executor, shown)
        # The solvers are slow to import. Neither prediction nor an error should wait for them.
        from riata._workflow.fit import fit_table

        fitted = fit_table(table, options)
        return Model(fitted if test is None else _tested(fitted, test, reading, shown))


def _tested(model: TableModel, test: Any, reading: ReadOptions, progress: Progress) -> TableModel:
    """Return the model with its scores on a test table. A fault in that must not cost the fit."""
    from riata._model.evaluation import evaluate

    try:
        return replace(model, test=evaluate(model, test, reading, progress=progress))
    except DataError as error:
        note = Note("test", None, f"The test table was not scored. {error}")
        warn(note.message)
        return replace(model, notes=(note, *model.notes))
