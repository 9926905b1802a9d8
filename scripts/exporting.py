"""What the exporters and converters share: whole outputs, and one-line failures."""

import contextlib
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

from safetensors import SafetensorError


@contextlib.contextmanager
def pending(output: Path) -> Iterator[Path]:
    """A path to write a file or a folder at, which becomes `output` only if all goes well."""
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise ValueError(f"{output}: already exists")
    if not output.absolute().parent.is_dir():
        raise ValueError(f"{output.parent}: no such folder")
    with tempfile.TemporaryDirectory(prefix=".", dir=output.absolute().parent) as scratch:
        yield Path(scratch, "output")
        Path(scratch, "output").rename(output)


def run(main: Callable[[], None]) -> None:
    warnings.filterwarnings("ignore", message="`torch.jit.*deprecated")
    try:
        main()
    except (ImportError, OSError, SafetensorError, ValueError) as error:
        sys.exit(f"error: {str(error).splitlines()[0]}")
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
