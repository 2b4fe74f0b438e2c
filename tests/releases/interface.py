"""The public interface as plain data: every signature, member and flag."""

import inspect

import click
from sklearn.base import BaseEstimator

import riata
from riata._cli import main

PUBLIC_SPECIAL_METHODS = ("__init__", "__add__", "__radd__")


def parameters_of(function):
    """Return [name, kind, default] for each public parameter. A required one has no default."""
    return [
        [name, each.kind.name, *([] if each.default is each.empty else [repr(each.default)])]
        for name, each in inspect.signature(function).parameters.items()
        if not name.startswith("_") and name != "self"
    ]


def _members(kind):
    """Return the names that Riata itself gives a class, not those it inherits from elsewhere."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("riata")]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    return sorted(n for n in names if not n.startswith("_") or n in PUBLIC_SPECIAL_METHODS)


def public_things():
    """Return each public function, class and module, by its name below `riata`."""
    modules = {"": riata, "solvers.": riata.solvers, "losses.": riata.losses}
    return {
        prefix + name: getattr(module, name)
        for prefix, module in modules.items()
        for name in module.__all__
    }


def python_interface():
    """Return the parameters of each public function and method, and None for other members."""
    found = {}
    for name, thing in public_things().items():
        found[name] = parameters_of(thing) if inspect.isfunction(thing) else None
        for member in _members(thing) if inspect.isclass(thing) else ():
            value = getattr(thing, member, None)
            is_method = inspect.isfunction(value) or inspect.ismethod(value)
            found[f"{name}.{member}"] = parameters_of(value) if is_method else None
    return found


def promised_interface():
    """Return the same less the defaults that estimators hold for arguments they do not take."""
    things = public_things()

    def is_promised(name):
        owner, _, member = name.rpartition(".")
        kind = things.get(owner)
        if not (inspect.isclass(kind) and issubclass(kind, BaseEstimator)):
            return True
        is_argument = member in inspect.signature(kind).parameters
        return is_argument or member.endswith("_") or callable(getattr(kind, member, None))

    return {name: value for name, value in python_interface().items() if is_promised(name)}


def command_interface():
    """Return what each command's flags and arguments take, by their spelling."""
    context, found = click.Context(main), {}
    for name in main.list_commands(context):
        found[name] = {}
        for parameter in main.get_command(context, name).params:
            facts = parameter.to_info_dict()
            for spelling in (*parameter.opts, *parameter.secondary_opts):
                found[name][spelling] = {
                    "required": facts["required"],
                    "is_flag": facts.get("is_flag", False),
                    "repeats": facts["multiple"] or facts["nargs"] < 0,
                    "default": facts["default"],
                    "choices": list(facts["type"].get("choices", ())),
                }
    return found
