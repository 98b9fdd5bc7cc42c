import os
import tempfile

FOLDER = tempfile.TemporaryDirectory()


def add(n):
    open(os.path.join(FOLDER.name, str(n)), "w").close()
    return os.listdir(FOLDER.name)
