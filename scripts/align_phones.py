"""Write the phone times of transcribed English recordings, for lip targets.

align_phones.py FOLDER -o OUT

FOLDER holds recordings and either `transcripts.tsv` (name, tab, text) or `words.csv` (columns
`clip` and `word`). OUT gets NAME.lab for each recording, with lines of `start end phone`.
"""

import argparse
import csv
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from pocketsphinx import Decoder

FRAMES_PER_SECOND = 100
PAUSES = {"sil", "sp"}
LETTER_SOUNDS = "AH B K D EH F G HH IH JH K L M N OW P K R S T AH V W S IY Z"
LETTERS = dict(zip("abcdefghijklmnopqrstuvwxyz", LETTER_SOUNDS.split(), strict=True))


def read_transcripts(folder: Path) -> dict[str, list[str]]:
    words: dict[str, list[str]] = defaultdict(list)
    if (table := folder / "transcripts.tsv").exists():
        for line in filter(str.strip, table.read_text("utf-8-sig").splitlines()):
            name, *text = line.split()
            words[name] = [word.lower() for word in text]
        return words
    with (folder / "words.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            if row["word"] not in PAUSES:
                # GRID spells out letters: its "a" is not the article, and its "z" is British.
                words[row["clip"]].append({"a": "a.", "z": "zed"}.get(row["word"], row["word"]))
    return words


def read_pcm(path: Path) -> bytes:
    command = ["ffmpeg", "-v", "error", "-i", f"file:{path}", "-ac", "1", "-ar", "16000"]
    return subprocess.run([*command, "-f", "s16le", "-"], check=True, capture_output=True).stdout


def guess_pronunciation(decoder: Decoder, word: str) -> str:
    """Spell an unlisted word, usually a name, from the longest listed words inside it."""
    phones = []
    while word:
        pieces = (word[:length] for length in range(len(word), 2, -1))
        piece = next((p for p in pieces if decoder.lookup_word(p)), word[0])
        phones.append(decoder.lookup_word(piece) if len(piece) > 1 else LETTERS.get(piece, ""))
        word = word[len(piece) :]
    return " ".join(filter(None, phones))


def align(decoder: Decoder, pcm: bytes, words: list[str]) -> str:
    def decode() -> None:
        decoder.start_utt()
        decoder.process_raw(pcm, full_utt=True)
        decoder.end_utt()

    decoder.set_align_text(" ".join(words))
    decode()  # The first pass finds words and pauses, the second the phones within them.
    decoder.set_alignment()
    decode()
    return "".join(
        f"{phone.start / FRAMES_PER_SECOND:.2f} "
        f"{(phone.start + phone.duration) / FRAMES_PER_SECOND:.2f} {phone.name.lower()}\n"
        for word in decoder.get_alignment()
        for phone in word
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    decoder = Decoder(samprate=16000, bestpath=False, lm=None, loglevel="FATAL")
    recordings = {path.stem: path for path in args.folder.iterdir()}
    for name, words in read_transcripts(args.folder).items():
        for word in words:
            if decoder.lookup_word(word) is None:
                decoder.add_word(word, guess_pronunciation(decoder, word), False)
        try:
            phones = align(decoder, read_pcm(recordings[name]), words)
        except RuntimeError as error:
            print(f"{name}: skipped, {error}", file=sys.stderr)
            continue
        (args.output / f"{name}.lab").write_text(phones)


if __name__ == "__main__":
    main()
