import os

import numpy


def of_blas():
    """Whether it computes in one thread, which it decides as it is loaded."""
    numpy.ones((500, 500)).dot(numpy.ones((500, 500)))
    return len(os.listdir("/proc/self/task")) == 1
