"""The model file: versioned JSON that a person can read, with no code and no training rows."""

import json
import math
import types
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from riata._model.assessment import HeldOut, Scores
from riata._model.fitted import Hazard, Limits, TableModel
from riata._response.families import GAMMA_POWER, POISSON_POWER, Kind
from riata._response.links import LINKS
from riata._runtime.outputs import PathLike, write_text
from riata._tables.codings import CategoricalCoding, Coding, TableCoding
from riata._tables.flexible_terms import ALONE
from riata._tables.messages import DataError, quoted

FORMAT = "riata-model"
VERSION = 2

# Fine enough to show the shape of a scatter plot, too coarse to give back a row's values.
PLOT_CELLS = 64
LONGEST_LINE = 100


def save_model(model: TableModel, path: PathLike) -> None:
    """Write the model file atomically."""
    held_out = model.held_out and _on_grid(model.held_out)
    plain: dict[str, Any] = {"format": FORMAT, "version": _version_of(model)}
    plain |= _plain(replace(model, held_out=held_out))
    for linear in _linear_parts(plain):
        linear["coefficients"] = dict(zip(model.coding.terms, linear["coefficients"], strict=True))
    write_text(path, _laid_out(plain) + "\n")


def _version_of(model: TableModel) -> int:
    """Return the oldest format that states the model, so that old releases read all they can."""
    needs_format_2 = (
        model.target.loss != "squared"
        or model.limits
        or model.coding.needs_format_2
        or (model.outcome and model.outcome.offset)
        or (model.calibration and model.calibration.needs_format_2)
    )
    return 2 if needs_format_2 else 1


def _linear_parts(plain: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the objects that have a coefficient for each term, which a file gives by name."""
    return plain["solution"].get("by_class") or [plain["solution"]]


def load_model(path: PathLike) -> TableModel:
    """Read a model file, or raise a DataError that says what is wrong with it."""
    plain = _read_json(path)
    if not isinstance(plain, dict) or plain.get("format") != FORMAT:
        raise DataError(f"{path} is not a Riata model file. `riata fit -o` writes one.")
    version = plain.get("version")
    if isinstance(version, int) and version > VERSION:
        raise DataError(
            f"{path} has format version {version}, and this Riata reads up to version "
            f"{VERSION}. Upgrade Riata to load it."
        )
    try:
        if type(version) is not int or version < 1:
            raise ValueError("it has no valid format version")
        return _restored(plain)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise DataError(f"{path} is a damaged model file: {cause}. Fit the model again.") from error


def _read_json(path: PathLike) -> Any:
    content = Path(path).expanduser().read_bytes()
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        if content.strip() and not content.lstrip().startswith(b"{"):
            return None
        raise DataError(
            f"{path} is truncated or damaged: it is not complete JSON ({error}). "
            "Copy it again, or fit the model again."
        ) from error


def _restored(plain: dict[str, Any]) -> TableModel:
    coding = _built(TableCoding, plain["coding"], "coding")
    _check_pairs(coding)
    terms = coding.terms
    for linear in _linear_parts(plain):
        coefficients = linear["coefficients"]
        if len(coefficients) != len(terms):
            raise ValueError(f"it has {len(coefficients)} coefficients for {len(terms)} terms")
        linear["coefficients"] = [coefficients[term] for term in terms]
    if plain.get("outcome") is not None:  # Without one of these, a prediction would be another.
        for part, key in (("target", "loss"), ("outcome", "exposure"), ("outcome", "offset")):
            if key not in plain[part]:
                raise KeyError(key)
    model: TableModel = _built(TableModel, plain, "model")
    if model.target.transform not in LINKS:
        raise ValueError(f"its transform {model.target.transform!r} is unknown")
    _check_loss(model)
    if len(model.scales) != len(terms):
        raise ValueError(f"it has {len(model.scales)} scales for {len(terms)} terms")
    if model.coding.is_flexible:
        _check_flexible_terms(model)
    takes_limits = plain["version"] > 1 and model.target.link.needs_limits
    if takes_limits != (model.limits is not None):
        raise ValueError("it lacks 'limits'" if takes_limits else "it should have no 'limits'")
    if model.limits and not _are_sound(model.limits, model.coefficients):
        raise ValueError('"limits" does not match its terms')
    return model


def _check_pairs(coding: TableCoding) -> None:
    for pair in coding.pairs:
        sizes = [len(side.terms) for side in pair.sides]
        in_range = all(
            len(places) == 2 and max(places) > ALONE and all(map(_is_a_place, places, sizes))
            for places in pair.products
        )
        owned = all(set(s.terms) <= set(coding.by_name[s.column].terms) for s in pair.sides)
        if not (pair.products and in_range and owned):
            raise ValueError(f"its pair {quoted(pair.name)} does not match its columns")


def _is_a_place(place: int, size: int) -> bool:
    return ALONE <= place < size


def _check_flexible_terms(model: TableModel) -> None:
    coding = model.coding
    if any(ramp.start == ramp.end for column in coding.used for ramp in column.ramps):
        raise ValueError("one of its ramps has no length")
    if len(model.means) != len(coding.terms):
        raise ValueError(f"it has {len(model.means)} means for {len(coding.terms)} terms")
    if model.spreads is None or set(model.spreads.pairs) != {pair.name for pair in coding.pairs}:
        raise ValueError('"spreads" does not match its pairs')


def _check_loss(model: TableModel) -> None:
    """Check that the parts which a loss needs are there, and agree."""
    target, outcome = model.target, model.outcome
    try:
        family = target.family
    except KeyError:
        raise ValueError(f"its loss {target.loss!r} is unknown") from None
    if family.power is not None and not POISSON_POWER <= family.power <= GAMMA_POWER:
        raise ValueError(f"its power {family.power:g} is not from 1 to 2")
    if target.loss != "squared" and outcome is None:
        raise KeyError("outcome")
    labels = outcome.target if outcome else None
    levels = labels.levels if isinstance(labels, CategoricalCoding) else ()
    n_classes = {"logistic": 2, "multinomial": max(len(model.outputs), 2)}.get(target.loss, 0)
    n_outputs = n_classes if target.loss == "multinomial" else 1
    if levels != target.classes or len(levels) != n_classes or len(model.outputs) != n_outputs:
        raise ValueError("its classes do not match its loss and coefficients")
    if outcome and len(target.baseline) != n_outputs:
        raise ValueError('"baseline" does not match its coefficients')
    if model.calibration and model.calibration.kind is not family.kind:
        raise ValueError('"calibration" does not match its loss')
    if outcome and family.kind is Kind.SURVIVAL:
        n_strata = len(outcome.strata.levels) if outcome.strata else 1
        are_whole = all(map(_is_a_step_function, model.hazards))
        if outcome.event is None or len(model.hazards) != n_strata or not are_whole:
            raise ValueError('"hazards" does not match its strata')
    if validation := model.validation:
        everyone = [validation.scores, validation.baseline]
        everyone += [contender.scores for contender in validation.contenders]
        for metric in family.metrics:
            if metric.row_loss and not all(metric.key in scores for scores in everyone):
                raise KeyError(metric.key)


def _is_a_step_function(hazard: Hazard) -> bool:
    rises = (np.diff(hazard.times) > 0).all() and (np.diff([0.0, *hazard.cumulative]) >= 0).all()
    return len(hazard.times) == len(hazard.cumulative) and bool(rises)


def _are_sound(limits: Limits, coefficients: dict[str, float]) -> bool:
    ranges = [*limits.usual.values(), *limits.utmost.values(), *limits.trends.values()]
    return (
        limits.usual.keys() == limits.utmost.keys()
        and all(coefficients.get(term) for term in (*limits.usual, *limits.trends))
        and all(len(ends) == 2 and ends[0] <= ends[1] for ends in (*ranges, limits.target))
        and len(limits.trend_span) in (0, 2)
        and limits.target[0] > 0
        and limits.leeway >= 1
    )


def _built(kind: Any, value: Any, name: str) -> Any:
    """Return JSON data as the annotated type `kind`, checking every part against it."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is types.UnionType:
        options = [option for option in inner if option is not types.NoneType]
        if value is None and len(options) < len(inner):
            return None
        if len(options) > 1:  # Codings, which say what they are.
            options = [{option.kind: option for option in options}[value["kind"]]]
        return _built(options[0], value, name)
    if origin is tuple and isinstance(value, list):
        return tuple(_built(inner[0], item, name) for item in value)
    if origin is dict and isinstance(value, dict):
        return {
            key: _built(inner[1], item, key if kind is Scores else name)
            for key, item in value.items()
        }
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        hints = get_type_hints(kind)
        present = [field.name for field in fields(kind) if field.name in value]
        return kind(**{key: _built(hints[key], value[key], key) for key in present})
    if kind is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if kind in (str, int, bool) and type(value) is kind:
        return value
    raise ValueError(f'"{name}" holds a value of the wrong kind')


def _plain(value: Any) -> Any:
    if isinstance(value, TableCoding):
        return value.to_json()
    if is_dataclass(value):
        plain = {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
        return (
            {"name": value.name, "kind": value.kind} | plain if isinstance(value, Coding) else plain
        )
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def _laid_out(value: Any, margin: str = "") -> str:
    """Return indented JSON in which short objects and lists of plain values take one line."""
    line = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if len(margin) + len(line) <= LONGEST_LINE:
        return line
    deeper = margin + "  "
    if isinstance(value, dict):
        items = [f"{_laid_out(key)}: {_laid_out(item, deeper)}" for key, item in value.items()]
    elif isinstance(value, list | tuple) and isinstance(value[0], dict):
        items = [_laid_out(item, deeper) for item in value]
    else:
        return line
    return f"{line[0]}\n{deeper}" + f",\n{deeper}".join(items) + f"\n{margin}{line[-1]}"


def _on_grid(held_out: HeldOut) -> HeldOut:
    """Return the points as counts of rows in the cells of a coarse grid."""
    points = np.array([held_out.predicted, held_out.actual])
    # A power of two keeps the centres short in print.
    step = 2.0 ** math.ceil(math.log2((np.ptp(points) or 1.0) / PLOT_CELLS))
    cells, which = np.unique(np.floor(points / step), axis=1, return_inverse=True)
    predicted, actual = ((cells + 0.5) * step).tolist()
    counts = np.bincount(which.ravel(), held_out.counts).astype(int).tolist()
    return HeldOut(tuple(predicted), tuple(actual), tuple(counts))
