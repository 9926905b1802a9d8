"""Sound and video files as people have them, against what FFmpeg's own program makes of them."""

import os
import socket
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    BIN,
    HELLO,
    ROOT,
    TINY,
    ffmpeg,
    frames_of,
    psnr,
    read_motion,
    refusal,
    run,
    samples_of,
    streams_of,
)


def read_media(kind, *names):
    subprocess.run([BIN / "read_media", kind, *names], check=True)
    return [np.fromfile(f"{name}.out", "f4" if kind == "sound" else "u1") for name in names]


def encode(source, outputs):
    """One input, as each of these files."""
    ffmpeg(*source, *(word for name, how in outputs.items() for word in [*how.split(), name]))


def lag(sound, source):
    size = len(sound) + len(source)
    peak = np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(source, size).conj()).argmax()
    return peak if peak < len(sound) else peak - size


@pytest.fixture
def speech():
    ffmpeg("-i", HELLO, "-t", 2, "-ar", 16000, "-bitexact", "speech.wav")
    return samples_of("speech.wav")


def test_every_kind_of_sound_file_gives_the_same_sound_at_the_same_time(speech):
    kinds = {
        "8k.wav": "-ar 8000",
        "11k-8bit.wav": "-ar 11025 -c:a pcm_u8",
        "44k-24bit.wav": "-ar 44100 -c:a pcm_s24le",
        "96k-32bit.wav": "-ar 96000 -c:a pcm_s32le",
        "double.wav": "-c:a pcm_f64le",
        "large.wav": "-rf64 always",
        "mu-law.wav": "-ar 8000 -c:a pcm_mulaw",
        "a-law.au": "-ar 8000 -c:a pcm_alaw",
        "adpcm.wav": "-c:a adpcm_ima_wav",
        "left.wav": "-af pan=stereo|c0=c0",
        "right.wav": "-af pan=stereo|c1=c0",
        "inverted.wav": "-af pan=stereo|c0=c0|c1=-1*c0",
        "5.1.flac": "-ac 6",
        "7.1.wav": "-ac 8",
        "speech.mp3": "-ar 44100",
        "speech.m4a": "-ar 44100",
        "lossless.m4a": "-c:a alac",
        "speech.ogg": "-c:a libvorbis",
        "speech.opus": "",
        "speech.webm": "",
        "speech.flac": "",
        "speech.aiff": "",
        "speech.caf": "",
        "speech.w64": "",
        "flac.wav": "-f flac",
    }
    encode(["-i", "speech.wav"], kinds)
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:d=3", "-i", "speech.wav", "video.mp4")
    cover = ["-map", 0, "-map", 1, "-s", "16x16"]
    ffmpeg("-i", "speech.wav", "-i", ROOT / "models/face.png", *cover, "cover.mp3")
    Path("tagged.flac").write_bytes(Path("speech.flac").read_bytes() + b"TAG" + bytes(125))
    Path("half-sample.wav").write_bytes(ffmpeg("-i", "speech.wav", "-f", "wav", "-") + b"\0")
    names = [*kinds, "video.mp4", "cover.mp3", "tagged.flac", "half-sample.wav"]
    for name, sound in zip(names, read_media("sound", *names), strict=True):
        assert 0 <= len(sound) - len(speech) <= (2000 if "adpcm" in name else 1024), name
        assert lag(sound, speech) == 0, name
        assert np.corrcoef(sound[: len(speech)], speech)[0, 1] > 0.9, name


def test_a_loud_surround_mix_does_not_clip():
    everywhere = "aevalsrc=" + "|".join(["0.9*sin(2000*t)"] * 6) + ":d=0.2"
    ffmpeg("-f", "lavfi", "-i", everywhere, "loud.wav")
    assert 0.85 < read_media("sound", "loud.wav")[0].max() < 0.95


def test_files_joined_end_to_end_lose_no_sample(speech):
    encode(["-i", "speech.wav"], {"a.aac": "-ar 16000", "b.aac": "-ar 48000"})
    Path("joined.aac").write_bytes(Path("a.aac").read_bytes() + Path("b.aac").read_bytes())
    a, b, joined = read_media("sound", "a.aac", "b.aac", "joined.aac")
    assert abs(len(joined) - len(a) - len(b)) <= 1


def counting(rate, seconds=2):
    """A video whose grey level is 100 times its time."""
    return ["-f", "lavfi", "-i", f"color=s=16x16:r={rate}:d={seconds},format=gray,geq=100*T"]


def times_in(pictures):
    return pictures.reshape(-1, 16 * 16 * 3).mean(1) / 100


def test_a_late_track_stays_in_step_with_the_other(speech):
    codecs = ["-c:v", "ffv1", "-c:a", "flac"]
    ffmpeg(*counting(25), "-itsoffset", 0.4, "-i", "speech.wav", *codecs, "sound-late.mkv")
    ffmpeg("-itsoffset", 0.4, *counting(25), "-i", "speech.wav", *codecs, "video-late.mkv")
    assert lag(read_media("sound", "sound-late.mkv")[0], speech) == 6400
    shown = times_in(read_media("video", "video-late.mkv")[0])
    assert np.allclose(shown, np.maximum(np.arange(60) / 25 - 0.4, 0), atol=0.011)


def test_each_25th_of_a_second_gets_the_nearest_picture():
    uneven = "-vf select=lt(t\\,0.5)+not(mod(n\\,3)) -fps_mode vfr"
    encode(counting(60), {"60.mkv": "-c:v ffv1", "variable.mkv": f"{uneven} -c:v ffv1"})
    encode(counting("30000/1001"), {"ntsc.mov": "-c:v png", "part.ts": "-pix_fmt yuv420p -qp 0"})
    Path("joined.ts").write_bytes(Path("part.ts").read_bytes() * 2)
    errors = {"60.mkv": 1 / 120, "variable.mkv": 1 / 40, "ntsc.mov": 1 / 60, "joined.ts": 1 / 40}
    for (name, error), pictures in zip(errors.items(), read_media("video", *errors), strict=True):
        shown = times_in(pictures)
        expected = np.tile(np.arange(50) / 25, 2 if name == "joined.ts" else 1)
        assert abs(len(shown) - len(expected)) <= 1, name
        assert np.allclose(shown[:49], expected[:49], atol=error + 0.011), name
    assert np.allclose(shown[51:99], expected[51:99], atol=0.04)


def test_pictures_come_upright_square_and_in_their_colours():
    card = ["-f", "lavfi", "-i", "testsrc=s=64x48:d=0.04"]
    exact = "-pix_fmt yuv444p -qp 0"
    encode(
        card,
        {
            "card.png": "",
            "601.mp4": f"{exact} -vf scale=out_color_matrix=bt601",
            "709.mp4": f"{exact} -vf scale=out_color_matrix=bt709",
            "full.mp4": f"{exact} -vf scale=out_color_matrix=bt709:out_range=full",
            "deep.mkv": "-c:v ffv1 -pix_fmt yuv444p10",
            "interlaced.mkv": "-c:v ffv1 -vf setfield=tff",
            "narrow.mkv": "-c:v ffv1 -vf scale=128:48,setsar=1/2",
        },
    )
    names = ["601.mp4", "709.mp4", "full.mp4", "deep.mkv", "interlaced.mkv", "narrow.mkv"]
    for name, picture in zip(names, read_media("video", *names), strict=True):
        assert psnr(picture, frames_of("card.png").ravel()) > (25 if "narrow" in name else 40), name

    for tag in ["90", "180", "270", "0 -display_hflip", "90 -display_hflip"]:
        ffmpeg("-display_rotation", *tag.split(), "-i", "709.mp4", "-c", "copy", "turned.mp4")
        upright = ffmpeg("-i", "turned.mp4", "-pix_fmt", "rgb24", "-f", "rawvideo", "-")
        assert psnr(read_media("video", "turned.mp4")[0], np.frombuffer(upright, "u1")) > 40, tag


def test_a_face_that_leaves_is_found_again():
    away = "scale=256:256,drawbox=t=fill:enable='between(n,4,7)'"
    tilt = "rotate=0.2:enable='gt(n,7)'"
    still = ["-loop", 1, "-i", ROOT / "models/face.png", "-frames:v", 12]
    ffmpeg(*still, "-vf", f"{away},{tilt}", "-pix_fmt", "yuv420p", "talk.mp4")
    said = run("track", "talk.mp4", "-o", "talk.csv", "--no-irises").stderr.decode()
    assert "filled in 4 of 12 frames" in said
    roll = read_motion("talk.csv")["headRoll"]
    expected = np.interp(np.arange(12), [3, 8], [0, -0.2])
    assert np.allclose(roll - roll[0], expected, atol=0.02)


@pytest.mark.parametrize("kind", ["mp4", "mov", "mkv", "webm", "flv", "ts", "pipe.mp4"])
def test_the_encoders_delay_does_not_put_sound_behind_pictures(speech, kind):
    name = f"out.{kind}"
    if kind == "pipe.mp4":
        os.mkfifo("live.mp4")
        ffmpeg("-i", "speech.wav", "-t", 1, "-f", "s16le", "voice.pcm")
        with open(name, "wb") as saved, subprocess.Popen(["cat", "live.mp4"], stdout=saved):
            run("stream", "--speak=voice.pcm", *TINY, "--size=32", "-o", "live.mp4")
    else:
        run("render", "speech.wav", *TINY, "--size=32", "-o", name)

    def times(stream):
        show = ["-select_streams", stream, "-show_entries", "frame=pts_time"]
        command = ["ffprobe", "-v", "error", *show, "-of", "default=nw=1:nk=1", name]
        return np.array(subprocess.check_output(command).split(), float)

    heard = times("a")[0] + lag(samples_of(name, "-ar", 16000), speech) / 16000
    shown = times("v")
    late = shown - np.arange(len(shown)) / 25 - heard
    # A pipe's first picture also covers the encoder's lead-in.
    assert np.abs(late[1:] if kind == "pipe.mp4" else late).max() < 0.003
    assert streams_of(name)["video"]["color_space"] == "bt709"


@pytest.mark.parametrize("name", ["-a b", "http:x", "pipe:0", "concat:a|b", "%03d *?", "顔 'é\"$"])
def test_a_name_is_only_a_name(name):
    Path(f"{name}.wav").write_bytes(HELLO.read_bytes()[:4] + bytes(4) + HELLO.read_bytes()[8:9000])
    Path(f"{name}.png").write_bytes((ROOT / "tests/fuzz/corpus/media/frame.jpg").read_bytes())
    Path(f"{name}.txt").write_text("0 1 speak")
    options = ["--labels", f"{name}.txt", f"--background={name}.png", f"--motion={name}.csv"]
    run("render", *TINY, "--size=32", *options, "-o", f"{name}.mp4", "--", f"{name}.wav")
    assert len(frames_of(f"{name}.mp4")) == len(read_motion(Path(f"{name}.csv").absolute())) == 6
    assert len(os.listdir()) == 5


def test_a_file_cannot_lead_to_another_or_to_a_url(speech):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.wav"
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
        for name, text in {
            "remote.m3u8": playlist.format(url),
            "local.m3u8": playlist.format(Path("speech.wav").absolute()),
            "list.ffconcat": "ffconcat version 1.0\nfile speech.wav\n",
        }.items():
            Path(name).write_text(text)
            assert name in refusal("render", name, *TINY, "-o", "out.mp4")
        assert "No such file" in refusal("render", url, *TINY, "-o", "out.mp4")
        assert "cannot write" in refusal("render", "speech.wav", *TINY, "-o", url + ".mp4")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_picture_may_hold_megabytes_of_other_things():
    ffmpeg("-f", "lavfi", "-i", "color=red:s=32x32", "-frames:v", 1, "plain.jpg")
    ffmpeg("-f", "lavfi", "-i", "testsrc=d=1", "motion.mp4")
    plain = Path("plain.jpg").read_bytes()
    depth_map = (b"\xff\xe4" + struct.pack(">H", 65002) + bytes(65000)) * 100
    Path("phone.jpg").write_bytes(
        plain[:2] + depth_map + plain[2:] + Path("motion.mp4").read_bytes()
    )
    np.save("motion.npy", np.zeros((1, 60)))
    ffmpeg("-f", "lavfi", "-i", "color=red:s=32x32:d=0.2,fade=out:2:2", "animated.webp")
    for name in ("phone.jpg", "animated.webp"):
        run("render", "--from-motion=motion.npy", *TINY, "--background", name, "-o", "out.mp4")
        assert np.allclose(frames_of("out.mp4")[0, 0, 0], [255, 0, 0], atol=6)
