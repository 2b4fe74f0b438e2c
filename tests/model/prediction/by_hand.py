"""Models with round coefficients, whose predictions can be worked out on paper."""

import warnings

from click.testing import CliRunner

from riata._api.model import Model
from riata._cli import main
from riata._model.fitted import Hazard, Linear, Solution, TableModel, Target
from riata._tables.codings import CategoricalCoding, NumericCoding, Outcome, TableCoding

X = NumericCoding("x", fill=1.0, low=-1000.0, high=1000.0)
TOWN = CategoricalCoding("town", ("Oslo", "Rome"), (75, 25))
YEARS = NumericCoding("years", fill=1.0, low=0.1, high=2.0)
SHIFT = NumericCoding("shift", fill=0.0, low=-1000.0, high=1000.0)
WARD = CategoricalCoding("ward", ("a", "b"), (50, 50))
HAZARDS = (Hazard((10.0, 20.0), (0.1, 0.3), 30.0), Hazard((5.0,), (1.0,), 100.0))


def model_of(loss, classes=(), by_class=(), hazards=(), **beside):
    """Return a model whose linear value is 0.5 + x - 2 (town is Rome), unless it is `by_class`."""
    own = (0.0, ()) if by_class else (0.5, (1.0, -2.0))
    target = CategoricalCoding("y", classes, (1,) * len(classes)) if classes else None
    return Model(
        TableModel(
            source="paper",
            target=Target(
                "y", "none", 0.0, 9.0, loss, classes, baseline=(0.0,) * (len(by_class) or 1)
            ),
            weight=None,
            rows_used=100,
            rows_dropped=0,
            coding=TableCoding((X, TOWN)),
            solution=Solution("lasso", 0.1, 1.0, True, "auto", True, 0.0, *own, by_class=by_class),
            scales=(1.0, 1.0),
            importance={"x": 0.5, "town": 0.5},
            notes=(),
            outcome=Outcome(target or NumericCoding("y", 1.0, 0.0, 9.0), **beside),
            hazards=hazards,
        )
    )


def of_classes(*classes):
    """Return a model in which, for Oslo, class k of three or more is likeliest at x = k."""
    if len(classes) == 2:
        return model_of("logistic", classes)
    by_class = tuple(Linear(-k * k / 2, (float(k), k / 10)) for k in range(len(classes)))
    return model_of("multinomial", classes, by_class)


def of_survival(strata=None):
    event = CategoricalCoding("died", ("0", "1"), (50, 50))
    return model_of("cox", hazards=HAZARDS if strata else HAZARDS[:1], event=event, strata=strata)


def in_oslo(*x, **others):
    return {"x": list(x), "town": ["Oslo"] * len(x), **others}


def with_warnings(function, *arguments, **options):
    """Return the result, and all the warnings as one text."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = function(*arguments, **options)
    assert all(each.category is UserWarning for each in caught)
    return result, "\n".join(str(each.message) for each in caught)


def run_predict(model, *arguments):
    model.save("model.json")
    return CliRunner().invoke(main, ["predict", "model.json", *arguments], catch_exceptions=False)
