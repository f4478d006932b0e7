"""Photos with boxes, in the layouts of YOLO, Pascal VOC and COCO."""

from pathlib import Path

from seadet_ros.errors import InputError
from seadet_ros.recordings.labelled.coco import is_coco, read_coco
from seadet_ros.recordings.labelled.sets import LabelledPhoto, LabelledSet, files_under
from seadet_ros.recordings.labelled.voc import read_voc
from seadet_ros.recordings.labelled.yolo import read_yolo

__all__ = ["LabelledPhoto", "LabelledSet", "read_labelled_photos"]

_YAML = (".yaml", ".yml")


def read_labelled_photos(path: Path) -> LabelledSet:
    """`path` is a YOLO data.yaml, a COCO .json, or a folder that holds any of the three layouts."""
    path.stat()
    if path.suffix.lower() in _YAML and path.is_file():
        return read_yolo(path)
    if path.suffix.lower() == ".json" and path.is_file():
        return read_coco([path], path.parent)
    if not path.is_dir():
        raise InputError(f"{path} is not a data.yaml, a COCO .json or a folder")
    if (path / "data.yaml").exists():
        return read_yolo(path / "data.yaml")
    if documents := [each for each in files_under(path, (".json",)) if is_coco(each)]:
        return read_coco(documents, path)
    if documents := files_under(path, (".xml",)):
        return read_voc(documents, path)
    raise InputError(f"{path} holds no data.yaml, no COCO .json and no Pascal VOC .xml")
