import csv
from io import BytesIO, StringIO

import pytest

from recognition.sheets import PathIndex, Row, SheetError, read_sheet, write_sheet

PLAIN = 'photo,listing,claimed model\na/1.jpg,"Lot 7, left",Citroën C4\na/2.jpg,007,\n'
SEMICOLONS = "photo;listing;claimed model\r\na/1.jpg;Lot 7, left;Citroën C4\r\na/2.jpg;007\r\n"


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("\n", "\r").encode(),
        f"sep=;\r\n{SEMICOLONS};;\r\n".encode("cp1252"),
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        f"Photos, March;;\n\n{SEMICOLONS}".encode(),
        SEMICOLONS.replace(";", " ;\xa0").replace("photo", "File Name").encode(),
        'Model,Price,LISTING_ID,Image\nCitroën C4,9,"Lot 7, left",a/1.jpg\n,,007,a/2.jpg'.encode(),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(data):
    assert [(row.photo, row.listing, row.claim) for row in read_sheet(BytesIO(data))] == [
        ("a/1.jpg", "Lot 7, left", "Citroën C4"),
        ("a/2.jpg", "007", ""),
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "No row names the columns"),
        (b"1.jpg,A17\n", "No row names the columns"),
        (b"photo,model,claim\n", "could each be the claim"),
        (b"photo,listing\n1.jpg,Lot 7, left\n", "Line 2 has more cells"),
        (b'photo,listing\n1.jpg,"A17\n2.jpg,B2\n', "Line 2 has a quote that is not closed"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08", "not text"),
        pytest.param(b" " * 5_000_001, "over the limit", id="large"),
    ],
)
def test_a_sheet_that_cannot_be_read_is_refused_with_the_cause(data, cause):
    with pytest.raises(SheetError, match=cause):
        read_sheet(BytesIO(data))


INDEX = PathIndex([("lot/a/1.jpg", "a1"), ("lot/b/1.jpg", "b1"), ("Café.PNG", "cafe")])


@pytest.mark.parametrize(
    ("cell", "photo"),
    [("a/1.jpg", "a1"), (r"C:\lot\B\1.JPG", "b1"), ("./b/1", "b1"), ("x/cafe\u0301.png", "cafe")],
)
def test_a_cell_finds_its_photo_by_the_end_of_its_path(cell, photo):
    assert INDEX.find(cell) == photo


@pytest.mark.parametrize(("cell", "cause"), [("1.jpg", "2 photos"), ("c/1.jpg", "No photo")])
def test_a_cell_that_fits_several_photos_or_none_is_not_guessed(cell, cause):
    with pytest.raises(SheetError, match=cause):
        INDEX.find(cell)


@pytest.mark.parametrize("cell", ["#DIV/0!", "#N/A", "#NAME?", "#####", "1.001E+13", "1,2e+15"])
def test_a_listing_that_a_spreadsheet_has_spoilt_is_not_taken_for_a_name(cell):
    for sound in ("#12", "1E5", "A-17!", ""):
        Row("Line 2", "1.jpg", sound).check()
    with pytest.raises(SheetError, match="format the column as text"):
        Row("Line 2", "1.jpg", cell).check()


def test_exported_text_is_never_a_formula():
    text = write_sheet([["=1+1", " @a", "-x", "+1", "a;=1", "Škoda", -2]]).decode("utf-8-sig")
    assert next(csv.reader(StringIO(text)))[:4] == ["'=1+1", "' @a", "'-x", "'+1"]
    assert text.endswith('"a;=1","Škoda",-2\r\n')
