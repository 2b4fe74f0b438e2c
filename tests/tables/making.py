"""Ways to make small tables, and to take them through both passes."""

import csv
import datetime
import io
import zipfile
from xml.sax.saxutils import escape

import numpy as np
import polars as pl

from riata._executors.local import LocalExecutor
from riata._runtime.progress import Progress
from riata._tables.encode.new_rows import open_for_prediction
from riata._tables.encode.training_rows import training_batches
from riata._tables.learn.roles import Roles
from riata._tables.read.pieces import ReadOptions
from riata._tables.read.source import open_source
from riata._workflow.passes import Table


def houses(rows=90, seed=0):
    random = np.random.default_rng(seed)
    area = random.uniform(500, 3000, rows).round(2)
    first = datetime.date(2020, 1, 1)
    return pl.DataFrame(
        {
            "sold": [first + datetime.timedelta(int(d)) for d in random.integers(0, 900, rows)],
            "town": random.choice(["Zürich", "São Paulo", "Bath, Avon", "None"], rows),
            "area": area,
            "rooms": [None if i % 17 == 0 else int(random.integers(1, 7)) for i in range(rows)],
            "rate": random.uniform(-3, 3, rows).round(3),
            "price": (100 * area + random.normal(5e4, 2e4, rows)).round(),
        }
    )


def as_csv(frame, separator=",", **cell_writers):
    """Write with the csv module, passing the cells of the named columns through functions."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(frame.columns)
    for row in frame.iter_rows(named=True):
        writer.writerow(
            "" if cell is None else cell_writers.get(name, str)(cell) for name, cell in row.items()
        )
    return text.getvalue()


def write_workbook(path, **sheets):
    """Write the smallest valid .xlsx that holds these rows of text, numbers and dates."""
    schemas = "http://schemas.openxmlformats.org"
    main = f'xmlns="{schemas}/spreadsheetml/2006/main"'
    related = f"{schemas}/officeDocument/2006/relationships"

    def cell(value, place):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        if isinstance(value, datetime.date):
            return f'<c r="{place}" s="1"><v>{(value - datetime.date(1899, 12, 30)).days}</v></c>'
        return "" if value is None else f'<c r="{place}"><v>{value!r}</v></c>'

    def relations(*links):
        listed = "".join(
            f'<Relationship Id="r{i}" Type="{related}/{kind}" Target="{target}"/>'
            for i, (kind, target) in enumerate(links)
        )
        return (
            f'<Relationships xmlns="{schemas}/package/2006/relationships">{listed}</Relationships>'
        )

    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", relations(("officeDocument", "xl/workbook.xml")))
        tabs = "".join(
            f'<sheet name="{name}" sheetId="{i + 1}" r:id="r{i}"/>' for i, name in enumerate(sheets)
        )
        book.writestr(
            "xl/workbook.xml",
            f'<workbook {main} xmlns:r="{related}"><sheets>{tabs}</sheets></workbook>',
        )
        links = [("worksheet", f"worksheets/sheet{i}.xml") for i in range(len(sheets))]
        book.writestr("xl/_rels/workbook.xml.rels", relations(*links))
        formats = '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>'
        book.writestr("xl/styles.xml", f"<styleSheet {main}>{formats}</styleSheet>")
        for i, rows in enumerate(sheets.values()):
            lines = "".join(
                f'<row r="{r}">'
                + "".join(cell(value, f"{chr(65 + c)}{r}") for c, value in enumerate(row))
                + "</row>"
                for r, row in enumerate(rows, start=1)
            )
            book.writestr(
                f"xl/worksheets/sheet{i}.xml",
                f"<worksheet {main}><sheetData>{lines}</sheetData></worksheet>",
            )
    return path


def cells_of(data, **options):
    """Return the columns that a fit would be given, as they come from the file."""
    source = open_source(data, ReadOptions(**options))
    return pl.concat(source.batches(source.columns), how="vertical_relaxed")


def batches_of(learned, source):
    return [
        batch
        for piece, first_row in zip(source.pieces, learned.first_rows, strict=True)
        for batch in training_batches(piece, first_row, learned.coding, learned.outcome)
    ]


class Read:
    """A table after both passes."""

    def __init__(self, data, target="price", options=None, **roles):
        self.source = open_source(data, ReadOptions(**options or {}))
        self.learned = Table.learn(
            self.source, Roles(target, **roles), LocalExecutor(), Progress()
        ).learned
        self.coding = self.learned.coding
        self.batches = batches_of(self.learned, self.source)
        designs = [batch.design() for batch in self.batches]
        self.X = np.vstack([X.toarray() if self.coding.sparse else X for X in designs])
        self.y = self.joined("y")

    def joined(self, name):
        return np.concatenate([getattr(batch, name) for batch in self.batches])

    def term(self, name):
        return self.X[:, self.coding.terms.index(name)]

    def column(self, name):
        return next(column for column in self.coding.columns if column.name == name)

    def notes(self, kind):
        return {note.column: note.message for note in self.learned.notes if note.kind == kind}

    def predict(self, data, **options):
        """Return the design of new rows, and the warnings by kind and column."""
        rows, notes = open_for_prediction(data, self.coding, ReadOptions(**options)), []
        parts = [b.X.toarray() if self.coding.sparse else b.X for b in rows.batches(notes)]
        return np.vstack(parts), {(note.kind, note.column): note.message for note in notes}


def with_column(cells, name="x", **roles):
    """Read a table that has these cells beside an unrelated feature and target."""
    noise = np.random.default_rng(1).normal(size=(2, len(cells)))
    return Read(pl.DataFrame({name: cells, "z": noise[0], "price": noise[1]}), **roles)


def assert_same(read, expected):
    assert read.coding.terms == expected.coding.terms
    np.testing.assert_allclose(read.X, expected.X, rtol=1e-12, atol=1e-12)
    np.testing.assert_array_equal(read.y, expected.y)
