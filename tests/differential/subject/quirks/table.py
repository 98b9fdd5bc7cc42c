import os

TABLE = open(os.__file__, "rb")  # noqa: SIM115
HEADER = TABLE.readline()


def total(n):
    TABLE.seek(0)
    return n * sum(TABLE.read())
