"""The shell's line editor."""

from __future__ import annotations

import sys
from functools import partial
from select import select

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, completion_is_selected, is_searching
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout.processors import HighlightMatchingBracketProcessor, TabsProcessor
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style

from warre.session import Session
from warre.shell.completion.completer import SqlCompleter
from warre.shell.entries import is_ready
from warre.shell.highlighting import STYLES, Highlighter
from warre.shell.history import Suggestions

_LONGEST_HINTED = 20_000  # a hint costs a pass over the text at every key
_WAITING = "End with ; to run, or drop with Ctrl-C"
_STYLES = {
    "prompt": "bold",
    "prompt-continuation": "ansibrightblack",
    "auto-suggestion": "ansibrightblack",
    "bottom-toolbar": "noreverse ansibrightblack",
    "matching-bracket.cursor": "nobold bg:default default",
    "matching-bracket.other": "bold underline bg:default default",
}


def make_prompt(session: Session, history: History) -> PromptSession[str]:
    completer = SqlCompleter(session)
    prompt: PromptSession[str] = PromptSession(
        history=history,
        auto_suggest=Suggestions(),
        search_ignore_case=True,
        lexer=Highlighter(),
        style=Style.from_dict(STYLES | _STYLES),
        include_default_pygments_style=False,
        completer=completer,
        complete_while_typing=False,
        multiline=True,
        key_bindings=_keys(session),
        prompt_continuation=lambda width, line, is_wrapped: "" if is_wrapped else "> ".rjust(width),
        input_processors=[HighlightMatchingBracketProcessor(), TabsProcessor(4, " ", " ")],
        enable_open_in_editor=True,
        tempfile_suffix=".sql",
        enable_suspend=True,
        output=create_output(always_prefer_tty=True),  # as in `warre | tee log`
    )

    def show_hint(buffer: Buffer) -> None:
        is_hinted = len(buffer.text) < _LONGEST_HINTED and not _is_pasting()
        prompt.bottom_toolbar = (is_hinted and _hint(buffer.document, completer)) or None

    prompt.default_buffer.on_cursor_position_changed += show_hint
    prompt.app.on_reset += lambda _: show_hint(prompt.default_buffer)
    return prompt


def _hint(document: Document, completer: SqlCompleter) -> str:
    is_waiting = document.line_count > 1 and not is_ready(document.text)
    return completer.signature_at(document) or (_WAITING if is_waiting else "")


def _keys(session: Session) -> KeyBindings:
    keys = KeyBindings()
    keys.add("enter", filter=~is_searching)(partial(_run_or_continue, session))
    keys.add("enter", filter=completion_is_selected)(_keep_completion)
    keys.add("escape", "enter", filter=~is_searching)(_new_line)
    keys.add("tab", filter=Condition(_tab_is_text))(_insert_tab)
    return keys


def _run_or_continue(session: Session, event: KeyPressEvent) -> None:
    if is_ready(event.current_buffer.text, session.dialect):
        event.current_buffer.validate_and_handle()
    else:
        _new_line(event)


def _keep_completion(event: KeyPressEvent) -> None:
    event.current_buffer.complete_state = None


def _new_line(event: KeyPressEvent) -> None:
    event.current_buffer.newline(copy_margin=False)  # pasted lines bring their own


def _insert_tab(event: KeyPressEvent) -> None:
    event.current_buffer.insert_text("\t")


def _tab_is_text() -> bool:
    buffer = get_app().current_buffer
    document = buffer.document
    is_indent = document.cursor_position_row and not document.current_line_before_cursor.strip()
    return not buffer.complete_state and bool(is_indent or _is_pasting())


def _is_pasting() -> bool:
    """Detects a paste that the terminal does not mark: its keys arrive all at once."""
    waiting = get_app().key_processor.input_queue
    if any(press.key not in (Keys.CPRResponse, Keys.Tab) for press in waiting):
        return True
    unread, _, _ = select([sys.stdin], [], [], 0)
    return bool(unread)
