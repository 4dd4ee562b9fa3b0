"""Runs a module: in torch on a GPU, and otherwise converted for OpenVINO.

The conversion is kept on disk, so a worker on a processor never imports transformers.
"""

import hashlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
from huggingface_hub.constants import HF_ASSETS_CACHE

from carsite.vision.arrays import Array
from carsite.vision.networks.engine import OPTIONS, openvino
from carsite.vision.networks.parts import PARTS
from carsite.vision.parallel import THREADS, in_pool
from carsite.vision.weights import WeightsError, fetch

Runner = Callable[..., list[Array]]

HERE = Path(__file__).parent
ON_PATH = {"PYTHONPATH": str(HERE.parents[2])}  # a checkout is not installed
CONVERSIONS = Path(HF_ASSETS_CACHE, "carsite")
RECIPE = ("conversion.py", "engine.py", "modules.py", "parts.py", "quantising.py")

_runners: dict[tuple[str, int], Runner] = {}
_loading = {name: threading.Lock() for name in PARTS}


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

    from carsite.vision.networks.modules import load_module

    module = load_module(name).to(device)

    @torch.inference_mode()
    def run(*inputs: Array) -> list[Array]:
        outputs = module(*(torch.tensor(each.copy(), device=device) for each in inputs))
        return [output.cpu().numpy() for output in outputs]

    return run


def in_openvino(name: str, streams: int) -> Runner:
    core = openvino.Core()
    path = _conversion_path(name, core.get_property("CPU", "FULL_DEVICE_NAME"))
    if not path.exists():
        _convert(name, path)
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


def _conversion_path(name: str, processor: str) -> Path:
    """Named after all that would outdate it."""
    recipe = [(HERE / file).read_bytes() for file in RECIPE]
    key = repr((PARTS[name], recipe, openvino.get_version(), processor))
    return CONVERSIONS / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def _convert(name: str, path: Path) -> None:
    """In a process of its own, which takes torch's gigabyte with it when it ends."""
    fetch(PARTS[name].network)  # here, where a download's progress is heard
    command = [sys.executable, "-P", "-m", f"{__package__}.conversion", name, str(path)]
    done = subprocess.run(command, env=os.environ | ON_PATH, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise WeightsError(
            f"Could not convert {PARTS[name].network.name} for this processor: {cause}. "
            f"Check that {CONVERSIONS} can be written and has room, then try again."
        )
