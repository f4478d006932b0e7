"""Exports a .pt file to ONNX. Loading one runs this module with MODEL.pt and OUTPUT.onnx."""

import shutil
import sys
from pathlib import Path

from seadet_ros.outputs import staged

try:
    from ultralytics import YOLO
except ModuleNotFoundError:
    sys.exit("that needs Ultralytics: install the extra 'train', or export it on another machine")


def convert(checkpoint: Path, output: Path) -> None:
    with staged(output) as scratch:
        # Ultralytics writes beside its input, and takes some file names as ones to download.
        model = YOLO(shutil.copy(checkpoint, scratch.with_suffix(".pt")))
        if type(model.model).__module__.startswith("seadet_ros"):
            from seadet_ros.training.camera import export_checkpoint

            export_checkpoint(checkpoint, scratch)
        else:
            model.export(format="onnx", dynamic=True, simplify=False, opset=17, device="cpu")
        scratch.with_suffix(".pt").unlink()


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
