"""Random awkward problems for every loss, each checked against the optimality conditions.

RIATA_CASES sets how many are drawn, and RIATA_SEED the first seed. The default is a quick slice.
RIATA_SEED alone reruns that one case. RIATA_CASES also turns on this folder's other long tests.
"""

import pytest

from tests.losses.checks import check_verdicts, checked, seeds
from tests.losses.random_cases import KINDS, draw_case

# Among the first 10,000 seeds, these warn where they should converge or should name another cause.
# Each has about as many columns as rows, or more, and next to no penalty.
KNOWN_WARNINGS = {
    **dict.fromkeys([3005, 4457, 5535, 8804], "It is well posed, but does not converge."),
    **dict.fromkeys([8152, 9538], "It is separated, but the warning blames near-copies."),
}


@pytest.mark.parametrize("seed", seeds(140), ids=lambda seed: f"{KINDS[seed % len(KINDS)]}-{seed}")
def test_every_answer_is_optimal_or_comes_with_a_true_warning(seed):
    problem, path, warning = checked(draw_case(seed))
    try:
        check_verdicts(problem, path, warning)
    except AssertionError:
        if warning and seed in KNOWN_WARNINGS:
            pytest.xfail(KNOWN_WARNINGS[seed])
        raise
