"""The peer: an ImageNet ResNet-18 in PyTorch, fed the equivariant recipe's crop, split and augmentation.

It trains in bfloat16 where galaxyvote would, with AdamW on a one-cycle schedule.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn

from galaxyvote import scripts, sources, tables
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.inference import views
from galaxyvote.recipe import Recipe
from galaxyvote.sources.batches import batches
from galaxyvote.tasks.votes import GALAXY_ZOO
from galaxyvote.training.data import find, gather
from galaxyvote.training.examples import Examples, augmented
from galaxyvote.training.options import TrainOptions

BFLOAT16 = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
MEAN, SPREAD = 255 * torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])


def as_imagenet(pixels: np.ndarray) -> torch.Tensor:
    """(n, side, side, 3) RGB from 0 to 255, scaled and with its channels first."""
    return ((torch.from_numpy(pixels) - MEAN) / SPREAD).permute(0, 3, 1, 2)


class Block(nn.Module):
    def __init__(self, given: int, width: int) -> None:
        super().__init__()
        stride = width // given
        self.conv1, self.bn1 = nn.Conv2d(given, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, 1, 1, bias=False), nn.BatchNorm2d(width)
        shortcut = [nn.Conv2d(given, width, 1, stride, bias=False), nn.BatchNorm2d(width)] if stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())) + self.downsample(x)).relu_()


class ResNet18(nn.Module):
    def __init__(self, answers: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Block(max(width // 2, 64), width), Block(width, width)) for width in (64, 128, 256, 512)
        )
        self.head = nn.Linear(512, answers)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]

    def forward(self, pixels: np.ndarray) -> torch.Tensor:
        x = as_imagenet(pixels)
        with torch.autocast("cpu", enabled=BFLOAT16):
            x = nn.functional.max_pool2d(self.bn1(self.conv1(x)).relu_(), 3, 2, 1)
            x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.head(x.float().mean((2, 3)))


def recipe_at(size: int, crop: float) -> Recipe:
    """It borrows a name without symmetry, so that its views are the eight of the square."""
    ours = scripts.recipe("equivariant")
    plain = replace(ours.augmentation, other_surveys=0)  # imitating other surveys would only cost it error here
    return ours.changed(architecture="galaxy10", size=size, crop=crop, batch_size=64, augmentation=plain)


@torch.inference_mode()
def answer(network: ResNet18, recipe: Recipe, cutouts: np.ndarray, count: int, classes: bool = False) -> np.ndarray:
    network.eval()
    answers = []
    for part in np.split(cutouts, range(64, len(cutouts), 64)):
        seen = views.render(part, views.warps(recipe, count), recipe.size)
        each = torch.stack([network(np.ascontiguousarray(view)) for view in seen.swapaxes(0, 1)])
        answers.append((each.softmax(-1) if classes else each).mean(0).numpy())
    return np.concatenate(answers)


def fitted(examples: Examples, recipe: Recipe, rate: float, classes: bool) -> ResNet18:
    steps = examples.steps(recipe) * recipe.epochs
    torch.manual_seed(recipe.seed)
    network = ResNet18(examples.targets.shape[1])
    pretrained = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    missing = network.load_state_dict(pretrained, strict=False).missing_keys
    assert missing == ["head.weight", "head.bias"], missing
    network.head.weight.data.zero_()
    network.head.bias.data = torch.tensor(examples.prior(), dtype=torch.float32)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, steps, pct_start=0.15)
    for [pixels], [targets], [weights] in augmented(examples, recipe):
        said, true = network(pixels), torch.from_numpy(targets)
        if classes:
            losses = nn.functional.cross_entropy(said, true, label_smoothing=0.1, reduction="none")
        else:
            losses = (said - true).square().mean(1)
        optimizer.zero_grad()
        (losses * torch.from_numpy(weights)).mean().backward()
        optimizer.step()
        schedule.step()
    return network


def train(given: argparse.Namespace, recipe: Recipe) -> None:
    options = TrainOptions(data=given.data, fair_ids=given.fair_ids, out=given.weights.parent)
    data = gather(find(recipe, {}, options), recipe, options)
    task, classes = data.dataset.task, data.dataset.task.kind == "classes"
    network = fitted(data.examples(data.split.train), recipe, given.rate, classes)
    torch.save(network.state_dict(), given.weights)

    figures = {}
    for part, rows in (("validation", data.split.validation), ("test", data.split.test)):
        if len(rows):
            said = answer(network, recipe, data.array.images[rows], 8, classes)
            figures[part] = task.score(data.dataset.targets[rows], said if classes else said.clip(0, 1))
    print(json.dumps(figures))


def predict(given: argparse.Namespace, recipe: Recipe) -> None:
    network, cutouts = ResNet18(len(GALAXY_ZOO.columns)), sources.require(given.data).cutouts
    network.load_state_dict(torch.load(given.weights))
    decoded = batches(cutouts, Preprocessing(recipe.side))
    table = GALAXY_ZOO.table(
        np.concatenate([answer(network, recipe, it.pixels, given.views) for it in decoded]).clip(0, 1)
    )
    table.insert(0, "GalaxyID", [cutout.id for cutout in cutouts])
    tables.write(given.output, table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["train", "predict"])
    for name in ("data", "--weights", "--fair-ids", "--output"):
        parser.add_argument(name, type=Path)
    for name, default in {"size": 64, "crop": 0.43, "epochs": 10, "rate": 2e-3, "seed": 0, "views": 8}.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    arguments = parser.parse_args()
    action = train if arguments.action == "train" else predict
    action(arguments, recipe_at(arguments.size, arguments.crop).changed(seed=arguments.seed, epochs=arguments.epochs))
