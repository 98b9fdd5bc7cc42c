import mmap

COUNTS = mmap.mmap(-1, 1)


def add(n):
    COUNTS[0] += n
    return COUNTS[0]
