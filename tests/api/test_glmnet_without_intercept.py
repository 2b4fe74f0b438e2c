"""The conversion in docs/reference/objective.md, against the output of glmnet 5.0 itself."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import riata

ROW = np.arange(40.0)
X = np.sin(np.outer(ROW, [1, 2, 3, 5])) * [1, 3, 0.5, 2] + [2, -1, 1, 0]
y = X @ [1, -0.5, 0, 0.3] + np.cos(7 * ROW) + 1
# coef(glmnet(X, y, alpha = mix, lambda = 0.3, intercept = FALSE, thresh = 1e-26, maxit = 1e8))
GLMNET = {
    1.0: [1.308941393302, -0.398622987386, 0.332678881267, 0.016737668492],
    0.4: [1.270994248644, -0.451161111523, 0.412907373841, 0.139785909702],
    0.0: [1.248556370337, -0.483702151337, 0.462884678490, 0.215758151581],
}


@pytest.mark.parametrize("mix", GLMNET)
def test_the_documented_conversion_gives_glmnets_coefficients(mix):
    page = (Path(__file__).parents[2] / "docs/reference/objective.md").read_text(encoding="utf-8")
    example = re.search(r"With no intercept.*?```python\n(.*?)```", page, re.DOTALL)[1]
    names = {"np": np, "riata": riata, "X": X, "y": y, "lambda_": 0.3, "mix": mix}
    exec(example, names)
    assert_allclose(names["coefs"], GLMNET[mix], rtol=0, atol=1e-10)
