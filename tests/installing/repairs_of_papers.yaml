# More fixtures in the form of repairs.yaml: kinds of decay that the repositories of papers showed.

an extension that numpy.distutils compiles:
  rules: [no_compiler]
  date: 2020-11-01
  python: "3.8"
  files:
    setup.py: |
      from numpy.distutils.core import Extension, setup
      setup(name="lab", version="1", py_modules=["lab"], ext_modules=[Extension("fast", ["docs/fast.cpp"])])
    docs/fast.cpp: |
      #include <Python.h>
      static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
      PyMODINIT_FUNC PyInit_fast() {
          PyObject *made = PyModule_Create(&module);
          PyModule_AddIntConstant(made, "answer", 42);
          return made;
      }
    lab.py: |
      import fast
      def answer(): return fast.answer

a package that only the README installs, imported by a module on sys.path:
  date: 2021-03-01
  files:
    README.md: "First run ``pip install roman``."
    lab.py: |
      import os, sys
      sys.path.append(os.path.join(os.path.dirname(__file__), "inner", "code"))
      from numerals import answer
    inner/code/numerals.py: |
      import roman
      def answer(): return roman.fromRoman("XLII")

a package of the README that is imported under another name:
  rules: [undeclared_import]
  date: 2021-03-01
  files:
    README.md: "    pip install awesome-slugify"
    lab.py: |
      from slugify.main import Slugify
      def answer(): return int(Slugify()(" 42! "))

Python 2 that links to a port, and needs a backport:
  rules: [part_of_a_later_python]
  date: 2023-07-01
  python: "2.7"
  files:
    README.md: "Python 3 version: https://example.org/port"
    lab.py: |
      import cPickle
      from concurrent.futures import ThreadPoolExecutor
      def answer(): return ThreadPoolExecutor(1).submit(lambda: 85 / 2).result()

a name that was gone before the last commit:
  date: 2018-10-01
  python: "3.6"
  files:
    lab.py: |
      import networkx
      def answer(): return sum(networkx.path_graph(10).nodes_iter()) - 3

a removed name on Python 2, which does not say what module lacks it:
  rules: [removed_name]
  date: 2019-12-01
  python: "2.7"
  files:
    requirements.txt: "six==1.10.0"
    lab.py: |
      import pandas as pd
      def answer(): return int(pd.rolling_sum(pd.Series(xrange(20, 23, 2)), 2)[1])

a model that is newer than the pinned transformers:
  rules: [model_is_newer_than_transformers]
  date: 2025-02-20
  departs: where requirements.txt states transformers==4.40.2
  files:
    requirements.txt: transformers==4.40.2
    model/config.json: '{"model_type": "modernbert", "num_hidden_layers": 42}'
    lab.py: |
      import os, transformers
      folder = os.path.join(os.path.dirname(__file__), "model")
      def answer(): return transformers.AutoConfig.from_pretrained(folder).num_hidden_layers

a pin that was left behind when another was raised:
  rules: [conflicting_pins]
  date: 2021-03-01
  departs: idna 2.10 was used, where requirements.txt states idna==2.0
  files:
    requirements.txt: "requests==2.25.1\nidna==2.0"
    setup.py: |
      from setuptools import setup
      setup(name="lab", version="1", py_modules=["lab"], install_requires=["requests", "idna>=2"])
    lab.py: |
      import requests
      def answer(): return 42 * (requests.__version__ == "2.25.1")

a script that downloads on first use:
  rules: [downloads_on_first_use]
  date: 2024-03-01
  files:
    fetch.py: |
      import urllib.request
      print(urllib.request.urlopen("{site}/six.txt").read().decode())
    lab.py: &runs_fetch |
      import os, subprocess, sys
      def answer():
          return 7 * int(subprocess.check_output([sys.executable, os.path.join(os.path.dirname(__file__), "fetch.py")]))

a script that takes its model from the hub:
  rules: [downloads_on_first_use]
  date: 2024-03-01
  files:
    requirements.txt: transformers
    fetch.py: |
      from transformers import AutoConfig
      name = "sentence-transformers/all-MiniLM-L6-v2"
      print(AutoConfig.from_pretrained(name).num_hidden_layers)
    lab.py: *runs_fetch

NLTK's data:
  rules: [language_data]
  date: 2021-06-01
  files:
    lab.py: |
      import nltk
      def answer(): return 21 * len(nltk.sent_tokenize("Dr. Ada is here. She counts."))

a model of spaCy's:
  rules: [language_data]
  date: 2022-03-01
  files:
    lab.py: |
      import spacy
      def answer(): return int(*(token.text for token in spacy.load("en_core_web_sm")("It is 42.") if token.pos_ == "NUM"))
