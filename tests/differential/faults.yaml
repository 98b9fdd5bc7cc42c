# Each fault is put back by one edit under jupyter_toolmaker/: the file, its text, what replaces it, and the tests that must then fail.
modules are imported ahead of the code that prepares them:
  [sandbox/guest/fork_safety.py, "return known and not", "return not", "new and setting and before and the and import"]
a script is imported ahead of its arguments:
  [sandbox/guest/fork_safety.py, "return known and not", "return not", "new and script"]
forks share an open file:
  [sandbox/guest/fork_safety.py, "if set(descriptors()) - set(before):", "if False:", "new and opened and file"]
forks share a database:
  [sandbox/guest/fork_safety.py, "if set(descriptors()) - set(before):", "if False:", "new and database"]
forks share memory:
  [sandbox/guest/fork_safety.py, '== "rw-s"', '== ""', "new and shared"]
forks lose a thread and share a socket:
  [sandbox/guest/warming.py, "why = fork_safety.obstacle(before)", "why = ''", "new and socket"]
scratch that an import made is shared:
  [sandbox/guest/warming.py, 'elif seen and seen["wrote"]:', 'elif seen and seen["wrote"] and not open_ahead(seen):', "new and scratch"]
the time of an import is kept:
  [sandbox/guest/fork_safety.py, '"modules": summaries', '"modules": {}', "new and time and import"]
a number drawn on import is kept:
  [sandbox/guest/random_state.py, "return not any(", "return True or any(", "new and hidden"]
forks draw the same numbers:
  [sandbox/guest/random_state.py, "else g.reseed", "else None", "new and generators and made"]
forks lose a seed:
  [sandbox/guest/random_state.py, "g.restore if g.state in seeded else", "", "new and generators and seeded"]
a library misses a variable:
  [sandbox/guest/tool_call.py, "if Opened.libraries and not self._later and variables() != before:", "if False:", "new and variable"]

an existing output file looks absent:
  [calling/copies.py, "self.files[name] = status", "pass", &files "new and left_as_natively"]
an existing output folder looks empty:
  [calling/copies.py, 'self._show(f"{name}/{entry}", f"{path}/{entry}")', "pass", *files]
written links are dropped:
  [calling/delivery.py, "os.symlink(target, path)", "pass", *files]
empty folders are dropped:
  [calling/delivery.py, "self._make_folder(self.places[name])", "pass", *files]
an output that is a link is replaced:
  [calling/file_view.py, 'elif name != "." and os.path.islink(real):', "elif False:", *files]
a file left open arrives empty:
  [sandbox/guest/shutdown.py, "found.append(files[status.st_dev, status.st_ino])", "pass", *files]
a thread's file is lost:
  [sandbox/guest/shutdown.py, "threading._shutdown()", "pass", *files]
a path in a new folder lands elsewhere:
  [calling/file_view.py, "if len(self.outputs) >= _GUESSES or", "if not os.path.isdir(os.path.dirname(path)) or", *files]
links in an input folder dangle:
  [calling/calls.py, "view.follow_links()", "pass", *files]
a pattern finds nothing:
  [calling/file_view.py, "if not (glob.has_magic(text) and", "if not (False and", *files]
a database loses the rows in its log:
  [calling/file_sets.py, '("-wal", "-shm", "-journal")', '("-journal",)', *files]
paths in keys and tables lead nowhere:
  [calling/file_view.py, "and not self._is_cell_a_path(text, role)", "", *files]
text that names a file is rewritten:
  [sandbox/guest/workspace.py, 'or text.startswith("~"):', "or is_input:", *files]
the cache misses a granted folder:
  [calling/result_cache.py, '"folders": folders', '"folders": ""', "new and remembered"]

changes in place are lost:
  [calling/arguments.py, "update(self.objects[number], content, kept)", "pass", "new and test_values and changed"]
a MultiIndex loses its level order:
  [sandbox/guest/data_pandas.py, "return pd.MultiIndex(levels, codes, order, names, verify_integrity=True)",
   "return pd.MultiIndex.from_tuples(list(pd.MultiIndex(levels, codes)), names=names)", &values "new and test_values and back"]
a matrix becomes an array:
  [sandbox/guest/data_numpy.py, 'return {"viewed": [view, node]} if view else node', "return node", *values]
a Counter becomes a dict:
  [sandbox/guest/decoder.py, "return collections.Counter(dict(pairs))", "return dict(pairs)", *values]
attrs are dropped:
  [sandbox/guest/data_pandas.py, 'object.__setattr__(value, "attrs", attrs)', "pass", *values]
a fill value is dropped:
  [sandbox/guest/data_numpy.py, "array._fill_value = fill", "pass", *values]
holidays are dropped:
  [sandbox/guest/data_pandas.py, 'list(settings["holidays"])', "[]", *values]
a view of two fields gains a third:
  [sandbox/guest/data_numpy.py, 'return {"dict": [parts]}', 'return Encoder().encode(dtype.descr, "")', *values]
COO duplicates are summed:
  [sandbox/guest/data_numpy.py, "listed = value.tocoo()", "listed = value.tocsr().tocoo()", *values]
a subclass passes as its base:
  [sandbox/guest/encoder.py, "if type(value) in kinds or", "if True or", *values]
the kernel's time zone is ignored:
  [sandbox/time_zone.py, 'if (name := os.environ.get("TZ")) is not None:', 'if name := "UTC":', "new and local and time"]
tzlocal() shifts:
  [sandbox/guest/data_datetime.py, 'return importlib.import_module("dateutil.tz").tzlocal()', "return fixed(0)", *values]
the year 1500 wraps round:
  [sandbox/guest/data_pandas.py, "if wrong.any():", "if False:", "2018 and test_values and back"]
nanoseconds are lost:
  [sandbox/guest/data_pandas.py, "if isinstance(value, pd.Timedelta):", "if isinstance(value, pd.Timedelta) and (value := value.floor('us')) is not None:", *values]
long integers fail:
  [sandbox/guest/encoder.py, "_LONGEST_DECIMAL = 10**600", "_LONGEST_DECIMAL = 10**6000", *values]
