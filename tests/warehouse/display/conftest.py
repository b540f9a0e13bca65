from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from warre.display.screen import Screen
from warre.sql.parser.script import split_script


@pytest.fixture
def screen(session, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    screen = Screen(session, SimpleNamespace(running=lambda session: nullcontext()))
    screen.console.size = (60, 24)
    screen.timing = False
    return screen


@pytest.fixture
def shown(screen, capsys):
    """The lines that a script's last statement prints, or that a call then prints."""

    def run(script, then=None):
        for statement in split_script(script):
            capsys.readouterr()
            screen.run(statement.text)
        if then:
            capsys.readouterr()
            then()
        return [line.rstrip() for line in capsys.readouterr().out.splitlines()]

    return run
