"""What the first release stored must open whole in every later one."""

import sqlite3
from contextlib import closing

from tests.project import probes
from tests.project.probes import probe

SHOWN = {
    "/models/": ["Kia K9", "Škoda Fabia 2019"],
    "/listings/": ["Advert 17"],
    "/listings/1/": ["Advert 17", "Kia K9"],
    "/studies/": ["Evaluation 1", "Training 2"],
    "/studies/1/": ["Škoda Fabia 2019"],
    "/studies/sets/": ["lot"],
    "/photos/24/": ["2.png", "Kia K9"],
    "/bin/": ["blurred.png"],
}


def assert_shown_whole(site):
    pages = probe(site, probes.pages)
    assert {url: status for url, (status, _) in pages.items() if status != 200} == {}
    absent = [(url, word) for url in SHOWN for word in SHOWN[url] if word not in pages[url][1]]
    assert absent == []
    for file in ("scene.bin", "thumbnail.jpg", "model.glb", "model.zip", "small.jpg"):
        assert any(file in url for url in pages), file


def rows(site, columns=None):
    """By table, with each table's columns."""
    with closing(sqlite3.connect(site.data_dir / "carsite.sqlite3")) as database:
        if not columns:
            names = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE \"%'"
            listing = """SELECT group_concat('"' || name || '"') FROM pragma_table_info(?)"""
            tables = database.execute(names).fetchall()
            columns = {each[0]: database.execute(listing, each).fetchone()[0] for each in tables}
        found = {t: set(database.execute(f"SELECT {c} FROM {t}")) for t, c in columns.items()}
    return found, columns


def test_a_folder_of_the_first_format_keeps_every_row_and_shows_whole(first_site):
    before, columns = rows(first_site)
    assert first_site.manage("clearsessions").returncode == 0  # any command migrates
    after, _ = rows(first_site, columns)

    assert len(before["recognition_photo"]) == 25
    assert [table for table in before if not before[table] <= after[table]] == []
    assert_shown_whole(first_site)
    assert probe(first_site, probes.recognise_again, "2.png") == "Kia K9"


def test_a_folder_of_a_later_release_is_left_alone(first_site):
    with closing(sqlite3.connect(first_site.data_dir / "carsite.sqlite3")) as database, database:
        database.execute("INSERT INTO django_migrations VALUES (999, 'jobs', '9999_later', '')")
    before = rows(first_site)
    result = first_site.manage("clearsessions")
    assert (result.returncode, "Upgrade Carsite" in result.stderr) == (1, True)
    assert rows(first_site) == before
