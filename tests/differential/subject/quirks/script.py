import sys

RESULT = sum(map(int, sys.argv[1:])) ** 2
