import pytest

from jupyter_toolmaker.core.settings import Toolmaker
from jupyter_toolmaker.errors import DownloadError
from jupyter_toolmaker.sandbox.environments.assets import resolve_asset
from jupyter_toolmaker.sandbox.environments.hub_formats import one_format


@pytest.mark.parametrize(
    ("kept", "dropped"),
    [
        (
            "model.safetensors 2_Dense/pytorch_model.bin colbert_linear.pt training_args.bin stats.h5 tags.xml",
            "pytorch_model.bin tf_model.h5 flax_model.msgpack rust_model.ot 64-fp16.tflite net-Q4_K_M.gguf",
        ),
        (
            "model-00001-of-00002.safetensors model-00002-of-00002.safetensors model.safetensors.index.json",
            "pytorch_model-00001-of-00001.bin pytorch_model.bin.index.json",
        ),
        ("model-00001-of-00002.safetensors model.safetensors.index.json pytorch_model.bin", ""),
        ("model.safetensors.index.json pytorch_model.bin", "tf_model.h5"),
        ("adapter_model.safetensors pytorch_model.bin", "adapter_model.bin"),
        (
            "unet/diffusion_pytorch_model.fp16.safetensors unet/diffusion_pytorch_model.bin",
            "unet/diffusion_pytorch_model.fp16.bin unet/diffusion_flax_model.msgpack unet/model.onnx "
            "unet/model.onnx_data unet/openvino_model.bin unet/openvino_model.xml",
        ),
        (
            "model.fp16-00001-of-00001.safetensors model.safetensors.index.fp16.json",
            "pytorch_model-00001-of-00001.fp16.bin pytorch_model.bin.index.fp16.json",
        ),
        (
            "config.json pytorch_model.bin",
            "onnx/decoder_model_merged.onnx onnx/model_O2.onnx onnx/config.json openvino/openvino_model_qint8.bin "
            "coreml/a/model.mlpackage/weights/weight.bin coreml/a/model.mlpackage/Manifest.json",
        ),
        ("model.safetensors onnx/vocoder.onnx onnx/config.json detector.onnx", "onnx/model.onnx"),
        ("config.json training_args.bin onnx/model.onnx onnx/model_quantized.onnx", ""),
        ("open_clip_model.safetensors net.safetensors", "open_clip_pytorch_model.bin net.ckpt"),
    ],
)
def test_only_another_format_of_the_same_weights_is_left_out(kept, dropped):
    assert one_format(dropped.split() + kept.split()) == kept.split()


def test_a_hub_model_keeps_its_heads_and_empty_files_but_no_empty_weights(site, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", site.url)
    files = {"model.safetensors": b"body", "2_Dense/pytorch_model.bin": b"head", "__init__.py": b""}
    listed = [{"rfilename": name} for name in (*files, "pytorch_model.bin")]
    site.pages["/api/models/lab/net/revision/main"] = {"sha": "ab", "siblings": listed}
    site.pages |= {f"/lab/net/resolve/ab/{name}": content for name, content in files.items()}
    settings = Toolmaker(cache=str(tmp_path / "cache"))
    assert [file.path for file in resolve_asset(settings, "hf:lab/net", {}).files] == list(files)
    site.pages["/lab/net/resolve/ab/model.safetensors"] = b""
    with pytest.raises(DownloadError, match="empty file"):
        resolve_asset(settings, "hf:lab/net", {})
