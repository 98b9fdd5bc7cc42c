from .config import RATE


def run():
    return RATE * 10
