import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import twin
from conftest import (
    HELLO,
    ROOT,
    SHIPPED,
    ffmpeg,
    frames_of,
    psnr,
    read_motion,
    refusal,
    run,
    run_stage,
    samples_of,
    script,
)
from safetensors.torch import load_file, save_file
from scipy.spatial.transform import Rotation

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    script("export_torchscript.py", "-o", folder)
    return folder


def model_with(exported, **modules):
    """The shipped model, with some of its stages from these files."""
    Path("model").mkdir(exist_ok=True)
    shutil.copy(SHIPPED / "motion.safetensors", "model")
    for name in modules.values():
        if (exported / name).exists():
            Path("model", name).symlink_to(exported / name)
    config = json.loads((SHIPPED / "model.json").read_text())
    Path("model/model.json").write_text(json.dumps(config | {"torchscript": modules}))
    return "model"


def rendered(*options):
    ffmpeg("-i", HELLO, "-t", 1.5, "short.wav")
    run(
        "render",
        "short.wav",
        "--fp32",
        "--size=128",
        "-o",
        "out.mp4",
        "--motion",
        "out.csv",
        *options,
    )
    return np.array(read_motion("out.csv").tolist())


def test_exported_networks_agree_with_the_native_ones(exported):
    speech = {"samples": torch.tensor(samples_of(HELLO, "-ar", "16000", "-t", "3")).view(2, -1)}
    motion = twin.random_inputs(twin.load(SHIPPED)[1], 2, 12, lookahead=2)
    for stage, inputs in (("encoder", speech), ("motion", motion)):
        assert (
            run_stage(stage, exported, inputs) - run_stage(stage, SHIPPED, inputs)
        ).abs().max() < 1e-3


@pytest.mark.parametrize("stages", [["encoder"], ["motion"], ["encoder", "motion", "renderer"]])
def test_any_mix_of_stages_renders_the_same_motion(exported, stages):
    model = model_with(exported, **{stage: f"{stage}.pt" for stage in stages})
    assert np.abs(rendered("--model", model) - rendered()).max() < 1e-3
    assert len(frames_of("out.mp4")) == 38


@pytest.mark.slow
def test_an_all_torchscript_model_streams_the_same_pictures_and_is_interrupted(exported):
    assert sorted(path.suffix for path in exported.iterdir()) == [".json", ".pt", ".pt", ".pt"]
    ffmpeg("-i", HELLO, "-t", 2, "-ar", 16000, "-f", "s16le", "voice.pcm")
    Path("control").write_text('{"command": "interrupt", "at": 0.6}\n')
    stream = ["stream", "--speak=voice.pcm", "--control=control", "--fp32", "--size=200", "-o", "-"]
    native = np.frombuffer(run(*stream).stdout, "u1")
    assert (
        psnr(
            np.frombuffer(run(*stream, "--events=events", "--model", exported).stdout, "u1"), native
        )
        > 40
    )
    finished = json.loads(Path("events").read_text().splitlines()[-1])
    assert (finished["played_ms"], finished["interrupted"]) == (600, True)


def test_the_transformer_comes_back_unchanged(exported):
    script("export_native.py", model_with(exported, motion="motion.pt"), "-o", "back")
    weights = load_file("back/motion.safetensors")
    assert all(
        weights[name].equal(t.float())
        for name, t in load_file(SHIPPED / "motion.safetensors").items()
    )
    assert np.array_equal(rendered("--model", "back"), rendered())


class TooFewLayers(torch.nn.Module):
    def forward(self, samples):
        return samples.unfold(1, 400, 320)[:, None]


@pytest.mark.parametrize(
    ("stage", "module", "cause"),
    [
        ("encoder", TooFewLayers(), "expected shape [1, 3, 9, -1], found [1, 1, 9, 400]"),
        (
            "renderer",
            TooFewLayers(),
            "expected forward(Tensor, int) -> Tensor, found forward(Tensor) -> Tensor",
        ),
        ("motion", TooFewLayers(), "has no method condition(Tensor, "),
        ("motion", twin.FlowTransformer(twin.Config(blocks=1, encoder_layers=3)), "[1, 66, 21]"),
    ],
)
def test_a_wrong_module_is_refused_with_what_was_expected(exported, stage, module, cause):
    model = model_with(exported, **{stage: "wrong.pt"})
    torch.jit.script(module).save("model/wrong.pt")
    line = refusal("render", HELLO, "--model", model, "-o", "out.mp4")
    assert "wrong.pt" in line
    assert cause in line


def test_modules_come_only_from_the_named_folder(exported):
    for outside in ("../outside.pt", "/outside.pt"):
        model = model_with(exported, motion=outside)
        assert "a folder that you name" in refusal(
            "render", HELLO, "--model", model, "-o", "out.mp4"
        )
    assert "not a safetensors file" in refusal(
        "render", HELLO, "--avatar", exported / "renderer.pt", "-o", "out.mp4"
    )


@pytest.fixture
def flame_model(tiny_encoder):
    sizes = {"blocks": 1, "width": 16, "heads": 2, "feed_forward": 16}
    Path("native").mkdir()
    transformer = twin.FlowTransformer(twin.Config(encoder_layers=2, encoder_width=32, **sizes))
    save_file(transformer.state_dict(), "native/motion.safetensors")
    config = {
        "layout": "flame",
        "encoder": {"source": str(tiny_encoder), "layers": [0, 1]},
        "motion": sizes,
    }
    Path("native/model.json").write_text(json.dumps(config))
    return "native"


def test_a_flame_model_exports_with_a_flame_renderer(flame, flame_model):
    assert "flame.is.tue.mpg.de" in refusal("render", HELLO, "--model", flame_model, "-o", "no.mp4")
    run("avatar", "clay", flame.path, "-o", "clay.safetensors")
    script("export_torchscript.py", "--model", flame_model, "--avatar=clay.safetensors", "-o", "ts")
    native = rendered("--model", flame_model, "--flame", flame.path)
    assert np.abs(rendered("--model", "ts") - native).max() < 1e-3

    np.save(
        "motion.npy",
        np.random.default_rng(0).normal(size=(3, 115)) * ([2] * 100 + [0.2] * 12 + [0.01] * 3),
    )
    run("render", "--from-motion=motion.npy", "--model=ts", "-o", "ts.mp4")
    run("render", "--from-motion=motion.npy", "--avatar=clay.safetensors", "-o", "native.mp4")
    assert frames_of("native.mp4").std() > 20
    assert psnr(frames_of("ts.mp4"), frames_of("native.mp4")) > 40


def test_gagavatar_puts_each_gaussian_where_its_camera_says(flame, flame_model):
    import gagavatar_stand_in as stand_in

    Path("checkout/core/models/GAGAvatar").mkdir(parents=True)
    shutil.copy(ROOT / "tests/gagavatar_stand_in.py", "checkout/core/models/GAGAvatar/models.py")
    torch.save({"model": stand_in.GAGAvatar().state_dict()}, "weights.pt")
    turn = (np.diag([-1, 1, -1]) @ Rotation.from_rotvec([0.1, -0.2, 0]).as_matrix()).T
    shift, identity = np.array([0.05, -0.1, 9.3]), np.random.default_rng(0).normal(size=300)
    person = {
        "image": np.zeros((3, 512, 512)),
        "shapecode": identity,
        "transform_matrix": np.c_[turn, shift],
    }
    torch.save({"me.jpg": person}, "tracked.pt")
    files = [
        "--gagavatar=checkout",
        "--checkpoint=weights.pt",
        "--tracked=tracked.pt",
        "--identity=me.jpg",
    ]
    script(
        "export_torchscript.py",
        "--model",
        flame_model,
        "--stages=renderer",
        *files,
        "--flame",
        flame.path,
        "-o",
        "gag",
    )

    motion = np.zeros((1, 115))
    motion[0, :100], motion[0, 100], motion[0, 109:112] = 1, 0.3, (0.1, 0.3, -0.1)
    np.save("motion.npy", motion)
    run("render", "--from-motion=motion.npy", "--model=gag", "-o", "out.mp4")
    picture = frames_of("out.mp4")[0].astype(float)

    angles = np.zeros((5, 3))
    angles[2, 0] = 0.3
    on_face = 5 * flame.vertices(identity, motion[0, :100], angles)[stand_in.VERTEX]
    row, column = (1 - 2 * place / 295 for place in stand_in.PLANE_POINT)
    on_plane = -turn @ shift + shift[2] * turn @ [column / 12, row / 12, 1]
    away = stand_in.OFFSET * turn[:, 2]
    now = (np.diag([-1, 1, -1]) @ Rotation.from_rotvec(motion[0, 109:112]).as_matrix()).T
    for channel, point in enumerate([on_face, on_plane + away, on_plane - away]):
        x, y, z = [-1, -1, 1] * (now.T @ point + shift)
        rows, columns = np.nonzero(picture[..., channel] > 128)
        assert np.allclose(
            [columns.mean(), rows.mean()], 3072 * np.array([x, y]) / z + 255.5, atol=1
        )


def test_unnormalised_quaternions_go_through_the_unit_formula():
    from gagavatar import axes_of

    w, x, y, z = quaternion = [0.3, -0.2, 0.1, 0.4]
    rotation = 2 * torch.tensor(
        [
            [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
            [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
            [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
        ]
    )
    scales = torch.tensor([[1.0, 2, 3]])
    assert torch.allclose(
        axes_of(torch.tensor([quaternion]), scales).view(3, 3).T, rotation * scales, atol=1e-6
    )
