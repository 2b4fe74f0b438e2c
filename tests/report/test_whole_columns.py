"""A model of whole columns is named, counted and drawn by its columns."""

import pytest

import riata
from riata._report.page import report_html
from tests.report.reading import assert_fits_a_screen, charts, shown, words
from tests.workflow.synthetic import fit_outcome, outcomes, sales


@pytest.mark.parametrize(
    ("options", "name", "kept"),
    [
        ({}, "Group lasso", 3),
        ({"l1_ratio": 0.9}, "Group elastic net (L1 share 0.9)", 4),
        ({"relax": True, "adaptive": True}, "Relaxed adaptive group lasso", 3),
    ],
)
def test_the_summary_and_the_page_name_the_penalty_and_count_columns(options, name, kept):
    model = riata.fit(sales(), "price", whole_columns=True, rule="1se", folds=3, **options)
    assert_fits_a_screen(model.summary())
    for text in (words(model.summary()), shown(report_html(model._fitted))):
        assert f"{name}, " in text
        assert f"{kept} of 4 columns kept" in text
        assert "terms kept" not in text


def test_the_models_tried_are_named_as_group_lassos():
    model = riata.fit(
        sales().with_columns(price=sales()["price"] + 99), "price", whole_columns=True
    )
    assert shown(report_html(model._fitted)).split("Models tried")[1].count("group lasso") == 2


def test_the_path_of_many_classes_has_one_line_for_each_column():
    page = report_html(fit_outcome(outcomes(), "multinomial", whole_columns=True)._fitted)
    names = {title.text for title in charts(page)["Path of each column"].iter("title")}
    assert names == {"x", "z", "noise", "area"}
    assert "for every class at once" in shown(page)
