"""The `Model` of a table, and `load`."""

from __future__ import annotations

import html
from functools import cached_property
from typing import Any

from riata._api.glossary import TABLES
from riata._model.file import load_model, save_model
from riata._model.fitted import TableModel
from riata._model.prediction.columns import PREDICTION, Request
from riata._model.prediction.frames import predicted_array, predicted_frame
from riata._model.prediction.labels import class_values
from riata._model.prediction.serving import Server
from riata._model.survival import Times
from riata._runtime.docstrings import documented
from riata._runtime.errors import OptionError
from riata._runtime.forks import check_polars_works
from riata._runtime.outputs import PathLike, write_text
from riata._tables.read.pieces import ReadOptions


@documented(TABLES)
class Model:
    """A linear model of a table, with the meaning of each column. `fit` and `load` make one.

    In a notebook it shows its summary.

    Parameters
    ----------
    fitted : private
        What `fit` or `load` has made.

    Examples
    --------
    >>> import riata
    >>> table = {"area": [40, 55, 70, 90, 120, 150], "price": [95, 102, 159, 172, 228, 311]}
    >>> model = riata.fit(table, target="price", alpha=0.1)
    >>> model.predict({"area": 100}).round().tolist()
    [202.0]
    >>> model.explain({"area": 100}).columns
    ['prediction', 'base', 'effect:area']
    """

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

        For a Dask frame the result is a Dask frame.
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
        two classes, they are those of the predicted one. The kind of frame is as for `predict`.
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

        The rows must have the target's column. The result has the scores, those of `cv` and of the
        `baseline`, the `coverage` of intervals, the columns that `drift`, and `notes`, in place of
        warnings.

        Parameters
        ----------
        time : str or None
            A column of times, by default the fit's. The result's `latest` then compares the model
            with repeating the target's latest value.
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
        """Return one SELECT that gives the columns of ``riata predict`` inside a database.

        Parameters
        ----------
        table : str
            The name of the table or view to predict from.
        dialect : "sqlite", "postgres" or "duckdb"
            The database.
        """
        from riata._export import to_sql

        check_polars_works()
        return to_sql(self._fitted, table, dialect, at)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.summary())}</pre>"

    def __repr__(self) -> str:
        solution, target = self._fitted.solution, self._fitted.target
        return f"<riata.Model of {target.name!r}: {solution.method}, alpha={solution.alpha:.4g}>"


@documented(TABLES)
def load(path: PathLike) -> Model:
    """Return the model that `Model.save` or ``riata fit -o`` wrote, in this version or an older.

    The file is JSON, and holds no code.

    Returns
    -------
    Model

    Examples
    --------
    >>> import riata
    >>> table = {"area": [40, 55, 70, 90, 120, 150], "price": [95, 102, 159, 172, 228, 311]}
    >>> model = riata.fit(table, target="price", alpha=0.1)
    >>> model.save("model.json")
    >>> riata.load("model.json")
    <riata.Model of 'price': lasso, alpha=0.1>
    """
    return Model(load_model(path))
