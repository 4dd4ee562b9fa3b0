"""Dataclasses of arrays to and from .npz bytes, with no pickling.

The file holds a JSON tree, and one pool of values for each type of array. In an array's place the
tree has its type, start and shape. A build has hundreds of arrays, and reading each as a member
of the zip, as format 1 has them, takes longer than recognising a car.
"""

import dataclasses
import io
import json
import math
import types
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints
from zipfile import ZipInfo

import numpy as np

from carsite.vision.arrays import Array

T = TypeVar("T")

_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def pack(value: object) -> bytes:
    parts: dict[str, list[Array]] = defaultdict(list)
    tree = np.frombuffer(json.dumps(_flatten(value, parts)).encode(), np.uint8)
    pools: dict[str, Any] = {kind: np.concatenate(arrays) for kind, arrays in parts.items()}
    if "bool" in pools:
        pools["bool"] = np.packbits(pools["bool"])
    file = io.BytesIO()
    np.savez(file, tree=tree, **pools)
    return file.getvalue()


def unpack(kind: type[T], data: bytes) -> T:
    with np.load(io.BytesIO(data), allow_pickle=False) as file:
        pools = dict(file)
    if "bool" in pools:
        pools["bool"] = np.unpackbits(pools["bool"]).view(bool)
    value: T = _rebuild(kind, json.loads(pools["tree"].tobytes()), pools)
    return value


def unpacked_bytes(member: ZipInfo) -> int:
    return member.file_size * (8 if member.filename.startswith("bool") else 1)


def _flatten(value: Any, parts: dict[str, list[Array]]) -> Any:
    if isinstance(value, np.ndarray):
        pool = parts[value.dtype.name]
        start = sum(map(len, pool))
        pool.append(value.ravel())
        return [value.dtype.name, start, value.shape]
    if dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value)
        return {field.name: _flatten(getattr(value, field.name), parts) for field in fields}
    if isinstance(value, list | tuple):
        return [_flatten(item, parts) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _rebuild(kind: Any, tree: Any, pools: dict[str, Array]) -> Any:
    origin = get_origin(kind) or kind
    if origin is types.UnionType:  # always "something | None"
        return None if tree is None else _rebuild(get_args(kind)[0], tree, pools)
    if origin is np.ndarray:
        return pools[tree] if isinstance(tree, str) else _cut(pools, *tree)  # a name in format 1
    if dataclasses.is_dataclass(origin):
        hints = _hints(origin)
        return kind(**{name: _rebuild(hints[name], part, pools) for name, part in tree.items()})
    if origin is tuple:
        return tuple(_rebuild(get_args(kind)[0], item, pools) for item in tree)
    return kind(*tree) if issubclass(origin, tuple) else origin(tree)


def _cut(pools: dict[str, Array], kind: str, start: int, shape: list[int]) -> Array:
    return pools[kind][start : start + math.prod(shape)].reshape(shape)
