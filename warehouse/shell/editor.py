"""The user's editor."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from warre.command.programs import run_sh
from warre.command.script_files import read_script
from warre.core.errors import StorageError
from warre.display.terminal import Interrupts


def edit_file(path: str, interrupts: Interrupts) -> None:
    default = "nano" if shutil.which("nano") else "vi"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default
    run_sh(f'{editor} "$WARRE_FILE"', f"the editor {editor}", interrupts, {"WARRE_FILE": path})


def edit_text(text: str, interrupts: Interrupts) -> str:
    try:
        with tempfile.TemporaryDirectory(prefix="warre-") as folder:
            path = Path(folder, "statement.sql")
            path.write_text(f"{text}\n", encoding="utf-8")
            edit_file(str(path), interrupts)
            return read_script(str(path)).rstrip()
    except OSError as error:
        raise StorageError(f"cannot write a file for the editor: {error.strerror}") from None
