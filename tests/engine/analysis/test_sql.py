import pytest

from rulekeep.engine.analysis.sql import sql_effects


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select 'drop table a' from b -- delete from c", "db.read table=b"),
        ("/* truncate a; */ select 1", "db.read"),
        ("with w as (select * from a) select * from w", "db.read table=a"),
        ("select * from a for update", "db.read table=a"),
        ("with w as (update a set x = 1 returning x) select * from w", "db.update table=a"),
        ("insert into a (x) select x from b", "db.insert table=a; db.read table=b"),
        (
            "insert into a values (1) on conflict (x) do update set x = 2",
            "db.insert table=a; db.update table=a",
        ),
        ("delete from s.a where x = ';'", "db.delete table=s.a"),
        ("delete from a", "db.truncate table=a"),
        ("delete t from `a` t join b on t.x = b.x", "db.delete table=a; db.read table=b"),
        ("merge into a using b on a.x = b.x when matched then delete", "db.delete table=a; db.read table=b"),
        ("select * into a from b", "db.schema table=a; db.read table=b"),
        ('DROP TABLE IF EXISTS "A", b CASCADE', "db.drop table=A; db.drop table=b"),
        ("drop index i", "db.schema"),
        ("drop database shop", "db.reset ?table"),
        ("create unique index i on a (x)", "db.schema table=a"),
        ("create table a (x int references b on delete cascade)", "db.schema table=a"),
        ("alter table a drop column x", "db.schema table=a; db.delete table=a"),
        ("alter table a alter x drop not null", "db.schema table=a"),
        ("explain delete from a", "db.read"),
        ("explain analyze delete from a where x", "db.delete table=a"),
        ("do $$ begin truncate a; end $$", "db.truncate table=a"),
        ("create function f() returns void as $$ delete from a; $$ language sql", "db.schema"),
        ("call tidy()", "maybe db.write ?table"),
        ("select setval('s', 1)", "db.write"),
        ("copy a to stdout", "db.read table=a"),
        ("\\copy a from 'a.csv'", "db.insert table=a"),
        ("\\dt\ndrop table a", "db.drop table=a"),
        (".tables", "db.read"),
        (".read more.sql", "maybe db.write ?table"),
        ("select 1\nGO\ndrop table [dbo].[a]", "db.drop table=dbo.a"),
        ("select 'it\\'s'; drop table a", "db.drop table=a"),
        ("update a set where where", "db.update table=a"),
        ("", "db.read"),
    ],
)
def test_statements_have_their_effects(brief, sql, expected):
    assert brief(sql_effects(sql)) == expected


def test_a_statement_too_deep_to_parse_is_judged_by_its_keywords(brief):
    assert brief(sql_effects(f"delete from a where {'(' * 5000}1{')' * 5000}")) == "db.delete table=a"


def test_sqlglot_says_nothing(caplog):
    sql_effects("select top 1 $$ from; with x show tables")
    assert caplog.records == []
