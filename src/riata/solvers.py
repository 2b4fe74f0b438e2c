"""The gradient-descent family, as objects that carry their options.

Every solver can be chosen by name. To set a rate or watch the epochs, give one of these instead:
`Lasso(0.1, solver=Subgradient(learning_rate=0.01, epochs=5000))`.
"""

from riata._solvers.descent.options import (
    SGD,
    DivergenceError,
    GradientDescent,
    MiniBatch,
    Subgradient,
)

__all__ = ["SGD", "DivergenceError", "GradientDescent", "MiniBatch", "Subgradient"]

# Pickles and tracebacks then name the public module, which will not move.
for _name in __all__:
    globals()[_name].__module__ = __name__
