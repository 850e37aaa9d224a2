import pytest
from django.db import connection

from config import environment
from config.numbered_cursor import NumberedCursor

pytestmark = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has its own cursor")

AWKWARD = "100% %s %(a)s $1 ' \" ; --"


@pytest.mark.parametrize(
    ("statement", "values", "row"),
    [
        ("SELECT %s::text, %s::int", [AWKWARD, 7], (AWKWARD, 7)),
        ("SELECT '5%%', %s::text", ["a"], ("5%", "a")),
        ("SELECT '5%%'", [], ("5%",)),
        ("SELECT '5%'", None, ("5%",)),
        ("SELECT %(b)s::text, %(a)s::int, %(b)s::text", {"a": 1, "unused": 2, "b": AWKWARD}, (AWKWARD, 1, AWKWARD)),
        (f"SELECT {', '.join(['%s::int'] * 120)}", list(range(120)), tuple(range(120))),
    ],
    ids=["text", "percent", "no values", "none", "named", "wide"],
)
def test_values_reach_their_places_as_they_are(db, statement, values, row):
    with connection.cursor() as cursor:
        assert isinstance(cursor.cursor, NumberedCursor)
        cursor.execute(statement, values)
        assert cursor.fetchall() == [row]


@pytest.mark.parametrize("rows", [[], [(1, AWKWARD), (2, None)]])
def test_many_rows_at_once(db, rows):
    with connection.cursor() as cursor:
        cursor.execute("CREATE TEMPORARY TABLE pairs (number int, words text)")
        cursor.executemany("INSERT INTO pairs VALUES (%s, %s)", iter(rows))
        cursor.execute("SELECT * FROM pairs ORDER BY number")
        assert cursor.fetchall() == rows


@pytest.mark.parametrize(
    ("query", "prepares", "cursor"),
    [("", "true", NumberedCursor), ("", "false", None), ("?server_side_binding=false", "true", None)],
)
def test_it_is_used_only_where_the_server_binds_the_values(monkeypatch, tmp_path, query, prepares, cursor):
    monkeypatch.setenv("DATABASE_URL", f"postgres://user@localhost/name{query}")
    monkeypatch.setenv("REFUND_DESK_PREPARED_STATEMENTS", prepares)
    assert environment.database(tmp_path)["OPTIONS"].get("cursor_factory") is cursor
