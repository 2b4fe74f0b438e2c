"""The gradient-descent family.

Each method is a generator that yields the point it has reached after each epoch: `gradient`,
`subgradient` and `stochastic`. `run` watches those points and decides when to stop. A method
sees the loss only through its `Problem`, which is squared error or a `LogisticProblem`.

The methods work in the caller's units on one vector w, whose last entry is the intercept. Stepping
on standardised columns is the same as giving column j the rate `rate / scale_j^2`, so every update
takes one rate for each entry of w, and X is never rescaled.
"""
