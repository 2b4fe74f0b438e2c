"""The losses that have a setting: `fit_path(X, y, loss=Tweedie(1.5))`.

The others are chosen by name: "squared", "logistic", "poisson" and "gamma". So are "multinomial",
"huber" and "cox" at their defaults.
"""

from riata._objective.losses import Cox, Huber, Multinomial, Tweedie

__all__ = ["Cox", "Huber", "Multinomial", "Tweedie"]

# Pickles and tracebacks then name the public module, which will not move.
for _name in __all__:
    globals()[_name].__module__ = __name__
