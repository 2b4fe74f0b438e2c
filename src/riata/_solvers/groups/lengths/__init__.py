"""A close start for large dense problems, from Newton's method on the groups' lengths.

At the optimum each group points along its own gradient g:

    beta_j = t S_j / (alpha n_j^2),   where S = S(g, alpha l1) and t >= 0.

So the unknowns can be a *state* that gives the gradient, and one length t for each group. The state
must be the one that this beta gives, and each group's pressure must be 1 + t (its L2 term) unless t
is 0. A step solves a linear system in the state, and then a lasso-like problem in the lengths,
which lets groups in and out.

Directions follow the gradient exactly, however old that system is. So it serves a dozen alphas, in
about five steps each, where a factor of the coefficients is soon worn by groups that grow.

The state is the linear values of the rows (`rows.py`), or the gradient itself (`gram.py`). Nothing
here is sure to converge. The block solver checks the result, and finishes it if need be.
"""
