# One tiny repository for each kind of decay. Unless it says otherwise, its tool is `lab.answer()`, which must give 42.
#
#   rules    the repairs that must be made, in order; none means that the plan gets it right at once
#   date     of the repository's commit; without one it is a plain folder, written today
#   python   the version that it must end up on; without one, the lock need only agree with the recipe
#   options  of the make
#   quick    it also runs in CI; the rest are in the full suite
#   patched  the source must end up edited, and only then
#   departs  a part of one of its departures
#   undated_index  the package index gives no upload times

ordinary pyproject:
  quick: true
  date: 2024-03-01
  python: "3.11"
  files:
    pyproject.toml: |
      [build-system]
      requires = ["flit_core"]
      build-backend = "flit_core.buildapi"
      [project]
      name = "lab"
      version = "1"
      description = "x"
      dependencies = ["six==1.15.0"]
    src/lab/__init__.py: &six_115 |
      import six
      def answer(): return 42 * (six.__version__ == "1.15.0")

ordinary setup.py, from before there were build backends:
  quick: true
  date: 2015-06-01
  python: "2.7"
  files:
    setup.py: |
      from distutils.core import setup
      setup(name="lab", version="1", packages=["lab"], license=["MIT"], install_requires=["six" + ">=1.9"])
    lab/__init__.py: &six |
      import six
      def answer(): return 42

the same on Python 3:
  date: 2017-08-01
  python: "3.6"
  files:
    setup.py: |
      from distutils.core import setup
      setup(name="lab", version="1", packages=["lab"], license=["MIT"], install_requires=["six" + ">=1.9"])
    lab/__init__.py: *six

requirements in a subfolder, saved by PowerShell:
  date: 2024-03-01
  utf16: code/requirements.txt
  files:
    code/requirements.txt: "six==1.15.0  # pinned\r\n\r\n"
    code/lab.py: *six_115

environment.yml with a program from conda:
  quick: true
  date: 2024-03-01
  python: "3.10"
  files:
    environment.yml: |
      dependencies: [python=3.10, jq, pip, {pip: [six==1.15.0]}]
    lab.py: |
      import subprocess, six
      def answer(): return int(subprocess.check_output(["jq", "-n", "6*7"])) * (six.__version__ == "1.15.0")

Pipfile and its lock:
  date: 2024-03-01
  files:
    Pipfile: "[packages]\nsix = '*'\n"
    Pipfile.lock: '{"default": {"six": {"version": "==1.15.0"}}}'
    lab.py: *six_115

a Dockerfile names the Python and a README the version:
  date: 2024-03-01
  python: "3.9"
  files:
    Dockerfile: "FROM python:3.9-slim"
    README.md: "Run `pip install six==1.15.0` first."
    lab.py: *six_115

a name that numpy removed, seen in undated source:
  files:
    lab.py: |
      import numpy as np
      def answer(): return np.int(42.5)

a name that numpy removed, met only in the call:
  rules: [removed_name]
  date: 2024-03-01
  files:
    lab.py: |
      import numpy
      def answer(): return getattr(numpy, "int")(42.5)

one removed name hides the next:
  rules: [removed_name, removed_name]
  date: 2025-03-01
  files:
    requirements.txt: six==1.16.0  # with a pin, the plan keeps to the commit's date
    lab.py: |
      import pandas as pd
      from scipy.integrate import trapz
      def answer(): return int(trapz([v for _, v in pd.Series([42, 42]).iteritems()]))

a module that scikit-learn removed:
  rules: [removed_name]
  date: 2022-03-01
  files:
    requirements.txt: six==1.12.0  # with a pin, the plan keeps to the commit's date
    lab.py: |
      from sklearn.externals import joblib
      def answer(): return 42

a name that the standard library removed:
  rules: [removed_name]
  date: 2024-03-01
  python: "3.9"
  files:
    lab.py: |
      import collections
      def answer(): return 42 * isinstance({}, collections.Mapping)

a removed name that no rule knows:
  rules: [another_time]
  date: 2023-03-01
  files:
    lab.py: |
      from jinja2 import contextfunction
      def answer(): return 42

a function that is newer than its repository:
  rules: [another_time]
  date: 2019-03-01
  files:
    lab.py: "def answer(): return 42"
  tool: |
    import lab, statistics
    return int(statistics.NormalDist(lab.answer()).mean)

a package that is newer than the repository:
  rules: [newer_than_the_date]
  date: 2020-08-01
  files:
    requirements.txt: tomli
    lab.py: "def answer(): return 42"
  tool: |
    import lab, tomli
    return lab.answer()

a release with misspelt metadata:
  rules: [misspelt_metadata]
  date: 2018-06-01
  files:
    lab.py: |
      import pandas as pd
      def answer(): return int(pd.Series([42]).as_matrix()[0])

Python 2:
  date: 2014-03-01
  python: "2.7"
  files:
    lab.py: "import cPickle\ndef answer():\n\tprint 'working'\n        return sum(xrange(10)) - 7 / 2\n"

Python 2 with a C extension, numpy in its setup.py and a dependency that has no wheel:
  date: 2013-05-01
  python: "2.7"
  files:
    setup.py: |
      import numpy
      from distutils.core import Extension
      from setuptools import setup
      print "building"
      setup(name="lab", version="1", py_modules=["lab"], install_requires=open("needs.txt").read().split(),
            ext_modules=[Extension("fast", ["fast.c"], include_dirs=[numpy.get_include()])])
    needs.txt: docopt
    fast.c: |
      #include <Python.h>
      static PyObject *six(PyObject *self, PyObject *args) { return PyInt_FromLong(6); }
      static PyMethodDef methods[] = {{"six", six, METH_NOARGS, ""}, {NULL}};
      PyMODINIT_FUNC initfast(void) { Py_InitModule("fast", methods); }
    lab.py: |
      import docopt, fast, numpy
      def answer(): return fast.six() * int(numpy.__version__.split(".")[1])

Python 2 with a download on first use:
  rules: [downloads_on_first_use, downloads_on_first_use]
  date: 2014-03-01
  python: "2.7"
  files:
    lab.py: |
      import urllib, urllib2
      def answer():
          return int(urllib2.urlopen("{site}/six.txt").read()) * int(open(urllib.urlretrieve("{site}/seven.txt")[0]).read())

Python 2 on a Python 3 that the user chose:
  patched: true
  date: 2014-03-01
  options: { python: "3.6" }
  python: "3.6"
  files:
    lab.py: "def answer():\n    print 'working'\n    return 42\n"

Python 2 that looks like Python 3:
  rules: [python2]
  date: 2018-03-01
  python: "2.7"
  files:
    lab.py: "def answer(): return sum(value for _, value in {1: 85 / 2}.iteritems())"

Python 3 that looks like Python 2:
  rules: [python3]
  date: 2016-03-01
  python: "3.5"
  files:
    lab.py: "def answer():\n    first, *rest = [84, 1]\n    return int(first / 2)\n"

setup.py imports numpy and Cython undeclared:
  date: 2021-09-01
  files:
    setup.py: |
      import numpy
      from Cython.Build import cythonize
      from setuptools import setup
      setup(name="lab", version="1", ext_modules=cythonize("lab.pyx"), include_dirs=[numpy.get_include()])
    lab.pyx: "def answer(): return 42"

setup.py imports something unfamiliar:
  quick: true
  rules: [undeclared_build_dependency]
  date: 2024-03-01
  python: "3.11"
  files:
    setup.py: |
      import inflection
      from setuptools import setup
      setup(name="lab", version="1", py_modules=["lab"])
    lab.py: &plain "def answer(): return 42"

setup.py uses pip's internals:
  rules: [pip_internals]
  date: 2020-05-25
  files:
    setup.py: |
      from pip.req import parse_requirements
      from setuptools import setup
      setup(name="lab", version="1", py_modules=["lab"], install_requires=[str(r.req) for r in parse_requirements("requirements.txt", session=1)])
    requirements.txt: six==1.15.0
    lab.py: *six_115

setup.py uses distutils on today's Python:
  files:
    setup.py: |
      from distutils.core import setup
      setup(name="lab", version="1", py_modules=["lab"])
    lab.py: *plain

setup.py uses use_2to3:
  rules: [old_setuptools_features]
  date: 2022-03-01
  files:
    setup.py: |
      from setuptools import setup
      setup(name="lab", version="1", py_modules=["lab"], use_2to3=True, classifiers=["Programming Language :: Python :: 3"])
    lab.py: "def answer(): return sum(xrange(10)) - 3"

setup.py uses pkg_resources:
  rules: [pkg_resources_removed]
  files:
    setup.py: |
      import pkg_resources
      from setuptools import setup
      setup(name="lab", version="1", py_modules=["lab"])
    lab.py: *plain

setup.py reads a file that is not there:
  rules: [file_left_out]
  date: 2024-03-01
  files:
    setup.py: |
      from setuptools import setup
      setup(name="lab", version="1", py_modules=["lab"], long_description=open("docs/README.rst").read())
    lab.py: *plain

the version comes from setuptools_scm:
  date: 2024-03-01
  files:
    setup.py: |
      from setuptools import setup
      setup(name="lab", use_scm_version=True, setup_requires=["setuptools_scm"], py_modules=["lab"])
    lab.py: *plain

the version comes from git describe:
  rules: [missing_program, version_from_git]
  date: 2024-03-01
  files:
    setup.py: |
      import subprocess
      from setuptools import setup
      setup(name="lab", version=subprocess.check_output(["git", "describe"]).decode().strip(), py_modules=["lab"])
    lab.py: *plain

packaging that cannot be mended:
  rules: [packaging_is_broken]
  date: 2024-03-01
  files:
    setup.py: |
      from setuptools import setup
      assert 0, "only for the author's machine"
      setup(name="lab", install_requires=["six==1.15.0"])
    lab.py: *six_115

packaging that forgets a subpackage:
  rules: [module_elsewhere_in_the_source]
  date: 2021-09-01
  files:
    setup.py: |
      from setuptools import setup
      setup(name="lab", version="1", packages=["lab"])
    lab/__init__.py: "from lab.inner import answer"
    lab/inner/__init__.py: *plain

packaging that forgets a data file:
  rules: [data_left_out]
  date: 2021-09-01
  files:
    setup.py: |
      from setuptools import setup
      setup(name="lab", version="1", packages=["lab"])
    lab/__init__.py: |
      import os
      def answer(): return int(open(os.path.join(os.path.dirname(__file__), "table.dat")).read())
    lab/table.dat: "42"

stale generated C:
  rules: [stale_generated_c]
  date: 2024-03-01
  files:
    setup.py: &extension |
      from setuptools import Extension, setup
      setup(name="lab", version="1", ext_modules=[Extension("lab", ["lab.c"])])
    lab.pyx: *plain
    lab.c: |
      /* Generated by Cython 0.25 */
      #include "Python.h"
      #include "longintrepr.h"
  patched: true

C that today's compiler rejects:
  rules: [compiler_too_strict]
  date: 2024-03-01
  files:
    Makefile: "answer: a.c b.c\n\tgcc -o answer a.c b.c\n"
    a.c: "#include <stdio.h>\nint shared; int main() { printf(\"%d\", shared + 42); }"
    b.c: "int shared;"
  tool: &program |
    import subprocess
    return int(subprocess.check_output(["answer"]))

a CMake project that includes a library's header:
  date: 2024-03-01
  python: "3.11"
  files:
    CMakeLists.txt: "cmake_minimum_required(VERSION 2.8)\nproject(lab C)\nadd_executable(answer a.c)\ntarget_link_libraries(answer z)"
    a.c: "#include <stdio.h>\n#include <zlib.h>\nint main() { printf(\"%lu\", crc32(0, 0, 0) + 42); }"
  tool: *program

a program whose only build instructions are in the README:
  date: 2024-03-01
  files:
    README.md: "Compile it:\n\n    $ g++ a.cpp -o answer -O2\n"
    a.cpp: "#include <iostream>\nint main() { std::cout << 42; }"
  tool: *program

a header and a library that only the build reveals:
  rules: [missing_header, missing_library]
  date: 2024-03-01
  files:
    Makefile: "answer: a.c\n\tgcc -include gmp.h -o answer a.c -lgmp -lfftw3\n"
    a.c: "#include <stdio.h>\nint main() { printf(\"42\"); }"
  tool: *program

Fortran that the tool compiles itself:
  rules: [no_compiler]
  date: 2024-03-01
  files:
    lab.py: |
      import subprocess
      def answer():
          open("a.f90", "w").write("print *, 42\nend\n")
          return int(subprocess.check_output("gfortran a.f90 && ./a.out", shell=True))

Fortran through numpy.distutils:
  date: 2018-06-01
  files:
    setup.py: |
      from numpy.distutils.core import Extension, setup
      setup(name="lab", version="1", ext_modules=[Extension("lab", ["lab.f90"])])
    lab.f90: "integer function answer()\n  print *, 'working'\n  answer = 42\nend\n"

a project built with meson:
  date: 2024-03-01
  files:
    pyproject.toml: |
      [build-system]
      requires = ["meson-python", "cython"]
      build-backend = "mesonpy"
      [project]
      name = "lab"
      version = "1"
    meson.build: "project('lab', 'c', 'cython')\nimport('python').find_installation(pure: false).extension_module('lab', 'lab.pyx', install: true)"
    lab.pyx: *plain

a shared library loaded at run time:
  rules: [missing_library]
  date: 2024-03-01
  files:
    lab.py: |
      import ctypes
      def answer(): return 42 * bool(ctypes.CDLL("libglpk.so.40"))

an external program:
  rules: [missing_program]
  date: 2024-03-01
  files:
    lab.py: |
      import subprocess
      def answer(): return int(subprocess.check_output(["jq", "-n", "6*7"]))

an R package with an undeclared dependency:
  rules: [missing_r_package]
  date: 2024-03-01
  files:
    DESCRIPTION: "Package: lab\nVersion: 1.0\nImports: stats, glue (>= 1.0)\n"
    NAMESPACE: "export(answer)"
    R/lab.R: "answer <- function(x, by) sum(x) * by + nchar(glue::glue('')) + 0 * length(magrittr::add(1, 1))"
  options: {wrap: "lab::answer"}
  call: [[[3, 4]], {by: 6}]
  examples: ">>> answer([3, 4], by=6)\n42"

undeclared and optional imports:
  rules: [undeclared_import, undeclared_import]
  date: 2024-03-01
  python: "3.11"
  files:
    lab.py: |
      import yaml, inflection
      def answer():
          try:
              import tabulate
          except ImportError:
              raise ImportError("Missing optional dependency 'tabulate'.") from None
          return 42

an optional import whose absence shows only later:
  rules: [optional_import_is_needed]
  date: 2024-03-01
  files:
    lab.py: |
      try:
          from yaml import safe_load
      except ImportError:
          print("YAML will not work")
      def answer(): return safe_load("42")

a renamed distribution:
  date: 2024-03-01
  files:
    requirements.txt: "bs4==0.0.1\nsklearn==0.0"
    lab.py: "import bs4, sklearn\ndef answer(): return 42"

a renamed distribution behind setup.py:
  rules: [renamed_distribution]
  date: 2024-03-01
  files:
    setup.py: |
      from setuptools import setup
      setup(name="lab", version="1", py_modules=["lab"], install_requires=["P" + "IL"])
    lab.py: "import PIL\ndef answer(): return 42"

impossible pins, and a package that never was:
  quick: true
  rules: [impossible_pin, impossible_pin, not_on_the_index]
  date: 2024-03-01
  python: "3.11"
  files:
    requirements.txt: "six==1.99.9\nthe-labs-own-helpers @ {site}/gone.tar.gz"
    lab.py: *six

a yanked pin:
  date: 2024-09-01
  files:
    requirements.txt: "requests==2.32.0"
    lab.py: "import requests\ndef answer(): return 42"

pins that contradict each other:
  rules: [conflicting_pins]
  date: 2024-03-01
  files:
    requirements.txt: "python-dateutil==2.8.2\nsix==1.4.1"
    lab.py: *six

a pin with no wheel for any usable Python:
  rules: [impossible_pin]
  date: 2017-09-01
  files:
    requirements.txt: "numpy==1.5.1"
    lab.py: "import numpy\ndef answer(): return 42"

a range with no wheel for any usable Python:
  rules: [no_wheel]
  date: 2017-09-01
  files:
    requirements.txt: "numpy<1.6"
    lab.py: "import numpy\ndef answer(): return 42"

a dependency whose setup.py imports what it does not declare:
  rules: [undeclared_build_dependency]
  date: 2024-03-01
  sdist:
    setup.py: |
      import inflection
      from setuptools import setup
      setup(name="helper", version="1", py_modules=["helper"])
    helper.py: *plain
  files:
    requirements.txt: "helper @ {site}/helper-1.tar.gz"
    lab.py: "from helper import answer"

a dependency that does not build:
  rules: [dependency_does_not_build]
  date: 2024-03-01
  files:
    requirements.txt: "MarkupSafe==0.9"
    lab.py: "import markupsafe\ndef answer(): return 42"

a pip freeze from a conda environment:
  date: 2024-03-01
  files:
    requirements.txt: |
      six==1.15.0
      toolz @ file:///home/conda/feedstock_root/build_artifacts/toolz_1600973991856/work
      pkg-resources==0.0.0
      mkl-fft==1.2.0
      pywin32==227
      -e .
    lab.py: *six_115

a conda export from Windows:
  date: 2021-03-01
  python: "3.8"
  files:
    environment.yml: |
      dependencies:
        - python=3.8.5=h5fd99cc_1
        - six=1.15.0=py38haa95532_0
        - vs2015_runtime=14.16.27012=hf0eaf9b_3
        - wincertstore=0.2=py38_0
        - cudatoolkit=10.2.89=h74a9793_1
        - zeromq=4.3.3=ha925a31_3
      prefix: C:\Users\lab
    lab.py: *six_115

a conda package that conda-forge lacks in that version:
  rules: [conda_cannot_solve, conda_cannot_solve]
  date: 2024-03-01
  files:
    environment.yml: "dependencies: [jq=0.1.77]"
    lab.py: |
      import subprocess
      def answer(): return int(subprocess.check_output(["jq", "-n", "6*7"]))

CUDA pins on a CPU:
  rules: [gpu_build_on_a_cpu]
  date: 2024-03-01
  files:
    requirements.txt: "nvidia-cublas-cu12==12.1.3.1\nsix==1.15.0+cu121"
    setup.py: |
      from setuptools import setup
      setup(name="lab", version="1", py_modules=["lab"], install_requires=["cupy-cuda12x", "six"])
    lab.py: *six_115

torch on a CPU:
  rules: [torch_for_a_cpu]
  date: 2024-09-01
  files:
    requirements.txt: "torch==2.4.0+cu121"
    lab.py: |
      import torch
      def answer(): return int(torch.tensor([6, 7]).prod()) * (torch.version.cuda is None)

a plotting back end that wants a display:
  rules: [wants_a_display]
  date: 2022-03-01
  files:
    lab.py: |
      import matplotlib
      BACKEND = "TkAgg"
      matplotlib.use(BACKEND)
      import matplotlib.pyplot as plt
      def answer():
          plt.plot([1]); plt.show()
          return 42

code that writes beside itself and reads from its own folder:
  quick: true
  rules: [reads_from_its_own_folder]
  date: 2024-03-01
  python: "3.11"
  files:
    lab.py: |
      def answer():
          open(__file__ + ".log", "w").write("ran")
          return int(open(__name__.replace("lab", "data") + "/table.txt").read())
    data/table.txt: "42"

a path of the authors' machine, and a window:
  rules: [paths_of_another_machine, written_for_a_display]
  date: 2024-03-01
  files:
    lab.py: |
      def show(image): cv2.imshow("result", image)
      def answer(): return int(open("/home/ada/lab/data/table.txt").read())
    data/table.txt: "42"

a path of the authors' machine that goes straight to C:
  rules: [paths_of_another_machine, path_goes_to_a_library]
  patched: true
  date: 2024-03-01
  files:
    lab.py: |
      import io
      def answer(): return int(io.FileIO("/home/ada/lab/data/table.txt").read())
    data/table.txt: "42"

a window that the code does not name:
  rules: [opens_a_window_elsewhere]
  date: 2024-03-01
  files:
    lab.py: |
      from cv2 import namedWindow
      def answer(): return namedWindow("result") or 42

files that the README links to, of which one is gone:
  rules: [weights_are_linked, linked_file_cannot_be_had, paths_of_another_machine, file_is_not_in_the_repository, paths_of_another_machine]
  date: 2024-03-01
  files:
    README.md: "Get [net.pt]({site}/six.txt) and {site}/seven.txt, and for training {site}/start.pt."
    lab.py: |
      def train(): return open("start.pt")
      def answer(): return int(open("net.pt").read()) * int(open("seven.txt").read())

torch code for a GPU:
  rules: [torch_for_a_cpu, written_for_a_gpu]
  date: 2022-04-01
  files:
    lab.py: |
      import torch
      def answer(): return int(torch.tensor([6, 7]).cuda().prod())

torch code that is told of its GPU by the caller:
  rules: [torch_for_a_cpu, asks_for_a_gpu]
  date: 2022-04-01
  tool: |
    import lab
    return lab.answer("CUDA".lower())
  files:
    lab.py: |
      import torch
      def answer(device): return int(torch.tensor([6, 7], device=device).prod())

code that downloads on first use:
  quick: true
  rules: [downloads_on_first_use, downloads_on_first_use]
  date: 2024-03-01
  python: "3.11"
  files:
    lab.py: |
      import requests, urllib.request
      def answer():
          path, _ = urllib.request.urlretrieve("{site}/six.txt")
          return int(open(path).read()) * int(requests.get("{site}/seven.txt").text)

weights in a format that is newer than the code:
  rules: [weights_need_a_reader]
  date: 2023-02-01
  options: {asset: "hf:distilbert/distilgpt2:config.json"}
  files:
    lab.py: |
      import transformers
      def answer():
          return 7 * transformers.AutoConfig.from_pretrained("distilbert/distilgpt2").n_layer * transformers.utils.is_safetensors_available()

a method that lives in a notebook:
  date: 2024-03-01
  files:
    method.ipynb: |
      {"cells": [{"cell_type": "code", "source": ["!pip install six==1.15.0\n", "import six\n", "%time slow()"]},
                 {"cell_type": "code", "source": "def answer(): return 42 * (six.__version__ == '1.15.0')\nanswer(1 / 0)"}]}
  tool: |
    import toolmaker_notebooks
    return toolmaker_notebooks.run("method.ipynb")["answer"]()

a mirror that does not date its files:
  date: 2023-08-01
  undated_index: true
  rules: [index_has_no_dates]
  python: "3.11"
  files:
    lab.py: "def answer(): return 42"

f2py in the README, on a Python that needs meson for it:
  date: 2024-09-01
  python: "3.12"
  files:
    README.md: "```\ngit clone https://example.org/lab\nsudo apt install gfortran\nf2py -c -m pairs pairs.f90\n```"
    pairs.f90: &fortran "integer function answer()\n  answer = 42\nend\n"
    lab.py: &pairs "from pairs import answer"

a library for ctypes, made in a subfolder:
  quick: true
  date: 2024-03-01
  python: "3.11"
  files:
    INSTALL: "cd native\nmake lib\nmake results\n"
    native/Makefile: "results: lib\n\tpython train.py\nlib: core.c\n\t$(CC) -shared -fPIC -o libcore.so core.c\n"
    native/core.c: &core "int answer(void) { return 42; }\n"
    lab.py: |
      import ctypes, os
      answer = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "native/libcore.so")).answer

an install script that also installs packages and trains, saved on Windows:
  date: 2024-03-01
  files:
    README.md: "Run `./install.sh`."
    install.sh: "set -e\r\nsudo apt-get install gcc\r\npip install no-index-has-this --no-index\r\ncd $(dirname $0)\r\ngcc a.c -o answer\r\npython train.py\r\n"
    a.c: &prints "#include <stdio.h>\nint main() { printf(\"42\"); }\n"
  tool: *program

CMake in a subfolder:
  date: 2024-03-01
  files:
    README.md: "    cd solver && mkdir out && cd out\n    cmake ..\n    make\n    sudo make install"
    solver/CMakeLists.txt: "project(lab C)\nadd_executable(answer a.c)\ninstall(TARGETS answer DESTINATION bin)"
    solver/a.c: *prints
  tool: *program

javac in the README:
  date: 2024-03-01
  files:
    README.md: "    javac -d classes java/*.java"
    java/Answer.java: "class Answer { public static void main(String[] a) { System.out.print(42); } }"
    lab.py: |
      import os, subprocess
      def answer(): return int(subprocess.check_output(["java", "-cp", os.path.dirname(__file__) + "/classes", "Answer"]))

an extension that is meant to be built in place:
  date: 2024-03-01
  files:
    README.md: "    python setup.py build_ext --inplace"
    setup.py: |
      from Cython.Build import cythonize
      from setuptools import setup
      setup(name="fast", ext_modules=cythonize("lab/fast.pyx"))
    lab/__init__.py: "from .fast import answer"
    lab/fast.pyx: *plain

a setup.py that only compiles:
  rules: [setup_only_compiles]
  date: 2024-03-01
  files:
    setup.py: |
      from Cython.Build import cythonize
      from setuptools import setup
      setup(ext_modules=cythonize("fast.pyx"))
    fast.pyx: *plain
    lab.py: "from fast import answer"

Fortran that nothing says how to build:
  rules: [own_part_is_not_built]
  departs: compiled with the default options
  date: 2019-02-11
  files:
    src/sizes.f90: "module sizes\n  integer, parameter :: six = 6\nend module\n"
    src/pairs.f90: "integer function answer()\n  use sizes\n  answer = 7 * six\nend\n"
    lab.py: *pairs

Cython that nothing says how to build:
  rules: [own_part_is_not_built]
  date: 2024-03-01
  files:
    lab/__init__.py: "from . import fast\nanswer = fast.answer"
    lab/fast.pyx: "cimport numpy\ndef answer(): return 42"

a program whose Makefile no README mentions, for another compiler:
  rules: [own_part_is_not_built, authors_compiler]
  departs: with gfortran, where its build asks for ifort
  date: 2024-03-01
  files:
    model/Makefile: "FC = ifort\nsolve: a.f90\n\t$(FC) a.f90 -o solve\n"
    model/a.f90: "print *, 42\nend\n"
    lab.py: |
      import os, subprocess
      def answer(): return int(subprocess.check_output([os.path.dirname(__file__) + "/model/solve"]))

a line for Intel's MPI compiler, with its options and the authors' own bin folder:
  rules: [authors_compiler, no_portability_module, mpi_module_too_strict]
  departs: with mpifort, where its build asks for mpiifort
  date: 2024-03-01
  files:
    README.md: "In the folder 'src', do:\n(1)  mpiifort -fp-model precise -r8 -xHost a.f90 -o ~/bin/solve\n"
    src/a.f90: |
      use ifport
      use mpi
      real :: x, state(8)
      call mpi_init(ierr)
      call mpi_comm_size(mpi_comm_world, n, ierr)
      if (n > 1) call mpi_recv(x, 1, mpi_real8, 1, 0, mpi_comm_world, state, ierr)
      if (makedirqq('a b')) call system('touch "a b/1" "a b/2"')
      n = n + delfilesqq('a b/*')
      if (deldirqq('a b')) print *, 31 + n + kind(x)
      call mpi_finalize(ierr)
      end
    lab.py: &solve |
      import subprocess
      def answer(): return int(subprocess.check_output(["solve"]))

a constant for a long integer and a length without brackets, which only Intel's Fortran takes:
  rules: [short_constant, length_without_brackets]
  patched: true
  date: 2024-03-01
  files:
    README.md: "`gfortran a.f90 -o solve`"
    a.f90: |
      integer, parameter :: width = 3
      character word*width
      CALL show(abs(-1), 40, 2, -1)
      contains
      subroutine show(a, b, c, d)
        integer(kind=8), intent(in) :: b, d
        integer a, c
        print *, a + b + c + d
      end subroutine
      end
    lab.py: *solve

a Makefile for MPI:
  rules: [no_mpi]
  date: 2024-03-01
  files:
    README.md: Run `make`.
    Makefile: "solve: a.c\n\tmpicc a.c -o solve\n"
    a.c: |
      #include <mpi.h>
      #include <stdio.h>
      int main() { int n; MPI_Init(0, 0); MPI_Comm_size(MPI_COMM_WORLD, &n); printf("%d", 41 + n); MPI_Finalize(); }
    lab.py: *solve

a Julia script that loads a package which cannot be had:
  rules: [julia_packages_out_of_reach]
  departs: Unregistered could not be installed
  date: 2024-03-01
  files:
    lab.jl: "using Unregistered\nanswer() = 42\n"
    Empty/Registry.toml: "name = 'Empty'\nuuid = '0b6d6c1e-5a52-4c0e-9d57-3f2a5e7c9a12'\n[packages]\n"
  options:
    wrap: lab.jl::answer
    prepare: mkdir -p "$CONDA_PREFIX/share/julia/registries" && cp -r Empty "$CONDA_PREFIX/share/julia/registries"
  examples: ">>> answer()\n42"

a stated build that fails, and that the code does not need:
  rules: [build_may_be_needless]
  departs: failed and was left out
  date: 2024-03-01
  files:
    README.md: "The viewer: `gcc viewer.c -o viewer`"
    viewer.c: "int main() { return 0 }"
    lab.py: *plain

a Makefile builds the shared library that setup.py links against:
  rules: [own_part_is_not_built]
  date: 2024-03-01
  files: &linked
    core/Makefile: "libcore.so: core.c\n\t$(CC) -shared -fPIC $(FLAGS) -o $@ $<\n"
    core/core.c: *core
    setup.py: |
      from setuptools import Extension, setup
      setup(name="lab", version="1", ext_modules=[Extension("lab", ["lab.c"], libraries=["core"], library_dirs=["core"])])
    lab.c: |
      #include <Python.h>
      int answer(void);
      static PyObject *call(PyObject *self, PyObject *args) { return PyLong_FromLong(answer()); }
      static PyMethodDef methods[] = {{"answer", call, METH_NOARGS, ""}, {NULL}};
      static PyModuleDef module = {PyModuleDef_HEAD_INIT, "lab", "", -1, methods};
      PyMODINIT_FUNC PyInit_lab(void) { return PyModule_Create(&module); }

the user runs that make:
  rules: [build_comes_too_late]
  date: 2024-03-01
  options: {run: "make -C core VALUE=42"}
  files:
    <<: *linked
    core/Makefile: "VALUE = 1\nlibcore.a: core.c\n\t$(CC) -fPIC -DVALUE=$(VALUE) -c core.c\n\tar rcs $@ core.o\n"
    core/core.c: "int answer(void) { return VALUE; }\n"

setup.py runs autoreconf:
  rules: [missing_program]
  date: 2024-03-01
  files:
    configure.ac: "AC_INIT([lab], [42])\nAM_INIT_AUTOMAKE([foreign])\nAC_CONFIG_FILES([Makefile lab.py])\nAC_OUTPUT\n"
    Makefile.am: ""
    lab.py.in: "def answer(): return @PACKAGE_VERSION@\n"
    setup.py: |
      import subprocess
      from setuptools import setup
      subprocess.check_call("autoreconf -i && ./configure", shell=True)
      setup(name="lab", version="1", py_modules=["lab"])

a compiled package that is younger than the numpy beside it:
  rules: [newer_than_the_date, late_binary_may_not_fit, numpy_is_too_old]
  date: 2020-08-01
  files:
    requirements.txt: "numpy\nrdkit"
    lab.py: &rdkit |
      from rdkit import Chem
      def answer(): return 21 * int(Chem.GetDistanceMatrix(Chem.MolFromSmiles("CCO")).max())

the same from a conda file with another name:
  rules: [authors_had_it_from_conda]
  date: 2020-08-01
  python: "3.8"
  files:
    requirements.yml: "channels: [conda-forge]\ndependencies: [python=3.8, rdkit=2020.03]"
    lab.py: *rdkit
