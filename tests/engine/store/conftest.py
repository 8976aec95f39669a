import shutil

import pytest

from rulekeep.engine.store import database, formats, interface, schema

LATER_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{current}"


def upgrade():
    op.create_table("made_up", sa.Column("id", sa.Integer))
    {more}
"""


@pytest.fixture
def restart():
    """Closes and forgets the open stores, as the end of the process would."""

    def close_all():
        for opened in list(interface._OPEN):
            opened.close()
        database._in_a_file.cache_clear()
        database._on_a_server.cache_clear()

    return close_all


@pytest.fixture
def later_format(tmp_path, monkeypatch, restart):
    """Turns this rulekeep into a later one, with one more migration."""

    def upgrade_rulekeep(more=""):
        folder = shutil.copytree(formats.MIGRATIONS, tmp_path / "migrations")
        (folder / "versions/9000_made_up.py").write_text(
            LATER_MIGRATION.format(current=schema.REVISION, more=more)
        )
        monkeypatch.setattr(formats, "MIGRATIONS", folder)
        monkeypatch.setattr(schema, "REVISION", "9000")
        restart()

    return upgrade_rulekeep
