"""The block solver: a quadratic plus the penalty of `GroupTerms`.

For squared loss the quadratic is the loss itself, and for the others it is Newton's model of it.
`method.py` is the algorithm. It sees the quadratic only through products (`quadratic.py`), steps on
a face of the penalty (`face.py`, `steps.py`), and is steered by `preconditioner.py`. On large dense
problems `lengths` gives it a start that seldom needs a step.
"""
