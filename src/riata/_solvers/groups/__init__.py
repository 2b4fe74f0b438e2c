"""The block solver: a quadratic plus the penalty of `GroupTerms`.

For squared loss the quadratic is the loss itself, and for the others it is Newton's model of it.
`method.py` is the algorithm. It sees the quadratic only through products (`quadratic.py`), keeps to
a face of the penalty (`face.py`), and is sped up by a Cholesky factor (`preconditioner.py`).
"""
