import numpy as np
import onnx
import pytest
from making import seascape

from seadet_ros.errors import InputError
from seadet_ros.inference.models import Model, save_model
from seadet_ros.training.blending import blend


def tensors(path):
    return [onnx.numpy_helper.to_array(each) for each in onnx.load(path).graph.initializer]


def test_blending_gives_the_mean_of_each_weight_and_measures_the_ranges_again(tmp_path):
    shipped = Model("mobilenet", "camera")
    graph = onnx.load(shipped.path)
    filters = [index for index, each in enumerate(graph.graph.initializer) if len(each.dims) == 4]
    for tensor in (graph.graph.initializer[index] for index in filters):
        values = onnx.numpy_helper.to_array(tensor)
        tensor.CopyFrom(onnx.numpy_helper.from_array(np.zeros_like(values), tensor.name))
    onnx.save(graph, tmp_path / "zero.onnx")
    save_model(tmp_path / "zero.onnx", shipped.card, tmp_path / "zero.onnx")

    zero, output = Model(str(tmp_path / "zero.onnx"), "camera"), tmp_path / "mean.onnx"
    blend(shipped, zero, [seascape(256, 160)[0]], output)
    for index, (mean, own) in enumerate(zip(tensors(output), tensors(shipped.path), strict=True)):
        assert np.allclose(mean, own / 2 if index in filters else own, atol=1e-6)
    assert Model(str(output), "camera").card["ranges"] != shipped.card["ranges"]


def test_models_of_different_designs_are_not_blended(tmp_path):
    with pytest.raises(InputError, match="differ in design or in classes"):
        blend(Model("mobilenet", "camera"), Model("yolov8n", "camera"), [], tmp_path / "m.onnx")
