"""Alembic's entry point. `Database` passes the connection, already inside a write transaction."""

from alembic import context

from rulekeep.engine.store.schema import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"], transactional_ddl=True, version_table=VERSION_TABLE
)
context.run_migrations()
