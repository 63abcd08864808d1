"""Reads each photo once with the frozen model, and keeps the keys and values that its tokens leave in every layer.

The photo comes before the question, so these are the same whatever is asked. That is what makes a CPU enough.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# One tile. Smaller ones cost the untrained model a quarter of its accuracy.
SIDE = 512
BEFORE_THE_QUESTION = "<|im_start|>User:<image>"


def load_model() -> Any:
    return transformers.AutoModelForImageTextToText.from_pretrained(MODEL, dtype=torch.float32).to(DEVICE).eval()


def mixed_precision() -> Any:
    """Without BF16 in hardware it is many times slower than full precision."""
    is_native = torch.cuda.is_bf16_supported() if DEVICE == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(DEVICE, torch.bfloat16, enabled=is_native)


def state_path(states: Path, image: str) -> Path:
    return states / f"{image}.pt"


def read_photo(model: Any, processor: Any, path: Path) -> torch.Tensor:
    """Returns [layer, key or value, head, token, channel]."""
    photo = Image.open(path).convert("RGB").resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    inputs = processor(text=BEFORE_THE_QUESTION, images=[photo], return_tensors="pt").to(DEVICE)
    with torch.inference_mode(), mixed_precision():
        layers = model.model(**inputs, use_cache=True).past_key_values.layers
    return torch.stack([torch.cat([layer.keys, layer.values]) for layer in layers]).half().cpu()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="the folder of the photos that standard input lists")
    parser.add_argument("states", type=Path, help="the folder to fill; what it has already is kept")
    args = parser.parse_args()
    model = load_model()
    processor = transformers.AutoProcessor.from_pretrained(MODEL, do_image_splitting=False, size={"longest_edge": SIDE})
    for image in sys.stdin.read().splitlines():
        path = state_path(args.states, image)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial")
            torch.save(read_photo(model, processor, args.images / image), partial)
            partial.rename(path)


if __name__ == "__main__":
    main()
