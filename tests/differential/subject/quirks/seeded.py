import random

import numpy

random.seed(1)
numpy.random.seed(2**31)
OWN, OLD = random.Random(3), numpy.random.RandomState(4)
NEW = numpy.random.default_rng(2**100) if hasattr(numpy.random, "default_rng") else OLD


def draw(n):
    return [n * g.uniform(0, 1) for g in (random, numpy.random, OWN, OLD, NEW)]
