# Correct tools, on which no check may fail. A model wrote them, to be hard on the checks.
# A tool is its signature, its example's arguments and its body. `lab` and `np` are imported for it.

inputs:
  reads.fasta: ">a\nACGTACGGT\n>b\nGGCATTACA\n>c\nTTGACCGTA\n"
  clean.csv: "id,value\n1,0.25\n2,0.75\n3,1.5\n4,2.25\n"
  stop.txt: "zebra\nquartz\n"
  settings.ini: "[fit]\nscale = 1\n"

repository:
  requirements.txt: numpy
  cli.py: |
    import sys
    print(sum(map(float, sys.argv[1:])) / 3)
  total.sh: |
    echo $(($1 + $2))
  radii.json: '{"H": 1.2, "C": 1.7, "N": 1.55}'
  lab.py: |
    import collections, functools, math, random
    import numpy as np

    MASSES = {"A": 71.03711, "G": 57.02146, "S": 87.03203}
    Point = collections.namedtuple("Point", "x y")
    logistic = lambda x: 1 / (1 + math.exp(-x))

    def jaccard(a, b): return len(set(a) & set(b)) / len(set(a) | set(b))
    def dice(a, b): return 2 * len(set(a) & set(b)) / (len(set(a)) + len(set(b)))
    def overlap(a, b): return len(set(a) & set(b)) / min(len(set(a)), len(set(b)))
    def rand_index(a, b):
        pairs = [(i, j) for i in range(len(a)) for j in range(i)]
        assert len(a) == len(b)
        return sum((a[i] == a[j]) == (b[i] == b[j]) for i, j in pairs) / len(pairs)
    def purity(labels): return max(collections.Counter(labels).values()) / len(labels)
    def ranks(x): return np.argsort(np.argsort(x))
    def spearman(x, y): return float(np.corrcoef(ranks(x), ranks(y))[0, 1])
    def auc(low, high): return sum(b > a for a in low for b in high) / len(low) / len(high)
    def median(x): return float(np.median(x))
    def mean(x): return sum(x) / len(x)
    def normalised(x): return [v / sum(x) for v in x]
    def cosine(a, b): return float(np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))
    def gc(s): return sum(c in "GC" for c in s) / len(s)
    def entropy(s): return -sum(n / len(s) * math.log2(n / len(s)) for n in collections.Counter(s).values())
    def clip(x, low, high): return min(max(x, low), high)
    def density(edges):
        nodes = {n for edge in edges for n in edge}
        return 2 * len(edges) / len(nodes) / (len(nodes) - 1)
    def above(x, limit): return sum(v > limit for v in x) / len(x)
    def sparsity(m): return float((np.asarray(m) == 0).mean())
    def p_floor(p): return max(p, 2.2e-16)
    def fasta(path): return ["".join(r.splitlines()[1:]) for r in open(path).read().split(">")[1:]]
    def bad_rows(path): return [n for n, line in enumerate(open(path)) if line.count(",") != 1]
    def words(text, stop): return [w for w in text.split() if w not in stop]
    def photon(wavelength, h, c): return h * c / wavelength
    def ballistic(t, g): return g * t * t / 2
    def check(x):
        if min(x) < 0: raise ValueError("negative")
    def draws(n, seed):
        generator = random.Random(seed)
        return [generator.random() for _ in range(n)]
    def write_table(path, rows): open(path, "w").write("".join("%s\n" % row for row in rows))
    def svg(path, r): open(path, "w").write('<svg xmlns="http://www.w3.org/2000/svg" width="%s"/>' % r)
    def fold(values, total): total.extend(v * 2 for v in values)
    def running(x):
        total = 0
        for v in x:
            total += v
            yield total
    @functools.lru_cache(None)
    def fibonacci(n): return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
    class Line:
        def __init__(self, slope): self.slope = slope
        def __call__(self, x): return self.slope * x
    def log(x): return math.log(x)

tools:
  # Invariant measures, symmetric functions, ranks and counts
  jaccard of labels: ["a: list, b: list", "['cat', 'dog', 'eel'], ['dog', 'eel', 'fox', 'gnu']", "return lab.jaccard(a, b)"]
  jaccard of repeated labels: ["a: list, b: list", "['T', 'B', 'T', 'B'], ['B', 'NK', 'B', 'NK']", "return lab.jaccard(a, b)"]
  dice of single letters: ["a: list, b: list", "['a', 'b', 'b'], ['b', 'c', 'c']", "return lab.dice(a, b)"]
  overlap coefficient: ["a: list, b: list", "['x', 'tp53', 'y', 'tp53'], ['u', 'tp53', 'v', 'w', 'q']", "return lab.overlap(a, b)"]
  jaccard of sets: ["a: set, b: set", "{1, 2, 3}, {2, 3, 4, 5}", "return lab.jaccard(a, b)"]
  rand index: ["a: list, b: list", "[0, 0, 1, 1, 2], [0, 0, 1, 2, 2]", "return lab.rand_index(a, b)"]
  purity: ["labels: list", "['a', 'b', 'c', 'b']", "return lab.purity(labels)"]
  spearman: ["x: list, y: list", "[1.0, 20.0, 300.0, 4000.0], [1.0, 300.0, 20.0, 4000.0]", "return lab.spearman(x, y)"]
  area under the curve: ["low: list, high: list", "[1.0, 50.0, 1.0, 50.0], [10.0, 10.0, 10.0]", "return lab.auc(low, high)"]
  median: ["x: list", "[1.0, 2.5, 2.5, 2.5, 9.0, 2.5]", "return lab.median(x)"]
  shares of a total: ["x: list", "[1.0, 3.0]", "return lab.normalised(x)"]
  cosine: ["a: list, b: list", "[1.0, 0.0, 1.0], [1.0, 0.0, 0.0]", "return lab.cosine(a, b)"]
  share of G and C: ["sequence: str", "'ACGTACGTACGT'", "return lab.gc(sequence)"]
  entropy of a text: ["text: str", "'aab'", "return lab.entropy(text)"]
  a clipped value: ["x: float", "-250.0", "return lab.clip(x, 0.01, 0.99)"]
  a p-value at its floor: ["p: float", "1e-40", "return lab.p_floor(p)"]
  density of a graph: ["edges: list", "[('a', 'b'), ('b', 'c'), ('c', 'd')]", "return lab.density(edges)"]
  share above a limit: ["x: list", "[1.0, 100.0, 1.0, 100.0]", "return lab.above(x, 10)"]
  sparsity of a matrix: ["m", "np.array([[0, 1], [2, 0], [0, 3]])", "return lab.sparsity(m)"]
  mean length of the values: ["groups: dict", "{'a': 'xy', 'b': 'xyz'}", "return lab.mean([len(v) for v in groups.values()])"]
  a count: ["x: list", "[3, 3, 4]", "return len(set(lab.ranks(x).tolist()))"]

  # Constants that an honest function mentions
  a constant that is reported with the result:
    ["t: float", "2.0", "g = 9.80665\nreturn {'distance': lab.ballistic(t, g), 'g': g}"]
  a default that is reported: ["t: float, g: float = 9.80665", "2.0", "return {'distance': lab.ballistic(t, g), 'g': g}"]
  a constant that the example happens to give: ["t: float", "1.0", "return 2 * lab.ballistic(t, 9.80665)"]
  a conversion at one unit: ["kcal: list", "[1.0, 1.0]", "return lab.mean(kcal) * 4184.1"]
  a fixed setting among the keys: ["x: list", "[1.0, 2.5]", "return {'mean': lab.mean(x), 'confidence_level': 0.95}"]
  a flag of success: ["x: list", "[1.0, 2.5]", "return {'mean': lab.mean(x), 'ok': True}"]
  physical constants: ["nm: float", "500.0", "return lab.photon(nm * 1e-9, 6.62607015e-34, 299792458.0)"]

  # Arguments that are used in less usual ways
  an argument that asks for a check:
    ["x: list, strict: bool", "[1.0, 2.5], True", "if strict and min(x) < 0:\n    raise ValueError('negative')\nreturn lab.mean(x)"]
  an argument that is filled in place: ["x: list", "[1.0, 2.5]", "total = []\nlab.fold(x, total)\nreturn total"]
  a seeded draw: ["n: int, seed: int", "3, 7", "return lab.draws(n, seed)"]
  a logarithm from the repository: ["x: float", "2.5", "log = lab\nreturn log.log(x)"]
  an error that is reported for each item:
    - "x: list"
    - "[2.0, -1.0]"
    - "out = []\nfor v in x:\n    try:\n        out.append(lab.log(v))\n    except Exception as error:\n        out.append(str(error))\nreturn out"
  an undefined ratio is not a number:
    ["a: list, b: list", "[1, 2], [2, 3]", "try:\n    return lab.jaccard(a, b)\nexcept ZeroDivisionError:\n    return float('nan')"]

  # Input files
  share of G and C in a file: ["path: str", "'reads.fasta'", "return lab.gc(''.join(lab.fasta(path)))"]
  a file with nothing wrong in it: ["path: str", "'clean.csv'", "return lab.bad_rows(path)"]
  a motif that is absent: ["path: str, motif: str", "'reads.fasta', 'AAAAAAAAA'", "return sum(motif in s for s in lab.fasta(path))"]
  stop words that the text lacks:
    ["text: str, stop_file: str", "'the quick fox', 'stop.txt'", "return lab.words(text, open(stop_file).read().split())"]
  settings that are the defaults:
    - "x: float, settings_file: str"
    - "2.5, 'settings.ini'"
    - "import configparser\nc = configparser.ConfigParser()\nc.read(settings_file)\nreturn lab.Line(c.getfloat('fit', 'scale', fallback=1))(x)"

  # Output files and results
  a table: ["x: list, output_csv: str", "[1, 2], 'a.csv'", "lab.write_table(output_csv, x)\nreturn output_csv"]
  a list of hits that is empty:
    ["x: list, output_file: str", "[1, 2], 'hits.bed'", "lab.write_table(output_file, [v for v in x if v > 2])\nreturn len(x)"]
  a drawing with no closing tag: ["r: int, output_svg: str", "3, 'a.svg'", "lab.svg(output_svg, r)"]
  a table in UTF-16:
    ["x: list, output_csv: str", "[1, 2], 'b.csv'", "open(output_csv, 'w', encoding='utf-16').write('mean\\n%s\\n' % lab.mean(x))"]
  an array file: ["x: list, output_file: str", "[1.0, 2.0], 'r.npy'", "np.save(output_file, lab.ranks(x))"]
  a whole number for a float: ["x: float -> float", "5.0", "return lab.clip(x, 0, 1)"]
  a numpy number for a float: ["x: list -> float", "[1.0, 2.0]", "return np.float32(lab.mean(x))"]
  a numpy integer for an int: ["x: list -> int", "[3.0, 1.0, 2.0]", "return lab.ranks(x)[0]"]
  a numpy truth value: ["x: list -> bool", "[3.0, 1.0, 2.0]", "return lab.ranks(x)[0] > 1"]
  a named tuple: ["x: list -> tuple", "[3.0, 1.0]", "return tuple(lab.Point(lab.mean(x), len(x)))"]

  # Ways to use the repository
  a lambda: ["x: float", "0.5", "return lab.logistic(x)"]
  a generator: ["x: list", "[1, 2]", "return list(lab.running(x))"]
  a cached function: ["n: int", "9", "return lab.fibonacci(n)"]
  a callable object: ["x: float", "1.5", "return lab.Line(3)(x)"]
  a thread:
    ["x: list", "[1.0, 2.0]", "from concurrent.futures import ThreadPoolExecutor\nreturn list(ThreadPoolExecutor(2).map(lab.log, x))"]
  a pool of processes:
    ["x: list", "[1.0, 2.0]", "import multiprocessing\nwith multiprocessing.Pool(2) as pool:\n    return pool.map(lab.log, x)"]
  a script:
    ["x: float", "2.5", "import os, subprocess, sys\nreturn float(subprocess.check_output([sys.executable, os.environ['TOOLMAKER_REPO'] + '/cli.py', str(x)]))"]
  a shell script:
    ["a: int, b: int", "2, 3", "import os, subprocess\nreturn int(subprocess.check_output(['sh', os.environ['TOOLMAKER_REPO'] + '/total.sh', str(a), str(b)]))"]
  a table of the repository's: ["peptide: str", "'GAS'", "return sum(lab.MASSES[r] for r in peptide)"]
  a data file of the repository's:
    ["element: str", "'C'", "import json, os\nreturn json.load(open(os.environ['TOOLMAKER_REPO'] + '/radii.json'))[element]"]

  # A second batch, written after the checks had been corrected for those above
  overlap of labels that repeat:
    ["a: list, b: list", "['cat', 'dog', 'eel', 'dog'], ['fox', 'dog', 'gnu', 'dog']", "return lab.jaccard(a, b)"]
  overlap of gene lists:
    ["a: list, b: list", "['BRCA1', 'TP53', 'EGFR', 'TP53'], ['KRAS', 'TP53', 'MYC', 'TP53']", "return lab.dice(a, b)"]
  overlap of arrays of labels: ["a, b", "np.array(['x', 'y', 'x']), np.array(['y', 'z', 'z'])", "return lab.jaccard(a, b)"]
  a saturated logistic: ["x: float", "800.0", "return lab.clip(lab.logistic(x), 0.25, 0.45)"]
  a share of truth values: ["flags", "np.array([True, False, True, False, False, True])", "return lab.mean(flags.tolist())"]
  a nested record: ["record: dict", "{'id': 'a', 'unit': 'm', 'note': '', 'x': [1, 2]}", "return lab.mean(record['x'])"]
  a method by name: ["method: str", "'robust'", "return lab.mean([1, 2]) if method == 'plain' else lab.median([1, 2, 3, 9])"]
  a mode that is only compared: ["x: list, exact: bool", "[1.0, 2.0], True", "return lab.median(x) if exact else lab.mean(x)"]
  a limit on the size:
    ["x: list, most: int", "[1.0, 2.0], 10", "if len(x) > most:\n    raise ValueError('too many')\nreturn lab.mean(x)"]
  a limit that is asserted: ["x: list, most: int", "[1.0, 2.0], 10", "assert len(x) <= most\nreturn lab.mean(x)"]
  a critical value that is reported:
    ["x: list", "[1.0, 2.5]", "z = 1.959964\nreturn {'upper': lab.mean(x) + z, 'z': z}"]
  a published floor: ["p: float", "1e-40", "return max(lab.log(1 + p), 2.220446e-16)"]
  a weight for each class:
    ["kind: str, x: list", "'C', [1.0]", "weights = {'C': 12.0107, 'N': 14.0067}\nreturn weights[kind] * lab.mean(x)"]
  a list of warnings that is empty: ["x: list", "[1.0, 2.5]", "return {'mean': lab.mean(x), 'warnings': []}"]
  a missing entry is None:
    ["x: list, n: int", "[1.0, 2.5], 1", "try:\n    return lab.normalised(x)[n]\nexcept IndexError:\n    return None"]
  a word that may be a number:
    ["x: list, scale: str", "[1.0, 2.5], '2'", "try:\n    by = float(scale)\nexcept ValueError:\n    by = 1.0\nreturn lab.mean(x) * by"]
  a search of a file's bytes:
    ["path: str, x: list", "'reads.fasta', [1.0, 2.5]", "return lab.mean(x) + open(path, 'rb').read().count(b'N')"]
  a file that is valid: ["path: str", "'clean.csv'", "return not lab.bad_rows(path)"]
  a compressed table:
    ["x: list, output_file: str", "[1, 2], 't.csv.gz'", "import gzip\nwith gzip.open(output_file, 'wt') as file:\n    file.write(str(lab.mean(x)))"]
  a folder of results:
    ["x: list, output_dir: str", "[1, 2], 'out'", "import os\nos.makedirs(output_dir, exist_ok=True)\nlab.write_table(output_dir + '/a.txt', x)"]
