"""Pascal VOC: an XML file a photo. Splits are listed in ImageSets/Main, or are folders."""

from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from seadet_ros.errors import InputError
from seadet_ros.recordings.documents import read_lines
from seadet_ros.recordings.labelled.sets import LabelledPhoto, LabelledSet, PhotoIndex, split_of
from seadet_ros.recordings.pictures import some_names

_SIDES = ("xmin", "ymin", "xmax", "ymax")

_Object = tuple[str, list[float]]


def read_voc(documents: list[Path], root: Path) -> LabelledSet:
    parsed = {path: read for path in documents if (read := _parse(path))}
    if not parsed:
        raise InputError(f"no XML file under {root} is a Pascal VOC <annotation>")
    names = sorted({name for *_, objects in parsed.values() for name, _ in objects})
    index, listed, splits = PhotoIndex(root), _listed(root), defaultdict(list)
    for path, (stated, size, objects) in parsed.items():
        split = listed.get(path.stem) if listed else split_of(path.parent.relative_to(root))
        if split:
            # Sets are often renamed after labelling, which leaves <filename> stale.
            photo = index.find(path.name if path.name in index else stated or path.stem, path)
            rows = [(*corners, names.index(name), 0) for name, corners in objects]
            splits[split].append(LabelledPhoto.from_pixels(photo, size, rows, path))
    unlisted = [path for path in parsed if listed and path.stem not in listed]
    notes = [f"In no list of ImageSets/Main, so passed over: {some_names(unlisted)}"]
    return LabelledSet(names, dict(splits), notes if unlisted else [])


def _listed(root: Path) -> dict[str, str]:
    """The split of each name. trainval comes first, so that val can take its own back."""
    return {
        line: split_of(Path(word))
        for word in ("trainval", "train", "val", "test")
        for path in (
            *root.glob(f"ImageSets/Main/{word}.txt"),
            *root.glob(f"*/ImageSets/Main/{word}.txt"),
        )
        for line in read_lines(path)
    }


def _parse(path: Path) -> tuple[str, list[float], list[_Object]] | None:
    """The photo's stated name and size, and its objects. None for XML of another kind."""
    try:
        annotation = ElementTree.parse(path).getroot()
        if annotation.tag != "annotation":
            return None
        size = [float(annotation.findtext(f"size/{side}") or 0) for side in ("width", "height")]
        objects = [
            (_text(each, "name"), [float(_text(each, f"bndbox/{side}")) for side in _SIDES])
            for each in annotation.iterfind("object")
        ]
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path} is not a valid Pascal VOC file: {error}") from error
    return annotation.findtext("filename", "").strip(), size, objects


def _text(element: ElementTree.Element, tag: str) -> str:
    if not (text := element.findtext(tag, "").strip()):
        raise ValueError(f"an object has no <{tag}>")
    return text
