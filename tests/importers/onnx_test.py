import json

import numpy
import onnx
import pytest
from onnx import helper, numpy_helper

node = helper.make_node


def save(bench, nodes, input_shape, constants, input_type=onnx.TensorProto.FLOAT):
    """A constant that is a tuple is a weight of that shape."""
    arrays = {
        name: numpy.zeros(value, "float32") if isinstance(value, tuple) else numpy.array(value)
        for name, value in constants.items()
    }
    graph = helper.make_graph(
        nodes,
        "g",
        [helper.make_tensor_value_info("x", input_type, input_shape)],
        [helper.make_tensor_value_info(nodes[-1].output[0], onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(array, name) for name, array in arrays.items()],
    )
    model = helper.make_model(graph)
    onnx.save(model, str(bench.folder / "m.onnx"))
    return model


def tasks_of(bench, options):
    bench.run("run", "--platform=h100", "--workload", "m.onnx" + options, "--scheduler=eager", "--trace=t.json")
    events = json.loads((bench.folder / "t.json").read_text())["traceEvents"]
    return {
        one["name"].split("(")[0]: (one["args"]["kernel"], one["args"]["shape"])
        for one in events
        if one.get("cat") == "task"
    }


CONVOLUTIONAL = [
    node("Conv", ["x", "w", "b"], ["conv"], strides=[2, 2], pads=[1, 1, 1, 1]),
    node("Relu", ["conv"], ["relu"]),
    node("MaxPool", ["relu"], ["pool"], kernel_shape=[2, 2], strides=[2, 2]),
    node("Flatten", ["pool"], ["flat"]),
    node("Gemm", ["flat", "v", "c"], ["dense"], transB=1),
]
WEIGHTS = {"w": (8, 3, 3, 3), "b": (8,), "v": (10, 128), "c": (10,)}


@pytest.mark.parametrize("batch", ["N", 1, 5])
def test_a_model_trains_as_the_same_network_file_does(bench, batch):
    model = save(bench, CONVOLUTIONAL, [batch, 3, 16, 16], WEIGHTS)
    layers = [
        {"type": "conv", "filters": 8, "kernel": 3, "stride": 2, "padding": 1},
        {"type": "relu"},
        {"type": "maxpool", "kernel": 2},
        {"type": "dense", "outputs": 10},
    ]
    bench.write("n.yaml", {"format": 1, "input": "16x16x3", "layers": layers})
    onnx.save(model, str(bench.folder / "apart.onnx"), save_as_external_data=True, location="gone", size_threshold=0)
    (bench.folder / "gone").unlink()
    results = [
        bench.simulate(name + ":batch=12,microbatch=4", "--platform=h100")
        for name in ("n.yaml", "m.onnx", "apart.onnx")
    ]
    figures = [(result["parameters"], result["flops"], result["tasks"], result["makespan_s"]) for result in results]
    assert figures[0] == figures[1] == figures[2]
    assert figures[0][0] == 8 * 27 + 8 + 10 * 128 + 10


def test_a_transformer_with_computed_shapes_and_tied_weights(bench):
    nodes = [
        node("Gather", ["table", "x"], ["tokens"]),
        node("MatMul", ["tokens", "w"], ["product"]),
        node("Add", ["product", "b"], ["biased"]),
        node("Shape", ["x"], ["sizes"]),
        node("Concat", ["sizes", "heads"], ["by_head"], axis=0),
        node("Reshape", ["biased", "by_head"], ["split"]),
        node("Transpose", ["split"], ["q"], perm=[0, 2, 1, 3]),
        node("Transpose", ["split"], ["k"], perm=[0, 2, 3, 1]),
        node("MatMul", ["q", "k"], ["scores"]),
        node("Softmax", ["scores"], ["soft"]),
        node("MatMul", ["soft", "q"], ["mixed"]),
        node("Shape", ["tokens"], ["whole"]),
        node("Reshape", ["mixed", "whole"], ["joined"]),
        node("Transpose", ["table"], ["head"]),
        node("MatMul", ["joined", "head"], ["logits"]),
    ]
    save(
        bench,
        nodes,
        ["N", "T"],
        {"table": (100, 32), "w": (32, 32), "b": (32,), "heads": [4, -1]},
        onnx.TensorProto.INT64,
    )
    assert "add :sequence=N" in bench.refusal("m.onnx")
    tasks = tasks_of(bench, ":batch=3,sequence=7")
    assert tasks["product:forward"] == ("dense_forward", "21x32x32")
    assert tasks["scores:backward"] == ("matmul_backward", "12x7x7x8")
    assert tasks["logits:weights"] == ("dense_weights", "21x100x32")
    assert tasks["loss"] == ("cross_entropy", "21x100")
    assert bench.simulate("m.onnx:sequence=7", "--platform=h100")["parameters"] == 100 * 32 + 32 * 32 + 32


@pytest.mark.parametrize(
    ("middle", "constants"),
    [
        (node("Conv", ["y", "k"], ["z"], dilations=[2, 1], strides=[1, 3], group=2), {"k": (6, 2, 3, 2)}),
        (node("Conv", ["y", "k"], ["z"], auto_pad="SAME_UPPER", strides=[2, 2]), {"k": (6, 4, 3, 3)}),
        (node("ConvTranspose", ["y", "k"], ["z"], strides=[2, 2], output_padding=[1, 0]), {"k": (4, 5, 3, 3)}),
        (node("AveragePool", ["y"], ["z"], kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1), {}),
        (node("Slice", ["y", "s", "e", "a", "t"], ["z"]), {"s": [-1, 1], "e": [-99, 2**62], "a": [2, 3], "t": [-2, 3]}),
        (node("Pad", ["y", "p"], ["z"]), {"p": [0, 0, 1, 2, 0, 0, 3, 4]}),
        (node("ReduceMean", ["y"], ["z"], axes=[-1, 1], keepdims=0), {}),
        (node("Resize", ["y", "", "f"], ["z"]), {"f": numpy.array([1, 1, 2, 1.5], "float32")}),
        (node("Split", ["y", "n"], ["rest", "z"], axis=2), {"n": [2, 7]}),
        (node("Tile", ["y", "n"], ["z"]), {"n": [1, 2, 1, 3]}),
        (node("MatMul", ["y", "k"], ["z"]), {"k": (4, 10, 6)}),
    ],
    ids=lambda value: getattr(value, "op_type", ""),
)
def test_shapes_agree_with_onnxs_own_inference(bench, middle, constants):
    model = save(
        bench,
        [node("Mul", ["x", "w"], ["y"]), middle, node("Relu", ["z"], ["out"])],
        [1, 4, 9, 10],
        constants | {"w": (10,)},
    )
    inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph.output[0]
    elements = numpy.prod([dimension.dim_value for dimension in inferred.type.tensor_type.shape.dim])
    assert tasks_of(bench, ":batch=1")["out:forward"] == ("relu_forward", str(elements))


@pytest.mark.parametrize(
    ("nodes", "weights", "parameters"),
    [
        (
            [node("MatMul", ["a", "b"], ["ab"]), node("Add", ["w", "ab"], ["v"]), node("MatMul", ["x", "v"], ["y"])],
            {"w": (6, 6), "a": (6, 2), "b": (2, 6)},
            60,
        ),
        (
            [node("ReduceL2", ["w"], ["n"]), node("Div", ["w", "n"], ["v"]), node("MatMul", ["x", "v"], ["y"])],
            {"w": (6, 6)},
            36,
        ),
        ([node("Add", ["x", "positions"], ["y"])], {"positions": (1, 6, 6)}, 36),
        (
            [node("Reshape", ["x", "one"], ["flat"]), node("MatMul", ["flat", "w"], ["y"])],
            {"one": [1, -1], "w": (36, 2)},
            72,
        ),
    ],
    ids=["low rank", "weight norm", "square positions", "traced batch"],
)
def test_weights_are_found_in_other_forms(bench, nodes, weights, parameters):
    save(bench, nodes, ["N", 6, 6], weights)
    assert bench.simulate("m.onnx", "--platform=h100")["parameters"] == parameters


def test_axes_come_and_go(bench):
    nodes = [
        node("Unsqueeze", ["x", "front"], ["a"]),
        node("Unsqueeze", ["a", "back"], ["b"]),
        node("Squeeze", ["b", "front"], ["c"]),
    ]
    nodes += [node("ReduceSum", ["c", "back"], ["d"], keepdims=0), node("MatMul", ["d", "w"], ["y"])]
    save(bench, nodes, ["N", 5, 6], {"front": [0], "back": [-1], "w": (6, 4)})
    assert tasks_of(bench, ":batch=3")["y:forward"] == ("dense_forward", "15x4x6")


def test_weights_on_the_left_are_a_dense_layer_too(bench):
    save(bench, [node("MatMul", ["w", "x"], ["y"])], ["N", 6, 5], {"w": (4, 6)})
    assert tasks_of(bench, ":batch=3")["y:forward"] == ("dense_forward", "15x4x6")


def test_an_unknown_operator_is_named_and_costed(bench):
    nodes = [CONVOLUTIONAL[0], node("Mystery", ["conv"], ["relu"], domain="my"), *CONVOLUTIONAL[2:]]
    save(bench, nodes, ["N", 3, 16, 16], WEIGHTS)
    assert "my.Mystery" in bench.simulate("m.onnx", "--platform=h100")["warnings"][0]
    assert tasks_of(bench, ":batch=2")["relu:backward"] == ("elementwise_backward", str(2 * 8 * 8 * 8))


def test_a_faulty_model_is_refused(bench):
    save(bench, CONVOLUTIONAL, ["N", 3, 16, 16], WEIGHTS)
    assert "node 'dense'" in bench.refusal("m.onnx:input=3x32x32")
    assert "holds a workload and no platform" in bench.refusal("m.onnx", "--as=platform")
    whole = (bench.folder / "m.onnx").read_bytes()
    (bench.folder / "m.onnx").write_bytes(whole[: len(whole) // 2])
    assert "cut short" in bench.refusal("m.onnx")


def test_resnet50_is_the_built_in_one(bench, samples):
    own, imported = (
        bench.simulate(f"{name}:batch=32", "--platform=h100")
        for name in ("resnet50", samples / "onnx/light_resnet50.onnx")
    )
    assert imported["parameters"] == 25_557_032
    assert imported["flops"] == pytest.approx(own["flops"], rel=0.02)


def inference(bench, *arguments):
    return bench.simulate("m.onnx:batch=1,requests=1", "--platform=h100", *arguments)


def test_attention_counts_its_keys(bench):
    nodes = [
        node("Reshape", ["x", "by_head"], ["q"]),
        node("Attention", ["q", "k", "v"], ["out"]),
    ]
    save(bench, nodes, [1, 4 * 96, 16], {"by_head": [1, 4, 96, 16], "k": (1, 4, 7, 16), "v": (1, 4, 7, 16)})
    assert inference(bench)["flops"] == 4 * 4 * 96 * 7 * 16


def test_a_gemm_counts_every_leading_dimension_and_a_newer_opset_is_told(bench):
    model = save(bench, [node("Gemm", ["x", "w"], ["y"])], [1, 9, 20], {"w": (20, 30)})
    model.opset_import[0].version = 99
    onnx.save(model, str(bench.folder / "m.onnx"))
    result = inference(bench)
    assert result["flops"] == 2 * 9 * 20 * 30
    assert "99 is newer" in result["warnings"][0]


def test_a_transposed_convolution_heeds_its_output_shape(bench):
    nodes = [
        node("ConvTranspose", ["x", "w"], ["up"], strides=[2, 2], output_shape=[10, 10]),
        node("Relu", ["up"], ["relu"]),
    ]
    save(bench, nodes, [1, 2, 5, 5], {"w": (2, 3, 3, 3)})
    assert tasks_of(bench, ":batch=1")["relu:forward"] == ("relu_forward", "300")


@pytest.mark.parametrize(("kind", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_a_recurrent_layer_counts_both_of_its_products(bench, kind, gates):
    weights = {"w": (1, gates * 6, 5), "r": (1, gates * 6, 6)}
    save(bench, [node(kind, ["x", "w", "r"], ["y"], hidden_size=6, layout=1)], [1, 11, 5], weights)
    result = inference(bench)
    assert (result["flops"], result["parameters"]) == (2 * 11 * gates * 6 * (5 + 6), gates * 6 * (5 + 6))


def test_a_quantised_product_counts_as_a_plain_one(bench):
    constants = {"scale": numpy.float32(1), "zero": numpy.uint8(0), "w": numpy.zeros((12, 7), "uint8")}
    nodes = [
        node("QuantizeLinear", ["x", "scale", "zero"], ["q"]),
        node("QLinearMatMul", ["q", "scale", "zero", "w", "scale", "zero", "scale", "zero"], ["y"]),
    ]
    save(bench, nodes, [1, 12], constants)
    assert ("dense_forward", "1x7x12") in tasks_of(bench, ":batch=1").values()


def test_a_model_trains_in_its_own_precision_unless_told_otherwise(bench):
    save(
        bench,
        [node("MatMul", ["x", "w"], ["y"])],
        [1, 20],
        {"w": numpy.zeros((20, 30), "float16")},
        onnx.TensorProto.FLOAT16,
    )
    for options, precision in [("", "fp16"), (":precision=fp32", "fp32")]:
        bench.run("export", "--workload", "m.onnx" + options, "--out=g.json")
        assert json.loads((bench.folder / "g.json").read_text())["training"]["precision"] == precision


@pytest.mark.parametrize(("shape", "options"), [([11, 1, 5], ""), ([11, "N", 5], ""), (["T", 3, 5], ",sequence=11")])
def test_a_recurrent_layer_takes_its_sequence_first_by_default(bench, shape, options):
    save(bench, [node("RNN", ["x", "w", "r"], ["y"], hidden_size=6)], shape, {"w": (1, 6, 5), "r": (1, 6, 6)})
    assert bench.simulate("m.onnx:batch=1,requests=1" + options, "--platform=h100")["flops"] == 2 * 11 * 6 * (5 + 6)
