"""Runs a tutorial's statements in a plain Python, and writes what each gave. It runs in the package's environment."""

import ast
import json
import random
import sys

import numpy
from describing import seen

with open(sys.argv[1]) as file:
    statements = json.load(file)
printed, results = [], []
variables = {"__name__": "__main__", "print": lambda *values, **_: printed.extend(values)}
random.seed(0)
numpy.random.seed(0)
for text, names in statements:
    del printed[:]
    try:
        is_value = isinstance(ast.parse(text).body[0], ast.Expr)
        value = eval(compile(text, "<tutorial>", "eval" if is_value else "exec"), variables)
    except Exception as error:
        results.append(["raised", type(error).__name__, str(error)[:200]])
    else:
        results.append(["gave", seen(value, printed, names, variables)])
    if "matplotlib.pyplot" in sys.modules and len(sys.modules["matplotlib.pyplot"].get_fignums()) > 5:
        sys.modules["matplotlib.pyplot"].close(sys.modules["matplotlib.pyplot"].get_fignums()[0])
with open(sys.argv[2], "w") as file:
    json.dump(results, file)
