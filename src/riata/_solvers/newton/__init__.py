"""Newton's method, for every loss but squared error.

It works on *entries*: for each output of the loss, a coefficient for each column and then an
intercept. A column is in standard units, z_j = (x_j - centre_j) / scale_j, and y is not rescaled.
As for squared loss, "gradient" means the downhill direction of the loss alone.

`method.py` is the algorithm. It asks for the loss at a point, and for something to steer by: an
explicit Hessian (`hessian.py`) or products with one (`conjugate.py`). Those requests are answered
one at a time from some columns of X (`columns.py`), or many to a pass over the rows (`passes.py`).
"""
