"""Running torch code that was written for a GPU on a CPU."""

import functools
import os
import re
import sys
import time
from typing import Any, Callable, Dict

_FACTORIES = (
    "arange as_tensor asarray bartlett_window blackman_window empty empty_like empty_strided eye full full_like "
    "hamming_window hann_window kaiser_window linspace logspace normal ones ones_like rand rand_like randint "
    "randint_like randn randn_like randperm range scalar_tensor sparse_coo_tensor sparse_csr_tensor tensor "
    "tril_indices triu_indices zeros zeros_like set_default_device"
)
_METHODS = "new new_empty new_full new_ones new_tensor new_zeros"
_TYPES = "BFloat16 Bool Byte Char Double Float Half Int Long Short"
_WITHOUT_EFFECT = "set_device synchronize empty_cache reset_max_memory_allocated reset_peak_memory_stats"
_ZERO = "current_device memory_allocated max_memory_allocated memory_reserved max_memory_reserved memory_cached"


def _is_gpu(value: Any) -> bool:
    named = isinstance(value, (str, type(b"".decode()))) or type(value).__name__ == "device"
    return named and bool(re.match(r"cuda(:\d+)?$", str(value)))


def _on_cpu(value: Any) -> Any:
    """A device, or the name of a type of tensor, for a CPU. A bare number is that of a GPU."""
    if _is_gpu(value) or type(value) is int:
        return "cpu"
    return value.replace("torch.cuda.", "torch.") if isinstance(value, str) else value


def _replace(owner: Any, name: str, around: Callable[..., Any]) -> Any:
    original = getattr(owner, name)

    @functools.wraps(original, [one for one in ("__name__", "__doc__") if hasattr(original, one)])
    def replaced(*args: Any, **kwargs: Any) -> Any:
        return around(original, *args, **kwargs)

    if isinstance(owner, type(sys)):  # so that it is still pickled by name
        replaced.__module__, replaced.__qualname__ = owner.__name__, name
    setattr(owner, name, replaced)
    return original


def _with_device(original: Any, *args: Any, **kwargs: Any) -> Any:
    if "device" in kwargs:
        kwargs["device"] = _on_cpu(kwargs["device"])
    if "pin_memory" in kwargs:
        kwargs["pin_memory"] = False
    return original(*["cpu" if _is_gpu(value) else value for value in args], **kwargs)


def _moving(original: Any, moved: Any, *args: Any, **kwargs: Any) -> Any:
    return _with_device(original, moved, *(tuple(map(_on_cpu, args[:1])) + args[1:]), **kwargs)


def _copied(tensor: Any, gpu: bool) -> Any:
    """A move between devices copies, and code relies on that when it changes one of the two in place."""
    caller = sys._getframe(1)
    while caller.f_globals is globals():
        caller = caller.f_back  # type: ignore[assignment]
    if tensor.requires_grad or getattr(tensor, "_on_gpu", None) is gpu or _is_torchs(caller):
        return tensor
    copy = tensor.clone()
    copy._on_gpu = gpu
    return copy


def _is_torchs(frame: Any) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] == "torch"


def _to(original: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
    device, result = args[0] if args else kwargs.get("device"), _moving(original, tensor, *args, **kwargs)
    moves = _is_gpu(device) or type(device) is int or (isinstance(device, str) and device == "cpu")
    return _copied(tensor, device != "cpu") if result is tensor and moves else result


def _load(original: Any, f: Any, map_location: Any = None, *args: Any, **kwargs: Any) -> Any:
    return original(f, "cpu", *args, **kwargs)


def _nothing(*args: Any, **kwargs: Any) -> None:
    return None


class _Event:
    __init__ = synchronize = _nothing

    def record(self, stream: Any = None) -> None:
        self.time = time.time()

    def elapsed_time(self, end: Any) -> float:
        return float(end.time - self.time) * 1000


def _for_the_repository(answer: Any, original: Any, *args: Any, **kwargs: Any) -> Any:
    """torch and other libraries must still learn that there is no GPU."""
    caller = sys._getframe(2)
    own = os.path.abspath(caller.f_code.co_filename).startswith(os.environ.get("TOOLMAKER_REPO", "") + "/")
    return answer if own else original(*args, **kwargs)


def _cuda(torch: Any) -> None:
    cuda = torch.cuda
    for name in (kind + "Tensor" for kind in _TYPES.split() if hasattr(torch, kind + "Tensor")):
        setattr(cuda, name, getattr(torch, name))
    for names, answer in ((_WITHOUT_EFFECT, None), (_ZERO, 0), ("get_device_name", "CPU")):
        for name in (name for name in names.split() if hasattr(cuda, name)):
            _replace(cuda, name, functools.partial(lambda answer, *args, **kwargs: answer, answer))
    # These stay the classes that they are, since torch checks their bases.
    cuda.Event.__new__ = staticmethod(lambda *args, **kwargs: _Event())
    cuda.device.__init__ = cuda.device.__enter__ = cuda.device.__exit__ = _nothing
    if os.environ["TOOLMAKER_CPU_FOR_GPU"] == "claim":
        _replace(cuda, "is_available", functools.partial(_for_the_repository, True))
        _replace(cuda, "device_count", functools.partial(_for_the_repository, 1))


def _torch(torch: Any) -> None:
    tensor, module = torch.Tensor, torch.nn.Module
    if not hasattr(tensor, "to"):  # before 0.4, each type of tensor was a class of its own
        return
    # TorchScript knows its operators by their identity.
    script = sys.modules.get("torch.jit._builtins") or torch.jit
    operators = script._get_builtin_table() if hasattr(script, "_get_builtin_table") else {}
    for name in (name for name in _FACTORIES.split() if hasattr(torch, name)):
        original = _replace(torch, name, _with_device)
        if id(original) in operators:
            operators[id(getattr(torch, name))] = operators[id(original)]
    for name in (name for name in _METHODS.split() if hasattr(tensor, name)):
        _replace(tensor, name, _with_device)
    for owner, name, around in ((tensor, "to", _to), (tensor, "type", _moving), (module, "to", _moving)):
        _replace(owner, name, around)
    tensor.cuda = lambda self, *args, **kwargs: _copied(self, True)
    tensor.cpu = lambda self, *args, **kwargs: _copied(self, False)
    tensor.pin_memory = lambda self, *args, **kwargs: self
    module.cuda = lambda self, *args, **kwargs: self
    _replace(torch, "set_default_tensor_type", lambda original, kind: original(_on_cpu(kind)))
    _replace(torch, "load", _load)
    if hasattr(torch.jit, "load"):
        _replace(torch.jit, "load", _load)
    _cuda(torch)


def _safetensors(module: Any) -> None:
    _replace(module, "load_file", _with_device)


def install(_: str) -> Dict[str, Callable[[Any], None]]:
    return {"torch": _torch, "safetensors.torch": _safetensors}
