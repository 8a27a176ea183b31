import gzip
import json

import pytest

START_US = 1.7e15


def event(category, name, start, duration, thread=1, **arguments):
    return {
        "ph": "X",
        "cat": category,
        "name": name,
        "pid": 1,
        "tid": thread,
        "ts": START_US + start,
        "dur": duration,
        "args": arguments,
    }


def launch(number, called, start, duration, stream=7, name="void k<int>(int)", thread=1, api="cuda"):
    return [
        event("cuda_runtime", api + "LaunchKernel", called, 10, thread, correlation=number),
        event("kernel", name, start, duration, stream, correlation=number, device=0, stream=stream),
    ]


def step(duration):
    return [event("user_annotation", "ProfilerStep#1", 0, duration)]


def makespan_us(bench, events, **speedups):
    bench.write("t.json", {"traceEvents": events})
    result = bench.simulate("t.json", *(f"--set=devices.{group}.speedup={value}" for group, value in speedups.items()))
    return pytest.approx(result["makespan_s"] * 1e6, abs=1e-3)


# The host works for 100 us, launches 600 us of kernels, waits for them, and works for 300 us more.
@pytest.mark.parametrize("api", ["cuda", "hip"])
def test_faster_kernels_and_a_faster_host_each_shorten_their_own_part(bench, api):
    events = step(1000) + launch(1, 90, 100, 200, api=api) + launch(2, 110, 300, 400, api=api)
    events.append(event("cuda_runtime", api + "DeviceSynchronize", 150, 550, correlation=3))
    assert makespan_us(bench, events) == 1000
    assert makespan_us(bench, events, gpu=2) == 700
    assert makespan_us(bench, events, cpu=2) == 800
    assert makespan_us(bench, events, gpu=100) == 450
    assert bench.simulate("t.json")["recorded_s"] == pytest.approx(1e-3)


def test_kernels_without_launches_keep_their_streams_order_and_not_their_dates(bench):
    events = [launch(1, 0, 0, 100)[1], launch(2, 0, 5000, 100)[1], launch(3, 0, 20, 150, stream=8)[1]]
    assert makespan_us(bench, events) == 200


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_collective_waits_for_another_stream_and_keeps_its_time(bench, is_recorded):
    events = step(50) + launch(1, 0, 10, 400) + launch(4, 30, 410, 500, stream=9, name="ncclKernel_AllReduce(x)")
    events += [
        event("cuda_runtime", "cudaEventRecord", 12, 1, correlation=2),
        event("cuda_runtime", "cudaStreamWaitEvent", 20, 1, correlation=3),
    ]
    if is_recorded:
        waits = {"wait_on_stream": 7, "wait_on_cuda_event_record_corr_id": 2}
        events.append(event("cuda_sync", "Stream Wait Event", 20, 1, correlation=3, device=0, stream=9, **waits))
    assert makespan_us(bench, events) == 910
    assert makespan_us(bench, events, gpu=2) == 710


# The second thread launches and waits while the first stands still, as in a backward pass.
def test_the_main_thread_follows_the_backward_thread(bench):
    events = step(1000) + launch(1, 90, 100, 600, thread=2) + launch(3, 790, 800, 100)
    events.append(event("cuda_runtime", "cudaStreamSynchronize", 110, 590, thread=2, correlation=2))
    assert makespan_us(bench, events) == 1000
    assert makespan_us(bench, events, gpu=2) == 700


def test_a_cuda_graph_keeps_its_order_across_streams(bench):
    events = step(20) + [event("cuda_runtime", "cudaGraphLaunch", 0, 10, correlation=1)]
    events += [launch(1, 0, start, 100, stream=stream)[1] for start, stream in [(10, 8), (110, 7), (210, 9), (310, 8)]]
    assert makespan_us(bench, events, gpu=2) == 210


@pytest.mark.parametrize("call", ["hipMemcpyWithStream", "cudaMemcpy", "cudaFreeHost", "cudaFree"])
@pytest.mark.parametrize("has_copy", [False, True])
def test_a_call_that_blocks_is_a_wait(bench, call, has_copy):
    events = step(700) + launch(1, 0, 10, 600) + [event("cuda_runtime", call, 20, 600, correlation=2)]
    if has_copy and "Memcpy" in call:
        events.append(event("gpu_memcpy", "Memcpy DtoD", 610, 0, correlation=2, device=0, stream=7))
    assert makespan_us(bench, events, gpu=2) == 400


def test_operators_with_shapes_become_kernel_models(bench):
    def operator(name, start, *inputs):
        return event("cpu_op", name, start, 50, **{"Input Dims": list(inputs), "Input type": ["float"]})

    image, weights, output = [2, 3, 8, 8], [5, 3, 3, 3], [2, 5, 3, 3]
    events = [
        operator("aten::_convolution", 0, image, weights),
        *launch(1, 5, 20, 30),
        operator("aten::relu", 100, output),
        *launch(2, 105, 120, 4),
    ]
    events += [
        operator("aten::convolution_backward", 200, output, image, weights),
        *launch(3, 205, 220, 70, name="dgrad_engine"),
        *launch(4, 220, 290, 90, name="wgrad_engine"),
    ]
    bench.write("t.json", {"traceEvents": events})
    shape = "2x3x8x8x5x3x3x3x3x1"
    for kernel, own_shape, time_us in [
        ("conv_forward", shape, 30),
        ("relu_forward", 90, 4),
        ("conv_backward", shape, 70),
        ("conv_weights", shape, 90),
    ]:
        bench.write("g.yaml", {"format": 1, "tasks": [{"kernel": kernel, "shape": own_shape}]})
        result = bench.simulate("g.yaml", "--platform=t.json")
        assert (result["makespan_s"], result["cost_share"]["measured"]) == (pytest.approx(time_us / 1e6), 1)


def test_a_trace_without_what_a_simulation_needs_is_refused(bench):
    whole = json.dumps({"traceEvents": step(50) + launch(1, 0, 10, 20)})
    cases = {
        '{"traceEvents": []}': "no events",
        json.dumps({"traceEvents": step(5)}): "no kernels",
        whole.replace('"dur"', '"x"'): "no durations",
        whole[:-30]: "cut short",
    }
    for text, cause in cases.items():
        assert cause in bench.refusal(bench.write("t.json", text))
    assert "record_shapes" in bench.refusal(bench.write("t.json", whole), "--as=platform")
    (bench.folder / "t.gz").write_bytes(gzip.compress(whole.encode())[:-12])
    assert "cut short" in bench.refusal("t.gz")


@pytest.mark.parametrize(
    "name", ["resnet50-v100-2021.pt.trace", "two-rank-v100-nccl", "a100-alexnet-no-steps", "a100-three-streams"]
)
def test_real_traces_replay_to_their_recorded_time(bench, samples, name):
    path = samples / f"kineto/{name}.json.gz"
    events = [one for one in json.loads(gzip.decompress(path.read_bytes()))["traceEvents"] if one["ph"] == "X"]
    steps = [one for one in events if one["name"].startswith("ProfilerStep")]
    result = bench.simulate(path)
    assert result["makespan_s"] == pytest.approx(result["recorded_s"], rel=0.03)
    if steps:
        end_us = max(
            one["ts"] + one["dur"] for one in steps + [one for one in events if one["cat"].lower() == "kernel"]
        )
        assert result["recorded_s"] == pytest.approx((end_us - steps[0]["ts"]) / 1e6, rel=1e-4)
        # The busiest stream alone is a bound. Copies and collectives do not shrink with the rest.
        kernels_s = (
            sum(one["dur"] for one in events if one["cat"].lower() == "kernel" and one["args"]["stream"] == 7) / 1e6
        )
        assert (
            bench.simulate(path, "--set=devices.gpu.speedup=0.5")["makespan_s"] > 2 * kernels_s > result["makespan_s"]
        )
        faster = bench.simulate(path, "--set=devices.gpu.speedup=2", "--set=devices.cpu.speedup=2")
        assert 0.5 < faster["makespan_s"] / result["makespan_s"] < 0.9


# 128 threads of 128 registers each: four blocks fit at once, so five a multiprocessor fill 5 of the 8 places of two
# waves.
def test_a_kernels_last_wave_becomes_its_tail(bench):
    device = {"id": 0, "maxThreadsPerMultiprocessor": 2048, "regsPerMultiprocessor": 65536}
    device["sharedMemPerMultiprocessor"] = 98304
    call, kernel = launch(1, 5, 20, 80)
    kernel["args"] |= {"blocks per SM": 5, "warps per SM": 20, "registers per thread": 128, "shared memory": 0}
    operator = event("cpu_op", "aten::relu", 0, 50, **{"Input Dims": [[64]]})
    bench.write("t.json", {"deviceProperties": [device], "traceEvents": [operator, call, kernel]})
    bench.run("import", "t.json", "--as=platform", "--out=p.yaml")
    assert "time: 80us, tail: 30us" in (bench.folder / "p.yaml").read_text()


def wait(number, called, duration, api="cuda"):
    return [event("cuda_runtime", api + "DeviceSynchronize", called, duration, correlation=number)]


def warnings_of(bench):
    return " ".join(bench.simulate("t.json")["warnings"])


def test_a_wait_that_the_trace_does_not_explain_is_kept_and_told(bench):
    events = step(4000) + launch(1, 0, 3000, 1000) + wait(2, 20, 3980)
    assert makespan_us(bench, events) == 4000
    assert makespan_us(bench, events, gpu=2) == 3500
    assert "75% of the recorded time" in warnings_of(bench)


def test_kernels_that_overlap_on_one_stream_keep_their_overlap(bench):
    kernels = [part for index in range(5) for part in launch(index + 1, 10 * index, 10 + 300 * index, 500)]
    assert makespan_us(bench, step(1710) + kernels + wait(9, 60, 1650)) == 1710


@pytest.mark.parametrize(
    "name",
    [
        "void deep_ep::intranode::dispatch<8>(int)",
        "vllm::cross_device_reduce_1stage<half>",
        "multimem_all_reduce_kernel",
        "mscclKernel_Sum_half",
    ],
)
def test_communication_of_any_library_keeps_its_time(bench, name):
    events = step(3010) + launch(1, 0, 10, 1000) + launch(2, 10, 1010, 2000, name=name) + wait(3, 20, 2990)
    assert makespan_us(bench, events, gpu=2) == 2510


def test_a_host_that_polls_follows_its_gpu(bench):
    events = step(8030) + launch(1, 0, 10, 4000) + launch(2, 4015, 4025, 4000) + wait(3, 4025, 4005)
    assert makespan_us(bench, events, gpu=2).expected == pytest.approx(4030, abs=15)
    assert "polled" in warnings_of(bench)


def test_a_late_gpu_clock_hides_no_wait(bench):
    events = step(4040) + launch(1, 0, 25, 2000) + wait(2, 10, 2005) + launch(3, 2020, 2045, 2000) + wait(4, 2030, 2005)
    assert makespan_us(bench, events, gpu=2).expected == pytest.approx(2040, abs=25)


def test_merged_processes_keep_their_own_ids(bench):
    first = step(900) + launch(1, 0, 10, 100) + wait(2, 10, 100)
    second = step(900) + launch(1, 400, 410, 400) + wait(2, 410, 400)
    moved = [one | {"pid": 2, "args": one["args"] | {"device": 1}} for one in second]
    assert makespan_us(bench, first + moved) == 900


@pytest.mark.parametrize("fault", [{"ts": 0, "dur": 0}, {"dur": 5e15}])
def test_an_impossible_date_is_named_and_left_out(bench, fault):
    call, kernel = launch(2, 10, 510, 10, name="misdated")
    assert makespan_us(
        bench, step(600) + launch(1, 0, 10, 500) + [call, kernel | fault] + wait(3, 20, 500)
    ).expected == pytest.approx(600, abs=15)
    assert "misdated" in warnings_of(bench)


def operator(number, name, dimensions, kind, duration, kernel="k"):
    facts = {"Input Dims": dimensions, "Input type": [kind] * len(dimensions)}
    start = 1000 * number
    return [event("cpu_op", name, start, 50, **facts), *launch(number, start + 10, start + 30, duration, name=kernel)]


def traced_platform(bench, events, gpu="Unheard-of"):
    bench.write(
        "t.json", {"traceEvents": events, "deviceProperties": [{"id": 0, "name": gpu, "totalGlobalMem": 2**36}]}
    )
    bench.run("import", "t.json", "--as=platform", "--out=p.json")
    return json.loads((bench.folder / "p.json").read_text())


@pytest.mark.parametrize("gpu", ["NVIDIA H100 80GB HBM3", "Unheard-of"])
def test_a_kernel_that_cannot_show_a_peak_sets_none(bench, gpu):
    traced_platform(bench, operator(1, "aten::mm", [[4, 8], [8, 4]], "float", 5), gpu)
    bench.write("g.yaml", {"format": 1, "tasks": [{"flops": 1e12, "bytes": 1, "precision": "bf16"}]})
    peak_flops_per_s = 989e12 if "H100" in gpu else 312e12
    assert bench.simulate("g.yaml", "--platform=p.json")["makespan_s"] == pytest.approx(
        1e12 / 0.7 / peak_flops_per_s, rel=0.01
    )


def test_a_row_has_the_precision_that_its_kernel_ran_in(bench):
    inner = operator(1, "aten::mm", [[512, 256], [256, 128]], "c10::Half", 20)
    outer = inner[0] | {"ts": inner[0]["ts"] - 5, "dur": 90, "args": inner[0]["args"] | {"Input type": ["float"] * 2}}
    tensor_cores = operator(2, "aten::mm", [[64, 256], [256, 128]], "float", 20, "sm90_xmma_gemm_f32f32_tf32f32_f32")
    rows = traced_platform(bench, [outer, *inner, *tensor_cores])["kernels"]["gemm"]["gpu"]
    assert {row["shape"]: row["precision"] for row in rows} == {"512x128x256": "fp16", "64x128x256": "tf32"}


def test_attention_has_its_keys_length_and_heads(bench):
    shapes = [[3, 8, 1024, 64], [3, 2, 50, 64], [3, 2, 50, 64]]
    events = operator(1, "aten::_scaled_dot_product_flash_attention", shapes, "c10::Half", 20)
    assert traced_platform(bench, events)["kernels"]["attention_forward"]["gpu"][0]["shape"] == "3x8x1024x64x50x2x1"


def test_a_compiled_kernel_beside_a_collective_is_no_communication(bench):
    events = step(1010) + launch(1, 0, 10, 1000, name="triton_poi_fused_all_reduce_mul_0") + wait(2, 10, 1000)
    assert makespan_us(bench, events, gpu=2) == 510


def product_s(bench):
    bench.write("g.yaml", {"format": 1, "tasks": [{"kernel": "gemm", "shape": "4000x4000x4000"}]})
    return bench.simulate("g.yaml", "--platform=p.json")["makespan_s"]


def test_a_tiny_product_leaves_a_large_one_at_the_data_sheets_rate(bench):
    traced_platform(bench, operator(1, "aten::mm", [[64, 64], [64, 64]], "float", 6), "NVIDIA A100-SXM4-40GB")
    # NeuSight's large products on an A100 of 40 GB reach 82% of the peak at the median, and 90% at best.
    assert 0.85 < 2 * 4000**3 / 19.5e12 / product_s(bench) < 0.9


@pytest.mark.parametrize("gpu", ["NVIDIA A100-SXM4-40GB MIG 1g.5gb", "NVIDIA GeForce RTX 4090 Laptop GPU"])
def test_a_smaller_gpu_does_not_get_its_namesakes_peak(bench, gpu):
    platform = traced_platform(bench, operator(1, "aten::mm", [[1000, 1000], [1000, 1000]], "float", 800), gpu)
    assert platform["devices"]["gpu"]["peak"] == "2500GFLOP/s"
    assert "no tensor cores" in " ".join(bench.simulate("lu:tiles=2", "--platform=t.json")["warnings"])
