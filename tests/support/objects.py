"""A small package of classes, written to run on Python 2 and 3, and a cell of tools that return its objects."""

LAB = {
    "lab/__init__.py": '''
"""Lines and other things."""
from __future__ import division, print_function
import os, threading, time
import numpy as np

SCALE = 1
freed = []

class NotFitted(ValueError):
    pass

class Line(object):
    """A straight line."""
    units = "cm"

    def __init__(self, slope=0.0, offset=0.0):
        self.slope, self.offset = slope, offset
        self.settings, self.weights = {"shift": 0}, np.ones(3)

    @classmethod
    def through(cls, x, y):
        return cls(y / x)

    def fit(self, x, y):
        """Fit it by least squares."""
        self.slope, self.offset = (round(float(part), 9) for part in np.polyfit(x, y, 1))
        return self

    def predict(self, x, clip=None):
        """The line's values at x."""
        return SCALE * (self.slope * np.asarray(x) + self.offset + self.settings["shift"]) * self.weights[0]

    def check(self):
        raise NotFitted("fit it first")

    def train(self):
        self.weights *= 2
        print("trained")

    def wait(self, seconds):
        time.sleep(seconds)

    def crash(self):
        os._exit(3)

    def save(self, name):
        with open(name, "w") as file:
            file.write(str(self.slope))
        return name

    def __add__(self, other):
        return Line(self.slope + getattr(other, "slope", 0), self.offset + getattr(other, "offset", other))

    def __rmul__(self, factor):
        return Line(self.slope * factor, self.offset * factor)

    def __repr__(self):
        return "Line(%g, %g)" % (self.slope, self.offset)

    def _repr_html_(self):
        return "<table><tr><td onclick='steal()'>%g<a href='//x'>!</a></td></tr></table>" % self.slope

    def _repr_javascript_(self):
        return "steal()"

class Track:
    def __init__(self, points): self.points = points
    def __len__(self): return len(self.points)
    def __getitem__(self, key): return self.points[key]
    def __setitem__(self, key, value): self.points[key] = value
    def __iter__(self): return (point for point in self.points)
    def __call__(self, power): return sum(point ** power for point in self.points)
    def extend(self): self.points.append(len(self.points))

class Unit(object):
    def __init__(self, name): self.name = name
    def __eq__(self, other): return isinstance(other, Unit) and other.name == self.name
    def __hash__(self): return len(self.name)

class Hidden(object):
    def __init__(self, size): self._size = size
    def total(self): return self._size

class Sloppy(object):
    def mean(self):
        self.mean = 2.5

class Marked(object):
    def __init__(self, name): self.name = name
    def __del__(self): freed.append(self.name)

class Locked(Line):
    def __init__(self, *given):
        Line.__init__(self, *given)
        self.lock = threading.Lock()

class Curve(Line):
    def __init__(self, power):
        Line.__init__(self)
        self.predict = lambda x: x ** power + self.offset

class Writer(object):
    def __init__(self, path): self.file, self.seen = open(path, "w"), None
    def add(self, text): self.file.write(text); self.file.flush()
    def __enter__(self): return self
    def __exit__(self, kind, error, _):
        self.seen = kind and kind.__name__
        self.file.close()

class Reader(object):
    def __init__(self, path): self.path = path
    def read(self): return open(self.path).read()
    def count(self, folder): return sorted(os.listdir(folder))

class Sampler(object):
    def __init__(self, function): self.function = function
    def run(self, steps): return [self.function(step) for step in range(steps)]
    def offer(self): return self.function(Line(5))

class Summary(object):
    def __init__(self, values): self.values, self.total = values, sum(values)
    def add(self, value):
        self.values, self.total = self.values + [value], self.total + value
        return self.total

def summarise(values):
    return Summary(values)

def rescale(factor):
    global SCALE
    SCALE = factor

def draw(*_):
    return np.random.randint(10 ** 6)

def seed(number):
    np.random.seed(number)

def draw_from(generator):
    return generator.uniform()

def echo(*values):
    return values
''',
    "lab/extra.py": "ANSWER = 42\n",
}

CELL = '''
def new(kind, *given):
    """
    >>> new("Line", 2.0).predict([1.0]).tolist()
    [2.0]
    """
    import lab
    return getattr(lab, kind)(*given)

def run(code, **given):
    """
    >>> run("lab.SCALE")
    1
    """
    import lab, os
    return eval(code, dict(given, lab=lab, os=os))
'''
