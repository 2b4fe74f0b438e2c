"""The private names that released pickles hold, and where each class lives now.

A module listed here no longer exists. It is made when a pickle asks for it. So to rename a class
that is pickled, move its module too.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# For each old module: the one that has its classes, and the new place of any that differ.
MOVED = {
    "riata._design.moments": ("_design.centred_moments", {"Moments": "_design.CentredMoments"}),
    "riata._estimators.cross_validated": (
        "_selection.curve",
        {"ErrorCurve": "_old_names.OldCurve"},
    ),
    "riata._model.results": (
        "_model.fitted",
        {"ErrorCurve": "_selection.curve.Curve", "Scores": "_old_names.OldScores"},
    ),
}


class OldScores(dict[str, float]):
    """Scores were the fields of a class."""

    def __setstate__(self, fields: dict[str, float]) -> None:
        self.update(fields)


class OldCurve:
    """An estimator's curve was a tuple of arrays."""

    def __new__(cls, *arrays: Any) -> Any:
        return import_module("riata._selection.curve").Curve.of(*arrays)


class OldModules:
    """A finder and loader of the modules in `MOVED`. Python asks it only after its own fail."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        home, renamed = MOVED[module.__name__]
        classes = vars(import_module(f"riata.{home}")).items()
        vars(module).update({name: value for name, value in classes if isinstance(value, type)})
        for old_name, place in renamed.items():
            home, _, name = place.rpartition(".")
            setattr(module, old_name, getattr(import_module(f"riata.{home}"), name))


sys.meta_path.append(OldModules())
