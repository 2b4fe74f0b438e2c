import numpy as np
import pytest

import riata
from riata._tables.messages import DataError
from tests.tables.making import Read, cells_of

X, Z = np.random.default_rng(0).integers(1, 200, (2, 40))
Y = 3 * X + 10 * Z + 5
BODY = "".join(f"{x},{z},{y}\n" for x, z, y in zip(X, Z, Y, strict=True))


@pytest.mark.parametrize(
    "groups",
    [
        ",Oslo,Oslo",
        "Oslo,Oslo,Oslo",
    ],
)
def test_the_names_are_found_under_a_row_that_groups_them(groups, save):
    read = Read(save(f"{groups}\nx,z,y\n{BODY}"), "y")
    np.testing.assert_array_equal(read.X @ [3, 10] + 5, read.y)


def test_a_row_that_repeats_several_names_groups_the_columns(save):
    assert cells_of(save("in,in,out,out\na,b,c,y\n1,2,3,4\n5,6,7,8\n")).columns == list("abcy")


@pytest.mark.parametrize("header", ["temp,temp,y", "temp,y,temp"])
def test_a_header_that_repeats_one_name_wins_over_the_units_below_it(header, save):
    cells = cells_of(save(f"{header}\nC,F,kg\n{BODY}"))
    assert (sorted(cells.columns), cells.height) == (["temp", "temp_2", "y"], 40)


def test_a_name_in_another_row_points_to_header_row_at_fit_and_predict(save):
    path = save(f"\na,b,c\nx,z,y\n{BODY}")
    with pytest.raises(DataError, match="pass --header-row 3"):
        riata.fit(path, "y")
    model = riata.fit(path, "y", header_row=3, penalty="ridge", alpha=1e-10, transform="none")
    with pytest.raises(DataError, match="pass --header-row 3"):
        model.predict(path)
    np.testing.assert_allclose(model.predict(path, header_row=3), Y, rtol=1e-6)


@pytest.mark.parametrize("above", ['a "stray\n', "1;2;3;4\n" * 500, "sep=,\n\n"])
def test_nothing_above_header_row_is_looked_at(above, save):
    path = save(f"{above}x,z,y\n{BODY}")
    cells = cells_of(path, header_row=above.count("\n") + 1)
    assert cells["y"].to_list() == list(map(str, Y))


def test_numbers_may_be_names_and_lines_keep_their_numbers(save):
    text = f"title\n2019,2020,2021\n{BODY}"
    assert not Read(save(text), "2021", {"header_row": 2}).notes("layout")
    with pytest.raises(DataError, match="line 43"):
        cells_of(save(text + "1,2\n"), header_row=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"header_row": row}, "from 1, not") for row in (0, -1, 1.5, "2", True, 10**30)),
        ({"header_row": 1}, "nothing in row 1"),
        ({"header_row": 99}, "nothing in row 99"),
        ({"header_row": 2, "no_header": True}, "--header-row and --no-header"),
    ],
)
def test_a_bad_header_row_is_refused(options, message, save):
    with pytest.raises(DataError, match=message):
        cells_of(save(f"\nx,z,y\n{BODY}"), **options)


@pytest.mark.parametrize(
    ("separator", "name"), [(" ", "{}"), (",", "{}"), ("\t", "{}0"), (";", "gene{}"), (" ", "g{}")]
)
def test_row_names_under_a_header_one_name_short_are_no_feature(separator, name, save):
    rows = [f"{name.format(i)},{row}" for i, row in enumerate(BODY.splitlines(), start=1)]
    read = Read(save("\n".join(["x,z,y", *rows]).replace(",", separator)), "y")
    np.testing.assert_array_equal(read.X, np.column_stack([X, Z]))
    np.testing.assert_array_equal(read.y, Y)
    assert "one name short" in read.notes("layout")[None]


@pytest.mark.parametrize("separator", ",;\t")
def test_a_header_that_lacks_a_name_for_measurements_is_refused(separator, save):
    with pytest.raises(DataError, match="line 2: 3 cells"):
        cells_of(save(f"x,y\n{BODY}".replace(",", separator)))
