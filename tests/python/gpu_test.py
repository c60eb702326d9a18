"""What only a GPU can show."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import warpenc
from decoded import centre, decode, noise

TENTH_OF_A_SECOND = 200_000_000  # In the GPU's cycles.


class Foreign:
    """Hides the framework, and leaves only DLPack."""

    def __init__(self, tensor):
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


@pytest.mark.parametrize(
    "encode",
    [warpenc.encode, lambda video: warpenc.encode(Foreign(video)), lambda video: warpenc.encode_many([video])[0]],
)
def test_work_is_ordered_on_the_callers_stream(torch, encode):
    source = torch.from_numpy(noise(8, 64, 96)).cuda()
    expected = warpenc.encode(source)

    def race(_):
        with torch.cuda.stream(torch.cuda.Stream()):
            video = torch.zeros_like(source)
            torch.cuda._sleep(TENTH_OF_A_SECOND)
            video.copy_(source)
            return encode(video)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(race, range(8))) == {expected}


def test_yuv_of_an_unknown_framework_may_be_overwritten_at_once(torch):
    frames = torch.from_numpy(noise(8, 96, 96)[..., 0].copy()).cuda()
    buffer, other = torch.empty_like(frames[0]), torch.cuda.Stream()

    def refilled():
        for frame in frames:
            with torch.cuda.stream(other):
                buffer.copy_(frame)
            other.synchronize()
            torch.cuda._sleep(TENTH_OF_A_SECOND // 10)  # The read queues behind it.
            yield Foreign(buffer)

    torch.cuda.synchronize()
    assert warpenc.encode(refilled(), channels="nv12") == warpenc.encode(frames, channels="nv12")


def test_other_streams_are_not_waited_for(torch):
    video = torch.from_numpy(noise()).cuda()
    warpenc.encode(video)
    busy = torch.cuda.Stream()
    with torch.cuda.stream(busy):
        torch.cuda._sleep(20 * TENTH_OF_A_SECOND)
    warpenc.encode(video)
    assert not busy.query()


def test_a_models_output_gives_the_bytes_of_the_cpu(torch):
    video = torch.randn(3, 9, 64, 96, device="cuda", requires_grad=True).to(torch.bfloat16)
    options = {"layout": "CTHW", "value_range": (-1, 1)}
    assert warpenc.encode(video, **options) == warpenc.encode(video.cpu(), device="cpu", **options)
    with pytest.raises(ValueError, match="on cuda:0, but device is 'cpu'"):
        warpenc.encode(video, device="cpu", **options)


def test_floats_that_cannot_be_looked_at_need_value_range(torch):
    video = torch.rand(5, 32, 48, 3, device="cuda")
    with pytest.raises(ValueError, match="give value_range"):
        warpenc.encode(Foreign(video))
    assert warpenc.encode(Foreign(video), value_range=(0, 1)) == warpenc.encode(video)


@pytest.mark.parametrize("module", ["cupy", "jax.numpy"])
def test_other_frameworks(torch, module, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    arrays = pytest.importorskip(module)
    sound = {"audio": arrays.zeros(800), "sample_rate": 8000}
    expected = warpenc.encode(noise(), device="cpu", audio=np.zeros(800), sample_rate=8000)
    assert warpenc.encode(arrays.asarray(noise()), **sound) == expected
    with pytest.raises(ValueError, match="values from 0 to 255"):
        warpenc.encode(arrays.asarray(noise()).astype("float16"))


def test_the_context_stays_as_it_was(torch):
    def state():
        context = ctypes.c_void_p()
        ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context))
        return context.value, torch.cuda.current_device(), torch.ones(8, device="cuda").sum().item()

    torch.ones(1, device="cuda")
    before = state()
    with pytest.raises(warpenc.DeviceError):
        warpenc.encode(noise(), device="cuda:99")
    assert state() == before
    warpenc.encode(torch.from_numpy(noise()).cuda())
    assert state() == before


def test_running_out_of_memory_can_be_recovered_from(torch):
    video = torch.zeros(48, 2160, 3840, 3, dtype=torch.uint8, device="cuda")
    expected = warpenc.encode(video)
    assert warpenc.release_memory() > 1 << 30
    hog = torch.empty(torch.cuda.mem_get_info()[0] - (500 << 20), dtype=torch.uint8, device="cuda")
    free = torch.cuda.mem_get_info()[0]
    with pytest.raises(warpenc.OutOfMemoryError):
        warpenc.encode(video)
    assert torch.cuda.mem_get_info()[0] > free - (16 << 20)
    del hog
    torch.cuda.empty_cache()
    assert warpenc.encode(video) == expected


def test_gpu_memory_stays_flat(torch):
    def cycles():
        for index in range(500):
            warpenc.encode(torch.zeros(5, 16 + 2 * (index % 31), 16 + 2 * (index % 17), 3, device="cuda"))
        return torch.cuda.mem_get_info()[0]

    assert cycles() - cycles() < 16 << 20


def test_a_tensor_over_two_gibibytes(torch):
    video = torch.zeros(360, 1080, 1920, 3, dtype=torch.uint8, device="cuda")
    video[-1, :, :, 0] = 255
    with warpenc.Encoder(preset="ultrafast", keyint=359) as encoder:
        packets = encoder.encode(video) + encoder.flush()
    assert len(packets) == 360
    assert centre(decode(packets[-1].data)[0]) == pytest.approx((63, 102, 240), abs=2)


def test_transcode_uses_nvdec_after_pytorch_has_started_cuda(torch, tmp_path):
    warpenc.encode(torch.rand(9, 144, 256, 3, device="cuda"), tmp_path / "in.mp4")
    assert warpenc.transcode(tmp_path / "in.mp4", tmp_path / "gpu.mp4")["decoded_on_gpu"]
    warpenc.transcode(tmp_path / "in.mp4", tmp_path / "cpu.mp4", device="cpu")
    assert (tmp_path / "gpu.mp4").read_bytes() == (tmp_path / "cpu.mp4").read_bytes()


@pytest.mark.parametrize("span", [{}, {"seek": 1.5, "duration": 0.5}, {"frames": 3}])
def test_a_decoder_from_another_file_changes_nothing(torch, tmp_path, span):
    for index, frames in enumerate([70, 53, 61, 70, 64]):
        source, tags = tmp_path / f"{index}.mp4", {"colormatrix": "smpte170m"} if index == 2 else {}
        warpenc.encode(torch.rand(frames, 144, 256, 3, device="cuda"), source, fps=30, keyint=16, **tags)
        assert warpenc.transcode(source, tmp_path / "gpu.mp4", overwrite=True, **span)["decoded_on_gpu"]
        warpenc.transcode(source, tmp_path / "cpu.mp4", overwrite=True, no_nvdec=True, **span)
        assert (tmp_path / "gpu.mp4").read_bytes() == (tmp_path / "cpu.mp4").read_bytes()
