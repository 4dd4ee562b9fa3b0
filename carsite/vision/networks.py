"""The one place that loads and runs the pretrained networks. Arrays in, arrays out."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.torch import load_file

from carsite.vision.arrays import Array, Image, unit
from carsite.vision.box import Box, Click
from carsite.vision.weights import DETECTOR, EMBEDDER, SEGMENTER, fetch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SYMMETRIC = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)
COCO_CLASSES = 91
COCO_VEHICLES = [3, 6, 8]  # car, bus, truck: vans and SUVs are often taken for the last two
SAM_STRIDES = (4, 8, 16)
SAM_PROMPT_SIDE = 1024  # SAM reads prompts on this grid, whatever the picture's size
PART_BLOCK = 8  # of SigLIP's 12; its patches gave the best first poses

# The checkpoint names its ResNet as timm does, and timm would bring in torchvision.
RESNET_NAMES = {
    r"model\.conv1\.": lambda m: "model.embedder.embedder.convolution.",
    r"model\.bn1\.": lambda m: "model.embedder.embedder.normalization.",
    r"layer(\d)\.(\d+)\.": lambda m: f"encoder.stages.{int(m[1]) - 1}.layers.{m[2]}.",
    r"\.conv(\d)\.": lambda m: f".layer.{int(m[1]) - 1}.convolution.",
    r"\.bn(\d)\.": lambda m: f".layer.{int(m[1]) - 1}.normalization.",
    r"downsample\.(\d)": lambda m: "shortcut." + ("convolution", "normalization")[int(m[1])],
}

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@torch.inference_mode()
def detect_vehicles(image: Image) -> tuple[Array, Array]:
    """DETR's 100 guesses: belief (100,), and left, top, right, bottom (100, 4) from 0 to 1."""
    found = _detector()(pixel_values=_tensor(image, *IMAGENET))
    belief = found.logits[0].softmax(-1)[:, COCO_VEHICLES].sum(1)
    centre, extent = _array(found.pred_boxes[0]).reshape(-1, 2, 2).transpose(1, 0, 2)
    return _array(belief), np.hstack([centre - extent / 2, centre + extent / 2]).clip(0, 1)


@torch.inference_mode()
def encode_for_segmenting(image: Image) -> list[Array]:
    """SAM's feature maps of a picture whose sides are multiples of 32. This is its costly half."""
    height, width = image.shape[:2]
    sam = _segmenter()
    sam.backbone_feature_sizes = [(height // stride, width // stride) for stride in SAM_STRIDES]
    return [_array(level) for level in sam.get_image_embeddings(_tensor(image, *IMAGENET))]


@torch.inference_mode()
def segment(features: list[Array], box: Box | None, clicks: Sequence[Click] = ()) -> Array:
    """SAM's logits, at a quarter of the picture's size, for the object in a box or under clicks."""
    sam = _segmenter()
    rows, columns = sam.prompt_encoder.image_embedding_size = features[-1].shape[2:]
    to_grid = SAM_PROMPT_SIDE / SAM_STRIDES[-1] / np.array([columns, rows])
    prompts = {}
    if box:
        prompts["input_boxes"] = (np.reshape(box, (2, 2)) * to_grid).reshape(1, 1, 4)
    if clicks:
        prompts["input_points"] = np.array([[[click[:2] for click in clicks]]]) * to_grid
        prompts["input_labels"] = np.array([[[click.inside for click in clicks]]])
    found = sam(
        image_embeddings=[torch.from_numpy(level).to(DEVICE) for level in features],
        multimask_output=False,
        **{
            name: torch.tensor(p, dtype=torch.float32, device=DEVICE) for name, p in prompts.items()
        },
    )
    return _array(found.pred_masks[0, 0, 0])


@torch.inference_mode()
def embed(image: Image) -> tuple[Array, Array]:
    """SigLIP on a 224 px square: a unit vector (768,), and unit patch tokens (14, 14, 768)."""
    found = _embedder()(pixel_values=_tensor(image, *SYMMETRIC), output_hidden_states=True)
    tokens = found.hidden_states[PART_BLOCK][0]
    return unit(_array(found.pooler_output[0])), unit(_array(tokens.unflatten(0, (14, 14))))


@torch.inference_mode()
def embed_phrases(phrases: Sequence[str]) -> Array:
    """SigLIP's unit vectors (N, 768) for lower-case phrases."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        EMBEDDER.repo, revision=EMBEDDER.revision
    )
    words = tokenizer(list(phrases), padding="max_length", max_length=64, return_tensors="pt")
    reader = transformers.SiglipTextModel.from_pretrained(fetch(EMBEDDER))
    return unit(_array(reader(input_ids=words["input_ids"]).pooler_output))


@cache
def _detector() -> Any:
    weights = {}
    for name, tensor in load_file(fetch(DETECTOR) / "model.safetensors").items():
        for pattern, replacement in RESNET_NAMES.items():
            name = re.sub(pattern, replacement, name)
        weights[name] = tensor
    backbone = transformers.ResNetConfig.from_dict({"out_features": ["stage4"]})
    config = transformers.DetrConfig(backbone_config=backbone)
    config.num_labels = COCO_CLASSES
    detr = transformers.DetrForObjectDetection.from_pretrained(
        None, config=config, state_dict=weights
    )
    for layer in list(detr.modules()):
        if hasattr(layer, "convolution"):
            _fold_normalization(layer)
    return detr.to(DEVICE, memory_format=torch.channels_last)


def _fold_normalization(layer: Any) -> None:
    """A frozen batch normalisation is only a scale and a shift, which the convolution can do."""
    convolution, norm = layer.convolution, layer.normalization
    convolution.weight, convolution.bias = torch.nn.utils.fusion.fuse_conv_bn_weights(
        convolution.weight, None, norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias
    )
    layer.normalization = torch.nn.Identity()


@cache
def _segmenter() -> Any:
    return transformers.Sam2Model.from_pretrained(fetch(SEGMENTER)).to(DEVICE)


@cache
def _embedder() -> Any:
    return transformers.SiglipVisionModel.from_pretrained(fetch(EMBEDDER)).to(DEVICE)


def _tensor(image: Image, mean: tuple[float, ...], deviation: tuple[float, ...]) -> torch.Tensor:
    scaled = (image / np.float32(255) - np.array(mean, np.float32)) / np.array(
        deviation, np.float32
    )
    return torch.from_numpy(scaled)[None].permute(0, 3, 1, 2).to(DEVICE)


def _array(tensor: torch.Tensor) -> Array:
    return tensor.cpu().numpy()
