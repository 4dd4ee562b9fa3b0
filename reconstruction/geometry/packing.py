"""Dataclasses of arrays to and from .npz bytes, with no pickling."""

import dataclasses
import io
import json
import types
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from carsite.vision.arrays import Array

T = TypeVar("T")


def pack(value: object) -> bytes:
    """An .npz file: the arrays, and a JSON tree that holds their names in their places."""
    arrays: dict[str, Any] = {}
    tree = json.dumps(_flatten(value, arrays)).encode()
    file = io.BytesIO()
    np.savez_compressed(file, tree=np.frombuffer(tree, np.uint8), **arrays)
    return file.getvalue()


def unpack(kind: type[T], data: bytes) -> T:
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        value: T = _rebuild(kind, json.loads(arrays["tree"].tobytes()), arrays)
    return value


def _flatten(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.ndarray):
        name = f"a{len(arrays)}"
        arrays[name] = value
        return name
    if dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value)
        return {field.name: _flatten(getattr(value, field.name), arrays) for field in fields}
    if isinstance(value, list | tuple):
        return [_flatten(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _rebuild(kind: Any, tree: Any, arrays: Any) -> Any:
    origin = get_origin(kind) or kind
    if origin is types.UnionType:  # always "something | None"
        return None if tree is None else _rebuild(get_args(kind)[0], tree, arrays)
    if origin is np.ndarray:
        return arrays[tree]
    if dataclasses.is_dataclass(origin):
        hints = get_type_hints(origin)
        return kind(**{name: _rebuild(hints[name], part, arrays) for name, part in tree.items()})
    if origin is tuple:
        return tuple(_rebuild(get_args(kind)[0], item, arrays) for item in tree)
    return kind(*tree) if issubclass(origin, tuple) else origin(tree)
