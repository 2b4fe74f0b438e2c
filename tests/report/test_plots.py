import io
import warnings

import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure

from riata._report.plots import CHINESE_FONTS, plot_curve, plot_path
from tests.report.fonts import assert_chinese_font

ALPHAS = np.array([1.0, 0.1, 0.01])


def axes():
    return Figure().subplots()


def draw(ax):
    with warnings.catch_warnings(action="error", category=UserWarning):
        ax.figure.savefig(io.BytesIO(), format="png")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_path_draws_each_coefficient_that_leaves_zero_and_names_the_largest():
    coefs = np.outer([0, 1, 2], np.arange(14))
    ax = plot_path(ALPHAS, coefs, ax=axes())
    assert sorted(line.get_ydata()[0] for line in ax.lines) == list(coefs[-1, 1:])
    assert legend(ax) == [f"x{j}" for j in range(13, 3, -1)]
    assert ax.get_xscale() == "log"


def test_names_are_neither_formulas_nor_hidden():
    ax = plot_path(ALPHAS, np.outer([0, 1, 2], [3, 2, 1]), [r"$\nosuch$", "_private", 7], axes())
    draw(ax)
    assert legend(ax)[1:] == ["_private", "7"]


def test_chinese_names_have_glyphs():
    assert_chinese_font(set(CHINESE_FONTS) & set(font_manager.get_font_names()), "Matplotlib")
    ax = plot_path(ALPHAS, [[0], [1], [2]], ["建筑面积"], axes())
    draw(ax)
    assert legend(ax) == ["建筑面积"]


@pytest.mark.parametrize("alphas", [[1.0, 0.1, 0.0], [0.0], [0.5]])
@pytest.mark.parametrize("coefficient", [0.0, 1.0])
def test_odd_grids_and_empty_paths_can_be_drawn(alphas, coefficient):
    ax = plot_path(alphas, np.full((len(alphas), 2), coefficient), ax=axes())
    draw(ax)
    assert len(ax.lines) == 2 * coefficient


def test_the_curve_marks_both_choices_of_alpha():
    ax = plot_curve(ALPHAS, [3.0, 1.2, 1.0], [0.3, 0.3, 0.3], 0.01, 0.1, axes())
    draw(ax)
    curve, least, simplest = ax.lines
    assert curve.get_xydata().tolist() == [[0.01, 1.0], [0.1, 1.2], [1.0, 3.0]]
    assert (least.get_xdata()[0], simplest.get_xdata()[0]) == (0.01, 0.1)
