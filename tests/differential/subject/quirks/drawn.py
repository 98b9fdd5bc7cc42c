import random

WEIGHT = random.Random(random.random()).random()
