"""torch's dense tensors, for the codec, as numpy arrays."""

from typing import Any

import torch

from .decoder import Decoder
from .encoder import Encoder
from .values import CodecError


def _array(tensor: Any) -> Any:
    tensor = tensor.detach().cpu()
    if hasattr(tensor, "resolve_neg"):
        tensor = tensor.resolve_conj().resolve_neg()
    narrow = tensor.is_floating_point() and tensor.dtype not in (torch.float16, torch.float32, torch.float64)
    return (tensor.float() if narrow else tensor).numpy()  # numpy has no bfloat16, and float32 holds each of those


def encode(encoder: Encoder, value: Any, where: str) -> Any:
    if not isinstance(value, torch.Tensor):
        return NotImplemented
    encoder.expect(value, where, torch.Tensor, torch.nn.Parameter)
    if value.layout != torch.strided or getattr(value, "is_quantized", False) or getattr(value, "is_nested", False):
        raise CodecError("{} is a sparse, nested or quantized tensor. Make it a dense one first.".format(where))
    if value.device.type != "cpu":
        encoder.note(where, "is on the device {}".format(value.device), "it crossed as a tensor on the CPU")
    if not value.is_leaf:
        encoder.lose(where, "is part of a graph, through which no gradient can cross", "a detached tensor")
    if any(getattr(value, "names", ())):
        encoder.lose(where, "has named dimensions", "a tensor without names")
    gradient = value.grad if value.is_leaf else None
    return {
        "torch.tensor": [
            encoder.content(_array(value), where), str(value.dtype).partition(".")[2],
            value.is_leaf and value.requires_grad, encoder.encode(gradient, where + ".grad"),
            isinstance(value, torch.nn.Parameter),
        ]
    }  # fmt: skip


def _tensor(array: Any, kind: str) -> Any:
    dtype = vars(torch).get(kind)  # `getattr` would import a submodule of that name
    if not isinstance(dtype, torch.dtype):
        raise CodecError("torch {} has no {}. Convert the tensor with .to() first.".format(torch.__version__, kind))
    return torch.from_numpy(array).to(dtype)


def as_tensor(_: Decoder, array: Any, kind: str, learns: bool, gradient: Any, parameter: bool) -> Any:
    value = _tensor(array, kind)
    value = torch.nn.Parameter(value, learns) if parameter else value.requires_grad_(learns)
    value.grad = gradient
    return value


def update_tensor(_: Decoder, value: Any, array: Any, kind: str, learns: bool, gradient: Any, parameter: bool) -> None:
    new = _tensor(array, kind).to(value.device)
    if (new.shape, new.dtype) == (value.shape, value.dtype):
        value.detach().copy_(new)
    else:
        value.data = new
    value.requires_grad_(learns)
    value.grad = gradient if gradient is None else gradient.to(value.device)


def memory(value: Any) -> Any:
    try:
        return value.detach().numpy()
    except (AttributeError, RuntimeError, TypeError):  # it is on a device, or of a type that numpy lacks
        return None


def plain(value: Any) -> Any:
    return _array(value) if isinstance(value, torch.Tensor) else NotImplemented
