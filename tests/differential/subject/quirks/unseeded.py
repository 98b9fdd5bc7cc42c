import random

import numpy

OWN, OLD = random.Random(), numpy.random.RandomState()
NEW = getattr(numpy.random, "default_rng", numpy.random.RandomState)()


def draw():
    return [g.uniform(0, 1) for g in (random, numpy.random, OWN, OLD, NEW)]
