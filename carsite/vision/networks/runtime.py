"""Runs a module: in torch on a GPU, and otherwise converted for OpenVINO.

The conversion is kept on disk, so most processes import neither torch nor transformers.
"""

import hashlib
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import cached_assets_path

from carsite.vision.arrays import Array
from carsite.vision.networks.parts import ANY, PARTS
from carsite.vision.parallel import THREADS, in_pool
from carsite.vision.weights import fetch

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or importing reports home
import openvino  # noqa: E402

Runner = Callable[..., list[Array]]

RECIPE = ("parts.py", "modules.py", "quantising.py")  # a change in these outdates a conversion
EXAMPLE_LENGTH = 70  # of any free axis, while tracing
OPTIONS = {
    "INFERENCE_PRECISION_HINT": "f32",  # the same answers on processors with and without bfloat16
    "ENABLE_CPU_PINNING": False,  # workers share the cores
}

_runners: dict[tuple[str, int], Runner] = {}
_loading = {name: threading.Lock() for name in PARTS}
_converting = threading.Lock()  # transformers and tracing both patch torch for the whole process


def runner(name: str) -> Runner:
    """One of `PARTS`, loaded on first need. Any thread may call it."""
    gpu = _has_gpu()
    # Alone, a call gets all the cores. In a pool each gets its share, and none waits for another.
    key = name, THREADS if in_pool() and not gpu else 1
    with _loading[name]:
        if key not in _runners:
            _runners[key] = in_torch(name, "cuda") if gpu else in_openvino(*key)
        return _runners[key]


def in_torch(name: str, device: str) -> Runner:
    import torch

    module = _module(name).to(device)

    @torch.inference_mode()
    def run(*inputs: Array) -> list[Array]:
        outputs = module(*(torch.tensor(each, device=device) for each in inputs))
        return [output.cpu().numpy() for output in outputs]

    return run


def in_openvino(name: str, streams: int = 1) -> Runner:
    core = openvino.Core()
    path = _conversion_path(name, core.get_property("CPU", "FULL_DEVICE_NAME"))
    if not path.exists():
        with _converting:
            _save(core.compile_model(_converted(name), "CPU", OPTIONS), path)
    stored = openvino.Tensor(np.memmap(path, mode="c"), shared_memory=True)
    compiled = core.import_model(stored, "CPU", OPTIONS | {"NUM_STREAMS": streams})
    compiled.weights = stored  # it reads them in place, so they must live as long
    return lambda *inputs: list(compiled.create_infer_request().infer(inputs).values())


@cache
def _has_gpu() -> bool:
    if version("torch").endswith("+cpu"):  # then it is not worth the import
        return False
    import torch

    return torch.cuda.is_available()


def _module(name: str) -> Any:
    from carsite.vision.networks import modules

    return getattr(modules, name)(fetch(PARTS[name].network)).eval()


def _conversion_path(name: str, processor: str) -> Path:
    recipe = [Path(__file__).with_name(file).read_text() for file in RECIPE]
    key = repr((PARTS[name], recipe, openvino.get_version(), processor))
    return (
        cached_assets_path("carsite", "openvino", name) / hashlib.sha256(key.encode()).hexdigest()
    )


def _converted(name: str) -> Any:
    import torch

    from carsite.vision.networks.quantising import quantise

    module, inputs = _module(name), PARTS[name].inputs
    if hasattr(module, "bulk"):
        quantise(module.bulk)
    examples = tuple(
        torch.tensor(np.ones([EXAMPLE_LENGTH if n == ANY else n for n in shape], kind))
        for kind, shape in inputs
    )
    with warnings.catch_warnings(action="ignore"), torch.no_grad():  # tracing warns of each `if`
        traced = torch.jit.trace(module, examples, check_trace=False)
        shapes = [list(shape) for _, shape in inputs]
        return openvino.convert_model(traced, example_input=examples, input=shapes)


def _save(compiled: Any, path: Path) -> None:
    """Whole or not at all, as another worker may be looking."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(compiled.export_model().getbuffer())
        draft.replace(path)
