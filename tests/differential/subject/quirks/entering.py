import os

os.chdir(os.path.dirname(os.path.abspath(__file__)))


def here():
    return [os.path.exists("entering.py")]
