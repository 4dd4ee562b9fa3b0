"""The networks as torch modules, from a picture's bytes to the tensors that Carsite uses."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file
from torch import Tensor, nn

from carsite.vision.arrays import Array, unit
from carsite.vision.networks.parts import PARTS, SAM_LEVELS
from carsite.vision.weights import EMBEDDER, fetch

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SYMMETRIC = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)
COCO_CLASSES = 91
COCO_VEHICLES = [3, 6, 8]  # car, bus, truck: vans and SUVs are often taken for the last two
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


class Detector(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        weights = {}
        for name, tensor in load_file(folder / "model.safetensors").items():
            for pattern, replacement in RESNET_NAMES.items():
                name = re.sub(pattern, replacement, name)
            weights[name] = tensor
        backbone = transformers.ResNetConfig.from_dict({"out_features": ["stage4"]})
        config = transformers.DetrConfig(backbone_config=backbone)
        config.num_labels = COCO_CLASSES
        self.detr: Any = transformers.DetrForObjectDetection.from_pretrained(
            None, config=config, state_dict=weights
        )

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        found = self.detr(pixel_values=_normalised(image, *IMAGENET))
        return found.logits[0].softmax(-1)[:, COCO_VEHICLES].sum(1), found.pred_boxes[0]


class Embedder(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.siglip: Any = transformers.SiglipVisionModel.from_pretrained(folder)
        self.bulk = self.siglip.encoder

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        found = self.siglip(pixel_values=_normalised(image, *SYMMETRIC), output_hidden_states=True)
        return found.pooler_output[0], found.hidden_states[PART_BLOCK].reshape(14, 14, -1)


class MaskEncoder(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.sam: Any = transformers.Sam2Model.from_pretrained(folder)
        self.sam.backbone_feature_sizes = [level[1:] for level in SAM_LEVELS]
        self.bulk = self.sam.vision_encoder

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.sam.get_image_embeddings(_normalised(image, *IMAGENET)))


class MaskDecoder(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.sam: Any = transformers.Sam2Model.from_pretrained(folder)
        self.sam.prompt_encoder.image_embedding_size = SAM_LEVELS[-1][1:]

    def forward(
        self, fine: Tensor, middle: Tensor, coarse: Tensor, points: Tensor, labels: Tensor
    ) -> tuple[Tensor, ...]:
        found = self.sam(
            image_embeddings=[fine, middle, coarse],
            input_points=points[None, None],
            input_labels=labels[None, None],
            multimask_output=False,
        )
        return (found.pred_masks[0, 0, 0],)


def load_module(name: str) -> Any:
    """The class of that name above, with its weights. Its `bulk`, if any, may run in integers."""
    return globals()[name](fetch(PARTS[name].network)).eval()


@torch.inference_mode()
def embed_phrases(phrases: Sequence[str]) -> Array:
    """SigLIP's unit vectors (N, 768) for lower-case phrases."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        EMBEDDER.repo, revision=EMBEDDER.revision
    )
    words = tokenizer(list(phrases), padding="max_length", max_length=64, return_tensors="pt")
    reader = transformers.SiglipTextModel.from_pretrained(fetch(EMBEDDER))
    return unit(reader(input_ids=words["input_ids"]).pooler_output.numpy())


def _normalised(image: Tensor, mean: Sequence[float], deviation: Sequence[float]) -> Tensor:
    scaled = image.float() / 255
    return ((scaled - scaled.new_tensor(mean)) / scaled.new_tensor(deviation))[None].permute(
        0, 3, 1, 2
    )
