import sys

RESULT = int(sys.argv[1]) ** 2
