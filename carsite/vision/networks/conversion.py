"""Compiles a module for this processor: python -m carsite.vision.networks.conversion NAME FILE"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

from carsite.vision.networks.engine import OPTIONS, openvino
from carsite.vision.networks.modules import load_module
from carsite.vision.networks.parts import ANY, PARTS
from carsite.vision.networks.quantising import quantise

EXAMPLE_LENGTH = 70  # of any free axis, while tracing


@torch.no_grad()
def converted(name: str) -> Any:
    module, inputs = load_module(name), PARTS[name].inputs
    if hasattr(module, "bulk"):
        quantise(module.bulk)
    examples = tuple(
        torch.tensor(np.ones([EXAMPLE_LENGTH if n == ANY else n for n in shape], kind))
        for kind, shape in inputs
    )
    traced = torch.jit.trace(module, examples, check_trace=False)
    shapes = [list(shape) for _, shape in inputs]
    return openvino.convert_model(traced, example_input=examples, input=shapes)


def save(name: str, path: Path) -> None:
    """Whole or not at all, as another worker may be looking."""
    compiled = openvino.Core().compile_model(converted(name), "CPU", OPTIONS)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(compiled.export_model().getbuffer())
        draft.replace(path)


if __name__ == "__main__":
    save(sys.argv[1], Path(sys.argv[2]))
