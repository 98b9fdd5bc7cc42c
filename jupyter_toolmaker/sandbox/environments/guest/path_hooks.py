"""Passing the paths that Python and its libraries are given through `authors_paths.py`."""

import functools
import importlib
import io
import json
import os
import pkgutil
import re
import sys
import types
from typing import Any, Callable, Dict

finding: Any = importlib.import_module("_toolmaker_authors_paths")
users: Any = importlib.import_module("_toolmaker_users_paths")

_OS = {
    "look": "stat lstat access chdir remove rmdir unlink readlink chmod utime",
    "write": "mkdir makedirs",
}
# These hand a path to C, where no hook of Python's sees it.
_LIBRARIES = {
    "ctypes": "CDLL",
    "cv2": "imread imreadmulti imwrite VideoCapture CascadeClassifier FileStorage",
    "fiona": "open",
    "h5py": "File",
    "lightgbm": "Booster",
    "lxml.etree": "parse",
    "netCDF4": "Dataset",
    "numpy": "fromfile",
    "osgeo.gdal": "Open OpenEx",
    "pandas": "read_csv read_table",
    "pyarrow.feather": "read_table read_feather",
    "pyarrow.parquet": "read_table ParquetFile",
    "pyogrio": "read_dataframe",
    "pysam": "AlignmentFile FastaFile FastxFile TabixFile VariantFile",
    "rasterio": "open",
    "rdkit.Chem": "MolFromMolFile MolFromMol2File MolFromPDBFile",
    "safetensors.torch": "load_file",
    "SimpleITK": "ReadImage",
    "soundfile": "SoundFile",
    "sqlite3": "connect",
    "tables": "open_file",
    "torch.jit": "load",
}
_PATH_NAMES = ("file", "path", "name", "filename", "filepath_or_buffer", "database", "source", "model_file")
_WORD = r"""[^\s"'<>|;&()=]+"""


def _either_case(found: Any) -> str:
    text = str(found.group())
    return text if len(text) > 1 else "[" + text + text.swapcase() + "]"


class _Replaced:
    """Stands for a built-in function. Like the original, it is pickled by name and never becomes a method."""

    def __init__(self, owner: Any, name: str, around: Callable[..., Any]) -> None:
        self.__wrapped__, self._around = getattr(owner, name), around
        self.__name__ = self.__qualname__ = name
        self.__module__, self.__doc__ = owner.__name__, self.__wrapped__.__doc__
        for ability in ("fd", "dir_fd", "follow_symlinks", "effective_ids"):
            if self.__wrapped__ in getattr(os, "supports_" + ability, ()):
                getattr(os, "supports_" + ability).add(self)
        setattr(owner, name, self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._around(self.__wrapped__, *args, **kwargs)

    def __reduce__(self) -> str:
        return self.__name__


class _Entries:
    """What `os.scandir` returns, for entries of two folders."""

    def __init__(self, entries: Any) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def close(self, *_: Any) -> None:
        self._entries = iter(())

    __enter__, __exit__ = __iter__, close


class Hooks:
    def __init__(self, built_in: str) -> None:
        self.paths = finding.AuthorsPaths(json.loads(os.environ["TOOLMAKER_AUTHORS_PATHS"]), built_in)

    def _arguments(self, args: Any, kwargs: Dict[str, Any], use: str = "") -> Any:
        """`args` with the path mended, or else `kwargs` mended in place. With no `use`, the mode tells it."""
        if kwargs.get("dir_fd") is not None:
            return args
        mode = args[1] if len(args) > 1 else kwargs.get("mode")
        writing = isinstance(mode, users.TEXT) and re.match(r"[wax][bt+-]*$", mode)
        use = use or ("read" if not writing else "append" if "a" in str(mode) else "write")
        for name in _PATH_NAMES if not args else ():
            if name in kwargs:
                kwargs[name] = self.paths.mend(kwargs[name], use)
        return (self.paths.mend(args[0], use),) + args[1:] if args else args  # noqa: RUF005

    def _calling(self, use: str = "") -> Callable[..., Any]:
        def around(original: Any, *args: Any, **kwargs: Any) -> Any:
            args = self._arguments(args, kwargs, use)
            return original(*args, **kwargs)

        return around

    def _os_open(self, original: Any, path: Any, flags: int, *args: Any, **kwargs: Any) -> Any:
        use = "write" if flags & (os.O_TRUNC | os.O_EXCL) else "append" if flags & os.O_CREAT else "read"
        (path,) = self._arguments((path,), kwargs, use)
        return original(path, flags, *args, **kwargs)

    def _rename(self, original: Any, src: Any, dst: Any, **kwargs: Any) -> Any:
        if not kwargs:
            src, dst = self.paths.mend(src), self.paths.mend(dst, "write")
        return original(src, dst, **kwargs)

    def _list(self, original: Any, path: Any = ".") -> Any:
        theirs = self.paths.mend(path, "list")
        other = theirs is not path and self.paths.namesake(path)
        if not other:
            return original(theirs)
        # The working folder has one of that name too, for what the code wrote there or for a file of the user's.
        entries = {}
        for folder in (theirs, other):
            for entry in original(folder):
                name = getattr(entry, "name", entry)
                if folder is theirs or not users.is_users(None, os.path.join(folder, name)):
                    entries[name] = entry
        return list(entries.values()) if original.__name__ == "listdir" else _Entries(entries.values())

    def _importer(self, entry: str) -> Any:
        """Python asks this about each entry of `sys.path`."""
        folder = self.paths.mend(entry)
        if folder is entry or not os.path.isdir(folder):
            raise ImportError(entry)
        return pkgutil.get_importer(folder)

    def _glob(self, module: Any) -> None:
        def around(original: Any, pathname: Any, *args: Any, **kwargs: Any) -> Any:
            if isinstance(pathname, users.TEXT) and re.search(r"\\|^[A-Za-z]:/", pathname):
                folder, rest = re.match(r"((?:[^*?[]*[\\/])?)(.*)", pathname, re.DOTALL).groups()  # type: ignore[union-attr]
                found = self.paths.mend(folder)
                if found is not folder or (folder and "\\" not in folder and os.path.isdir(folder)):
                    pathname = os.path.join(found, re.sub(r"\[.*?\]|[A-Za-z]", _either_case, rest.replace("\\", "/")))
            return original(pathname, *args, **kwargs)

        _Replaced(module, "iglob", around)  # `glob` calls it

    def _in_a_command(self, command: Any) -> Any:
        if isinstance(command, (list, tuple)):
            return [self._word(word) for word in command]
        return re.sub(_WORD, lambda found: self._word(found.group()), command) if isinstance(command, str) else command

    def _word(self, word: Any) -> Any:
        """A word of a command. Only one that looks like a path is taken for one: `train` may be a subcommand."""
        text = users.text_of(word) or ""
        option, path = re.match(r"(-[\w-]+=|)(.*)", text, re.DOTALL).groups()  # type: ignore[union-attr]
        found = self.paths.mend(path) if re.search(r"[./\\]", path) else path
        return word if found is path else option + found

    def _subprocess(self, module: Any) -> None:
        original = module.Popen.__init__

        @functools.wraps(original, ("__name__", "__doc__"))
        def start(process: Any, args: Any, *rest: Any, **options: Any) -> None:
            if len(rest) < 9:  # or `cwd` and `env` are among them
                variables = os.environ if options.get("env") is None else options["env"]
                options["env"] = dict(variables, **{users.GIVEN: self.paths.for_children()})
                options["cwd"] = self.paths.mend(options.get("cwd"))
            original(process, self._in_a_command(args), *rest, **options)

        module.Popen.__init__ = start

    def _system(self, original: Any, command: Any) -> Any:
        os.putenv(users.GIVEN, self.paths.for_children())
        return original(self._in_a_command(command))

    def _library(self, names: str, module: Any) -> None:
        for name in (name for name in names.split() if hasattr(module, name)):  # old releases lack some
            original = getattr(module, name)
            if isinstance(original, type):
                setattr(module, name, self._class(original))
            else:
                _Replaced(module, name, self._calling("write" if "write" in name else ""))

    def _class(self, original: Any) -> Any:
        def mending(method: Any) -> Any:
            def mended(first: Any, *args: Any, **kwargs: Any) -> Any:
                args = self._arguments(args, kwargs)
                return method(first, *args, **kwargs)

            return mended

        if isinstance(vars(original).get("__init__"), types.FunctionType):
            original.__init__ = functools.wraps(vars(original)["__init__"])(mending(original.__init__))
            return original
        if not original.__flags__ & 1024:  # it cannot be subclassed
            return functools.partial(self._calling(), original)
        methods = {name: mending(getattr(original, name)) for name in ("__new__", "__init__")}
        own = {name: methods[name] for name in methods if getattr(original, name) is not getattr(object, name)}
        return type(original.__name__, (original,), dict(own, __module__=original.__module__, __slots__=()))

    def install(self) -> Dict[str, Any]:
        """Replace Python's own functions, and return what is to be done to other modules once they are imported."""
        builtins = sys.modules.get("builtins") if sys.version_info[0] > 2 else sys.modules["__builtin__"]
        for owner in (builtins, io):
            _Replaced(owner, "open", self._calling())
        arounds = {name: self._calling(use) for use, names in _OS.items() for name in names.split()}
        arounds.update(open=self._os_open, rename=self._rename, replace=self._rename, system=self._system)
        arounds.update(listdir=self._list, scandir=self._list)
        for name in (name for name in arounds if hasattr(os, name)):
            _Replaced(os, name, arounds[name])
        sys.path_hooks.insert(0, self._importer)
        mends: Dict[str, Any] = {name: functools.partial(self._library, names) for name, names in _LIBRARIES.items()}
        return dict(mends, glob=self._glob, subprocess=self._subprocess)


def install(built_in: str) -> Dict[str, Any]:
    return Hooks(built_in).install()
