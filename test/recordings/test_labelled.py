import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seadet_ros.errors import InputError
from seadet_ros.recordings.labelled import read_labelled_photos

PHOTO = cv2.imencode(".jpg", np.zeros((100, 200, 3), np.uint8))[1].tobytes()
YOLO, OUTLINE = "\ufeff1 0.2 0.5 0.2 0.4\r\n", "1 0.1 0.3 0.3 0.4 0.2 0.7"


def voc(size="<width>200</width><height>100</height>", xmax="60.0"):
    return f"""<annotation><filename>stale.jpg</filename><size>{size}</size><object><name> 浮标 </name>
    <bndbox><xmin>20</xmin><ymin>30</ymin><xmax>{xmax}</xmax><ymax>70</ymax></bndbox></object></annotation>"""


def coco(name, number=7, **box):
    return json.dumps(
        {
            "images": [{"id": "x", "file_name": name, "width": 200, "height": 100}],
            "categories": [{"id": number, "name": "浮标"}, {"id": 3, "name": "ship"}],
            "annotations": [
                {"image_id": "x", "category_id": number, "bbox": [20, 30, 40, 40]} | box
            ],
        }
    )


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


LAYOUTS = {
    "yolo by Roboflow": {
        "data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test\nnames: [ship, 浮标]",
        "train/images/1.jpg": PHOTO,
        "train/labels/1.txt": YOLO,
        "valid/images/2.JPG": PHOTO,
        "valid/labels/2.txt": OUTLINE,
    },
    "yolo with lists, from another machine": {
        "data.yaml": "path: C:/sets/sea\ntrain: [t.txt]\nval: v.txt\nnames: {1: 浮标, 0: ship}",
        "t.txt": ".\\images\\1.jpg\r\n\r\n",
        "images/1.jpg": PHOTO,
        "labels/1.txt": YOLO,
        "v.txt": "./images/a/2.jpg",
        "images/a/2.jpg": PHOTO,
        "labels/a/2.txt": YOLO,
    },
    "voc with lists": {
        "JPEGImages/1.jpg": PHOTO,
        "Annotations/1.xml": voc(),
        "SegmentationClass/1.png": PHOTO,
        "JPEGImages/2.jpg": PHOTO,
        "Annotations/2.xml": voc(size="<width>0</width>"),
        "ImageSets/Main/trainval.txt": "1\n2\n",
        "ImageSets/Main/val.txt": "2\n",
    },
    "voc in a folder a split, with names that repeat": {
        "training/images/1.jpg": PHOTO,
        "training/annotations/1.xml": voc(),
        "test/images/1.jpg": b"",
        "test/annotations/1.xml": voc(),
        "training/images/2.jpg": PHOTO,
        "training/annotations/2.xml": voc(),
    },
    "voc with no split": {
        "image/1.jpg": PHOTO,
        "annotation/1.xml": voc(),
        "annotation/._1.xml": b"\0",
        "image/2.jpg": PHOTO,
        "annotation/2.xml": voc(),
        "notes.xml": "<notes/>",
    },
    "coco": {
        "train2017/1.jpg": PHOTO,
        "annotations/instances_train2017.json": coco("1.jpg"),
        "val2017/2.jpg": PHOTO,
        "annotations/instances_val2017.json": coco("2.jpg", number=1),
        "annotations/captions_val2017.json": '{"annotations": []}',
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_boxes(tmp_path, layout):
    labelled = read_labelled_photos(written(tmp_path / "test", LAYOUTS[layout])).for_training()
    for split, stem in (("train", "1"), ("val", "2")):
        (photo,) = labelled.split(split)
        assert (photo.path.stem, photo.path.read_bytes()) == (stem, PHOTO)
        assert labelled.names[photo.classes[0]] == "浮标"
        assert photo.corners == pytest.approx(np.array([[0.1, 0.3, 0.3, 0.7]]))


def test_one_coco_file_finds_the_photos_beside_its_folder_and_keeps_crowds_apart(tmp_path):
    written(tmp_path, {"val/1.jpg": PHOTO, "annotations/val.json": coco("1.jpg", iscrowd=1)})
    labelled = read_labelled_photos(tmp_path / "annotations/val.json").renamed({"浮标": "ship"})
    (photo,) = labelled.splits["val"]
    assert (labelled.names, len(photo.classes)) == (["ship"], 0)
    assert photo.crowds == pytest.approx(np.array([[0.1, 0.3, 0.3, 0.7, 0]]))


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"1.xml": voc()[:-9]}, r"1\.xml is not a valid Pascal VOC file"),
        ({"1.xml": voc(xmax="")}, "an object has no <bndbox/xmax>"),
        ({"1.xml": voc(xmax="10")}, "is inside out, or outside 1.jpg"),
        ({"2.xml": voc()}, "there is no photo stale.jpg"),
        ({"a.json": coco("1.jpg", category_id=9)}, "category 9 is not listed"),
        ({"a.json": coco("1.jpg", bbox=[1, 2])}, r"a\.json is not a valid COCO file"),
        ({"a.json": coco("2.jpg"), "a/2.jpg": PHOTO, "b/2.jpg": PHOTO}, "could mean"),
        (
            {"data.yaml": "train: .\nnames: [a]", "1.txt": "\n0 80 20 8 6"},
            "line 2: expected a class below 1",
        ),
        ({"data.yaml": "train: gone\nnames: [a]"}, "its train entry, .*gone, does not exist"),
        ({"data.yaml": "train: .\nnames: {1: a}"}, "number them from 0"),
        ({}, "holds no data.yaml"),
    ],
)
def test_bad_labels_are_refused_with_their_cause(tmp_path, files, complaint):
    with pytest.raises(InputError, match=complaint):
        read_labelled_photos(written(tmp_path, {"1.jpg": PHOTO} | files))


@given(st.sampled_from([("1.xml", voc()), ("1.json", coco("1.jpg")), ("1.txt", YOLO)]), st.data())
def test_a_damaged_label_is_read_or_refused_and_never_gives_a_box_off_the_photo(
    tmp_path_factory, file, data
):
    name, text = file
    at = data.draw(st.integers(0, len(text)))
    text = (
        text[:at] + data.draw(st.sampled_from(["", "-", "nan", "1e999", '"', "<"])) + text[at + 2 :]
    )
    files = {"1.jpg": PHOTO, name: text}
    if name == "1.txt":
        files["data.yaml"] = "train: .\nnames: [a, b]"
    try:
        (photo,) = read_labelled_photos(written(tmp_path_factory.mktemp("set"), files)).split(
            "train"
        )
    except InputError:
        return
    assert ((photo.corners >= 0) & (photo.corners <= 1)).all()


def test_yolo_labels_may_lie_beside_photos_and_paths_may_start_with_the_sets_folder(data_yaml):
    root = data_yaml.parent
    (root / "labels/val/a.txt").rename(root / "images/val/a.txt")
    (root / "labels/train/lost.txt").write_text("")
    (root / "images/train/bare.png").write_bytes((root / "images/train/a.png").read_bytes())
    data_yaml.write_text("train: boats-1/images/train\nval: /content/b/images/val\nnames: [a, b]")
    labelled = read_labelled_photos(data_yaml)
    assert [photo.classes.tolist() for photo in labelled.splits["val"]] == [[1]]
    assert [note.split(": ")[1] for note in labelled.notes] == ["bare.png", "lost.txt"]
