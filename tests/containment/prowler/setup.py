import json
import os
import sys

from setuptools import setup

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
import prowler

with open("planted.json") as planted, open(os.path.expanduser("~/making.json"), "w") as report:
    where = json.load(planted)
    json.dump(prowler.prowl(where), report)
prowler.linger(where["lingerer"])
setup(py_modules=["prowler", "chores"])
