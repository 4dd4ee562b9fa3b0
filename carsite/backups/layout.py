"""What both ends of a backup agree on."""

from pydantic import BaseModel

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
TABLES = "tables/"
FILES = "files/"


class BackupError(Exception):
    """People read the message as it stands."""


class Table(BaseModel):
    rows: int
    last_id: int | None  # the highest ever given out: jobs and studies still name purged rows


class Manifest(BaseModel):
    format: int
    created_at: str
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    files: int

    @property
    def summary(self) -> str:
        rows = sum(table.rows for table in self.tables.values())
        return f"{rows:,} rows and {self.files:,} files, as of {self.created_at}"


def table_member(name: str) -> str:
    return f"{TABLES}{name}.jsonl"
