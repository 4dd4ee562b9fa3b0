import subprocess
import sys

import numpy as np
import torch
from numpy.testing import assert_allclose

from carsite.vision import networks
from carsite.vision.arrays import unit
from carsite.vision.images import resize
from carsite.vision.networks.quantising import IntegerLinear
from carsite.vision.networks.runtime import in_torch
from carsite.vision.parallel import in_parallel
from reconstruction.samples.showroom import SAMPLE_CARS, render_photo
from tests.live import ROOT

EMBED_AND_LIST_MODULES = """
import sys, numpy
from carsite.vision import networks
networks.embed(numpy.zeros((224, 224, 3), "uint8"))
print(*(name for name, module in sys.modules.items() if module))
"""


def a_car():
    return resize(render_photo(SAMPLE_CARS[0], 1).picture.pixels, networks.EMBEDDER_SIZE)


@torch.no_grad()
def test_an_integer_layer_copes_with_an_outsize_channel_a_faint_token_and_an_empty_one():
    torch.manual_seed(0)
    layer, tokens = torch.nn.Linear(256, 64), torch.randn(2, 5, 256)
    tokens[..., 7] *= 40
    tokens[0, 0] /= 1000
    tokens[0, 1] = 0
    exact = layer(tokens) - layer.bias
    error = IntegerLinear(layer)(tokens) - layer(tokens)
    assert (error.norm(dim=-1) <= 0.04 * exact.norm(dim=-1) + 1e-6).all()


def test_the_converted_embedder_agrees_with_the_module_that_a_gpu_would_run():
    vector, tokens = networks.embed(car := a_car())
    exact_vector, exact_tokens = map(unit, in_torch("Embedder", "cpu")(car))
    assert vector @ exact_vector > 0.995
    assert np.sum(tokens * exact_tokens, axis=-1).mean() > 0.995


def test_threads_get_the_answers_that_each_would_get_alone():
    pictures = [car := a_car(), car[::-1], 255 - car]
    for (together, _), picture in zip(in_parallel(networks.embed, pictures), pictures, strict=True):
        assert_allclose(together, networks.embed(picture)[0], atol=0.003)


def test_a_later_process_loads_neither_transformers_nor_telemetry():
    networks.embed(a_car())
    said = subprocess.check_output(
        [sys.executable, "-c", EMBED_AND_LIST_MODULES], cwd=ROOT, text=True
    )
    assert "openvino" in said.split()
    assert "openvino_telemetry" not in said.split()
    assert torch.cuda.is_available() or "transformers" not in said.split()
