# Each release's own tutorial: a file of its source, or an address. `modules` follow `%importtool SOURCE`,
# and `before` is what its documentation runs ahead of every page.
scanpy==1.6.0:
  field: single-cell
  file: https://raw.githubusercontent.com/scverse/scanpy-tutorials/7728f60dbbebc4f3b410c01892e5a38e8f43e748/plotting/core.ipynb
  modules: scanpy, matplotlib --with leidenalg
xarray==0.16.2: {field: climate, before: "import numpy as np, pandas as pd, xarray as xr", file: doc/weather-climate.rst, modules: xarray --with cftime --with netCDF4 --with scipy}
networkx==2.5: {field: networks, file: doc/tutorial.rst, modules: "networkx, matplotlib --with numpy"}
astropy==4.2: {field: astronomy, file: docs/coordinates/index.rst, modules: astropy --with scipy}
emcee==3.0.2: {field: MCMC, file: docs/_static/notebooks/quickstart.ipynb, modules: "emcee, matplotlib"}
scikit-learn==0.23.2: {field: machine learning, file: doc/tutorial/basic/tutorial.rst, modules: "sklearn, joblib"}
lmfit==1.0.1: {field: curve fitting, file: examples/doc_parameters_basic.py, modules: "lmfit, matplotlib"}
Pint==0.16.1: {field: units, file: docs/tutorial.rst, modules: pint --with numpy}
