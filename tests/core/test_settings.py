from pathlib import Path

import pytest

from warre.core.dialects import FORMAT_1
from warre.core.errors import SemanticError, Unsupported
from warre.core.settings import FIXED, KNOWN, MEMORY, OVERFLOW_FAILS, REDUCERS, SPLIT_SIZE, Settings

MANUAL = Path(__file__).parents[2] / "docs" / "reference" / "settings.md"


def test_the_manual_lists_every_setting():
    manual = MANUAL.read_text(encoding="utf-8")
    assert [key for key in (*KNOWN, *FIXED) if f"`{key}`" not in manual] == []
    assert [setting.key for setting in KNOWN.values() if setting.help not in manual] == []


@pytest.mark.parametrize("setting", KNOWN.values(), ids=KNOWN)
def test_a_default_as_shown_can_be_set(setting):
    settings = Settings()
    settings.set(setting.key, settings.text_of(setting.key))
    assert settings[setting] == setting.default()


@pytest.mark.parametrize(("text", "size"), [("5", 5), ("100KB", 102400), ("1.5 GiB", 3 << 29)])
def test_sizes(text, size):
    assert Settings({MEMORY.key: text})[MEMORY] == size


@pytest.mark.parametrize("text", ["", "0", "-1", "lots", "9" * 400])
def test_a_bad_size_says_what_would_work(text):
    with pytest.raises(SemanticError, match="a size such as 512MB or 2GB, or auto"):
        Settings({SPLIT_SIZE.key: text})


def test_reset_goes_back_to_the_start_of_the_session():
    settings = Settings({"mapred.reduce.tasks": "3"})
    settings.set("MapReduce.Job.Reduces", "7")
    assert settings[REDUCERS] == 7
    settings.reset()
    assert settings[REDUCERS] == 3


@pytest.mark.parametrize("key", FIXED)
def test_a_key_that_would_change_results_takes_one_value(key):
    assert Settings({key: FIXED[key]}).text_of(key) == FIXED[key]
    with pytest.raises(Unsupported, match=key):
        Settings({key: "other"})


def test_a_dialect_gives_defaults_that_a_set_overrides():
    settings = Settings({"warre.dialect": "hive"})
    assert settings.text_of("warre.overflow") == "hive"
    assert settings.in_dialect(FORMAT_1)[OVERFLOW_FAILS]
    settings.set("warre.overflow", "error")
    assert settings[OVERFLOW_FAILS]
