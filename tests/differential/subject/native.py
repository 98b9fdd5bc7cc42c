"""Runs code in a fresh process with no toolmaker. It reads the code and its calls as JSON, and prints what each gave."""

import json
import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
asked, results = json.load(sys.stdin), []
sys.argv, sys.stdout, out = ["tool"], sys.stderr, sys.stdout
namespace = {"__name__": "tool"}
exec(asked["code"], namespace)
for call in asked["calls"]:
    try:
        results.append({"result": eval(call, namespace)})
    except Exception as error:
        results.append({"error": type(error).__name__, "message": str(error)})
json.dump(results, out)
