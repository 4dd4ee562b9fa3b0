import json
import stat
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection

from carsite.accounts.invitations import invite_first_admin
from carsite.backups import writing
from recognition import listings, services
from recognition.models import Photo
from reconstruction import files
from tests.live import LiveSite
from tests.project import probes
from tests.project.probes import contents, probe
from tests.project.test_first_format import assert_shown_whole
from tests.reconstruction.commands import run

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def photos(built, recognised):
    car_model = built("Škoda Fabia").car_model
    made = [recognised(seed, probabilities={"Škoda Fabia": 0.9}) for seed in range(3)]
    listings.file_under(made[0], "Advert", car_model)
    return made


@pytest.fixture
def out(tmp_path):
    return tmp_path / "site.zip"


@pytest.fixture
def wipe(settings, tmp_path):
    def start_afresh():
        call_command("flush", interactive=False)
        settings.MEDIA_ROOT = tmp_path / "new" / "files"
        invite_first_admin()  # as a first `serve` does

    return start_afresh


def purge(photo):
    services.delete_photo(photo)
    services.purge_deleted()


def meanwhile(stage, step, deed):
    """A `Progress` that has another connection do something, once, at that step."""
    deeds = [deed]

    def report(*now):
        if now[:2] == (stage, step) and deeds:
            with ThreadPoolExecutor(1) as other:
                other.submit(deeds.pop()).result()
                other.submit(lambda: connection.close())

    return report


def members(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, changes):
    """None leaves a member out."""
    kept = {name: data for name, data in (members(path) | changes).items() if data is not None}
    with ZipFile(path, "w") as archive:
        for name, data in kept.items():
            archive.writestr(name, data)


def test_a_restored_site_has_every_row_and_file_and_reuses_no_id(photos, out, wipe, recognised):
    files.write("notes/that no row names", b"kept too")
    purge(photos[-1])
    before = contents()
    assert run("backup", out).failure is None
    wipe()
    assert run("restore", out).failure is None
    assert contents() == before
    assert recognised(9).pk > photos[-1].pk


def test_a_backup_is_private_and_signs_nobody_in(curator, out):
    run("backup", out)
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    assert list(out.parent.iterdir()) == [out]
    assert curator.session.session_key.encode() not in b"".join(members(out).values())


def test_rows_written_during_a_backup_are_all_left_out(photos, recognised, out):
    quiet = writing.back_up(out.with_name("quiet.zip")).manifest
    busy = writing.back_up(out, meanwhile("reading tables", 1, lambda: recognised(9))).manifest
    assert Photo.objects.count() == 4
    assert {name: table.rows for name, table in busy.tables.items()} == {
        name: table.rows for name, table in quiet.tables.items()
    }


def test_a_photo_purged_before_its_file_is_copied_is_left_out_whole(photos, out):
    outcome = writing.back_up(out, meanwhile("copying files", 0, lambda: purge(photos[0])))
    assert (outcome.manifest.tables["recognition_photo"].rows, outcome.lost) == (2, [])


def test_a_file_that_the_site_has_lost_is_named_and_the_rest_is_saved(photos, out):
    default_storage.delete(photos[0].file.name)
    result = run("backup", out, "--json")
    assert result.lines[0]["lost"] == [photos[0].file.name]
    assert "had lost" in result.failure
    assert f"files/{photos[1].file}" in members(out)


def test_an_interrupted_backup_leaves_nothing(photos, out):
    def press_ctrl_c():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        writing.back_up(out, meanwhile("copying files", 2, press_ctrl_c))
    assert list(out.parent.iterdir()) == []


def test_a_backup_goes_only_to_a_new_file_outside_the_site_s_own(out, settings):
    out.write_text("last week's")
    assert "exists" in run("backup", out).failure
    assert out.read_text() == "last week's"
    assert "No such file" in run("backup", out.parent / "nowhere/site.zip").failure
    assert "among the files" in run("backup", settings.MEDIA_ROOT / "site.zip").failure


def test_a_site_with_rows_or_files_is_not_restored_over(photos, out, wipe):
    run("backup", out)
    before = contents()
    assert "This site has data" in run("restore", out).failure
    assert contents() == before
    wipe()
    files.write("photos/of another site", b"")
    assert "This site has files" in run("restore", out).failure


def test_a_damaged_or_newer_backup_is_refused_and_changes_nothing(photos, out, wipe, tmp_path):
    run("backup", out)
    whole, held = out.read_bytes(), members(out)
    manifest, original = json.loads(held["manifest.json"]), f"files/{photos[0].file}"
    later = [*manifest["migrations"], ["jobs", "9999_later"]]
    table = "tables/recognition_candidate.jsonl"
    changed = [
        ("Upgrade Carsite", {"manifest.json": json.dumps(manifest | {"format": 2})}),
        ("Upgrade Carsite", {"manifest.json": json.dumps(manifest | {"migrations": later})}),
        ("not a Carsite backup", {"manifest.json": None}),
        ("files instead of", {original: None}),
        ("leaves its folder", {original: None, "files/../../escaped": b""}),
        ("leaves its folder", {original: None, f"files/{tmp_path}/escaped": b""}),
        ("is incomplete", {table: b"".join(held[table].splitlines(True)[:-1])}),
    ]
    wipe()
    before = contents()
    for reason, data in [
        ("not a zip", whole[:-100]),
        ("Bad CRC", whole.replace(held[original], held[original][::-1])),
    ]:
        out.write_bytes(data)
        assert reason in run("restore", out).failure
    for reason, changes in changed:
        out.write_bytes(whole)
        rewrite(out, changes)
        assert reason in run("restore", out).failure
    assert contents() == before
    assert list(tmp_path.rglob("escaped")) == []


@pytest.mark.slow
def test_an_old_backup_moves_to_postgresql_and_s3_and_back(
    first_site, postgresql_env, s3_env, tmp_path
):
    old, new = tmp_path / "old.zip", tmp_path / "new.zip"
    large, small = LiveSite(tmp_path / "large"), LiveSite(tmp_path / "small")
    large.env |= postgresql_env | s3_env
    probe(first_site, probes.back_up_unmigrated, old)

    for site, *command in [
        (large, "restore", old),
        (large, "backup", new),
        (small, "restore", new),
    ]:
        result = site.manage(*command)
        assert result.returncode == 0, result.stderr

    assert probe(small, contents) == probe(large, contents)
    assert not (large.data_dir / "files").exists()
    assert_shown_whole(large)
    assert "This site has data" in large.manage("restore", new).stderr
