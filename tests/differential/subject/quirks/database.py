import sqlite3

ROWS = sqlite3.connect("")
ROWS.executescript("pragma cache_size = 1; create table rows (n, filler)")
ROWS.executemany("insert into rows values (1, ?)", [["x" * 4000]] * 200)
ROWS.commit()


def add(n):
    ROWS.execute("update rows set n = n + ?", [n])
    ROWS.commit()
    return ROWS.execute("select sum(n) from rows").fetchone()[0]
