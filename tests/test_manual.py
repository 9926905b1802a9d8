"""The manual, with its samples run as they are written, and --help."""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from conftest import BIN, FORMAT_1, HELLO, ROOT, ffmpeg, run
from serving import started

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "models/README.md"]
LEFT_OUT = {
    "needs a licensed download": "DualTalk|mHuBERT|FLAME|gagavatar|with-face|DATA WORK",
    "needs a GPU": "gpu_report",
    "is what runs this": "scripts/test|-m slow",
    "builds everything again, with a sanitizer": "scripts/fuzz|PRESET=.san|build/.san",
}
# Commands that stand in tables and sentences, and what makes each one brief.
IN_PASSING = {
    "embodiedhead info": "",
    "embodiedhead bench paper": "",
    "embodiedhead bench rasteriser": "",
    "embodiedhead bench conversation --threads 1": "",
    "embodiedhead bench latency": "--trials 1",
    "bench crowd": "--conversations 2 --size 64",
    "scripts/env cpack --config build/release/CPackConfig.cmake": "",
    "scripts/benchmark": "--seconds 2 --rounds 1",
    "scripts/env python scripts/benchmark_server.py": "pictures --seconds 2",
}


def blocks(language):
    for page in sorted(PAGES):
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL):
            yield page, block


def shell(command):
    """The page's reader is in the repository, but we must leave that as it is."""
    command = re.sub(r"(?<![\w/])(?=(scripts|examples|docs|build)/)", f'"{ROOT}"/', command)
    return ["bash", "-eo", "pipefail", "-c", command]


@pytest.fixture
def readers_files(monkeypatch):
    shutil.copytree(ROOT / "models", "models")
    for folder in ("bin", "talks", "prepared", "recordings/talks"):
        Path(folder).mkdir(parents=True)
    ffmpeg("-i", HELLO, "-t", 1, "speech.wav")
    ffmpeg("-i", ROOT / "models/face.png", "me.jpg")
    run("render", "speech.wav", "--size=256", "-o", "talk.mp4", "--motion=recordings/talks/a.csv")
    for copy in ("agent.wav", "user.wav", "recordings/talks/a.wav"):
        shutil.copy("speech.wav", copy)
    for copy in ("talks/a.mp4", "talks/b.mp4"):
        shutil.copy("talk.mp4", copy)
    recipe = json.loads((FORMAT_1 / "recipe.json").read_text())
    recipe["model"]["encoder"]["source"] = str(FORMAT_1 / "encoder")
    Path("recipe.json").write_text(json.dumps(recipe))
    Path("bin/my-tts").write_text("#!/bin/sh\nffmpeg -v error -i speech.wav -f s16le -")
    Path("bin/my-tts").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{BIN}:{os.environ['PATH']}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def commands_in(block):
    commands = block.replace("\\\n", " ").splitlines()
    return [c for c in commands if c and not re.search("|".join(LEFT_OUT.values()), c)]


SAMPLES = {f"{p.name}: {c[0][:40]}": c for p, b in blocks("sh") if (c := commands_in(b))}


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_a_block_of_commands(readers_files, name):
    exports, in_front = "", False
    with ExitStack() as servers:
        for line in SAMPLES[name]:
            command = re.sub(r"taskset -c \S+", "taskset -c 0", line.split(" #")[0]).strip()
            if command.startswith("export "):
                exports += command + "; "
            elif re.search(r" serve\b|realtime\.py", command):
                if in_front:
                    servers.close()  # The reader would stop it to type the next.
                in_front = not command.endswith("&")
                servers.enter_context(started(*shell(f"{exports}exec env {command.rstrip('&')}")))
            else:
                subprocess.run(shell(exports + command), check=True)
                for output in re.findall(r"(?:-o|--motion|--audio-out|--events) (\S+)", command):
                    assert Path(output).stat().st_size > 0


@pytest.mark.slow
@pytest.mark.parametrize("command", IN_PASSING)
def test_a_command_in_passing(readers_files, command):
    assert any(f"`{command}" in page.read_text() for page in PAGES)
    whole = re.sub("^bench", "embodiedhead bench", f"{command} {IN_PASSING[command]}")
    rewritten = {path: path.read_bytes() for path in ROOT.glob("docs/[ps]*.*")}
    try:
        assert subprocess.check_output(shell(whole.replace("/release/", f"/{BIN.parent.name}/")))
    finally:
        for path, contents in rewritten.items():
            if path.read_bytes() != contents:
                path.write_bytes(contents)


@pytest.mark.slow
def test_the_cpp_and_cmake_samples_build_and_run():
    ((_, linking),) = blocks("cmake")
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.28)\nproject(agent CXX)\n"
        f"add_executable(agent agent.cpp)\n{linking}"
    )
    samples = "".join(f"{{\n{block}}}\n" for _, block in blocks("cpp"))
    Path("agent.cpp").write_text(
        "#include <embodiedhead/embodiedhead.hpp>\nint main() {\n"
        "const auto engine = embodiedhead::Engine::load();\n"
        f"std::vector<float> microphone(640), voice(24000), block(480);\n{samples}}}\n"
    )
    build = "cmake -G Ninja -B b -DCMAKE_PREFIX_PATH=$PWD/prefix && cmake --build b && b/agent"
    subprocess.run(shell(f"scripts/install prefix && {build}"), check=True)
    assert samples.count("engine.start") == 2


def test_the_python_sample_calls_the_operator_with_its_own_arguments():
    import renderers  # noqa: F401
    import torch

    ((_, sample),) = blocks("python")
    names = [
        argument.name for argument in torch.ops.embodiedhead.rasterise.default._schema.arguments
    ]
    assert re.findall(r"\w+", sample.split("(")[1]) == names


def test_each_subcommands_help_has_an_example():
    def check(*words):
        text = run(*words, "--help").stdout.decode()
        assert " ".join(["Example: embodiedhead", *words]) in text
        listed = re.findall(r"^  (\w+)", text.partition("SUBCOMMANDS:")[2], re.MULTILINE)
        return 1 + sum(check(*words, word) for word in listed)

    assert check() == 15


def test_the_manuals_links_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], page
