import random

WEIGHTS = iter([random.random()])
