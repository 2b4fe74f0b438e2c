"""Tables: `fit`, `load`, and the `Model` that they return."""

import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from typing import Any

from riata._executors import executor_for
from riata._model.file import load_model, save_model
from riata._model.fitted import TableModel
from riata._model.prediction.columns import PREDICTION, Request
from riata._model.prediction.frames import predicted_array, predicted_frame
from riata._model.prediction.labels import class_values
from riata._model.prediction.serving import Server
from riata._model.survival import Times
from riata._runtime.errors import OptionError, warn
from riata._runtime.forks import check_polars_works
from riata._runtime.outputs import PathLike, write_text
from riata._runtime.progress import Progress
from riata._tables.messages import DataError, Note
from riata._tables.read.pieces import ReadOptions
from riata._workflow.opening import Codes, NameList, PairList, opened, roles_of
from riata._workflow.options import FitOptions, implied_loss
from riata._workflow.passes import Table


class Model:
    """A linear model of a table, with the meaning of each column. `fit` and `load` make one."""

    def __init__(self, fitted: TableModel) -> None:
        self._fitted = fitted

    @cached_property
    def _server(self) -> Server:
        return Server(self._fitted)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the cells that predictions have seen."""
        return {name: value for name, value in vars(self).items() if name != "_server"}

    @property
    def classes(self) -> list[Any] | None:
        """The labels that a model of classes predicts, in the order of `predict_proba`."""
        return class_values(self._fitted.target.classes) or None

    def predict(
        self,
        data: Any,
        interval: float | None = None,
        *,
        at: Times = None,
        sep: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        no_header: bool = False,
        header_row: int | None = None,
    ) -> Any:
        """Return an array with one prediction for each row of `data`.

        That is a number, the likeliest of the `classes`, or a Cox model's relative hazard.
        `data` is anything that `fit` takes, a dictionary of one row's cells, or a list of those.
        Columns are found by name. Unseen levels and values far outside the training range give a
        `UserWarning`.

        With `interval`, such as 0.9, the result is a frame with the columns `prediction`, `lower`
        and `upper` or, for classes, `prediction`, each `probability:LEVEL` and a list of `labels`.
        With `at`, such as [365, 730], it has `survival:365` and so on. It is a pandas frame for a
        pandas frame, and otherwise a polars one. For a Dask frame the result is a Dask series or
        frame, and nothing is computed yet.
        """
        reading = ReadOptions(sep, decimal, encoding, sheet, no_header, header_row)
        request = Request.checked(self._fitted, interval, at)
        if interval is None and at is None:
            return predicted_array(request, PREDICTION, reading, data, self._server)
        return predicted_frame(request, reading, data, self._server)

    def predict_proba(
        self,
        data: Any,
        *,
        sep: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        no_header: bool = False,
        header_row: int | None = None,
    ) -> Any:
        """Return each row's probability of each of the `classes`, as an array of rows x classes.

        `data` is as for `predict`. For a Dask frame the result is a Dask frame.
        """
        request = Request(self._fitted)
        if not request.probability_names:
            title = self._fitted.target.family.title
            raise OptionError(f"A {title} model has no classes, so no probabilities. Use predict.")
        reading = ReadOptions(sep, decimal, encoding, sheet, no_header, header_row)
        return predicted_array(request, request.probability_names, reading, data, self._server)

    def explain(
        self,
        data: Any,
        interval: float | None = None,
        *,
        at: Times = None,
        sep: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        no_header: bool = False,
        header_row: int | None = None,
    ) -> Any:
        """Return a frame of the predictions, then `base` and `effect:COLUMN` for each kept column.

        In each row those sum to the linear predictor: the prediction, its log, or the log odds.
        A pair of columns has `effect:A:B`. `base` is that of the average training row. Of more than
        two classes, they are those of the predicted one. The arguments and the kind of frame are as
        for `predict`.
        """
        reading = ReadOptions(sep, decimal, encoding, sheet, no_header, header_row)
        request = Request.checked(self._fitted, interval, at, explain=True)
        return predicted_frame(request, reading, data, self._server)

    def evaluate(
        self,
        data: Any,
        *,
        time: str | None = None,
        interval: float | None = None,
        sep: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        no_header: bool = False,
        header_row: int | None = None,
    ) -> dict[str, Any]:
        """Score the model on new rows, and return the object that `riata evaluate --json` prints.

        `data` is anything that `predict` takes, with the target's column. The result has the
        scores, those of `cv` and of the `baseline`, the `coverage` of intervals at the level
        `interval`, the columns that `drift`, and `notes`, in place of warnings. With a `time`
        column, here or in the fit, `latest` compares with repeating the target's latest value.
        """
        from riata._model.evaluation import evaluate

        check_polars_works()
        reading = ReadOptions(sep, decimal, encoding, sheet, no_header, header_row)
        time = None if time is None else str(time)
        return evaluate(self._fitted, data, reading, time=time, interval=interval).overview()

    def summary(self) -> str:
        """Return the text that `riata fit` prints."""
        from riata._report.summary import summary_text

        return summary_text(self._fitted)

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `riata fit --json` prints: coefficients, scores and notes."""
        return self._fitted.overview()

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `load` and `riata predict`."""
        save_model(self._fitted, path)

    def report(self, path: PathLike) -> None:
        """Write one self-contained HTML page that explains the model."""
        from riata._report.page import report_html

        write_text(path, report_html(self._fitted))

    def to_sql(self, table: str, dialect: str = "sqlite", at: Any = None) -> str:
        """Return one SELECT that predicts from `table`, for "sqlite", "postgres" or "duckdb".

        It has the columns of `riata predict`. `at` names times for a Cox model's survival.
        """
        from riata._export import to_sql

        check_polars_works()
        return to_sql(self._fitted, table, dialect, at)

    def __repr__(self) -> str:
        solution, target = self._fitted.solution, self._fitted.target
        return f"<riata.Model of {target.name!r}: {solution.method}, alpha={solution.alpha:.4g}>"


def load(path: PathLike) -> Model:
    """Return the model that `Model.save` or `riata fit -o` wrote."""
    return Model(load_model(path))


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
    """Fit a model that predicts the column `target` from the others.

    `data` is a file, a glob, a folder, or a pandas, polars or Dask frame. The keyword arguments
    are the flags of `riata fit`. A target of text is fitted as classes, and one of numbers by
    squared loss, unless `loss`, `exposure` or `event` says otherwise. `test` is a second table, on
    which the model is scored. `flexible` finds curves and pairs of columns, which `curve` and
    `interact` name: a pair is "A:B" or, in a list, ("A", "B"). `solver` may also be an object from
    `riata.solvers`, and `progress` shows long work on standard error. Bad data or options raise
    `ValueError`.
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
