import io
import json

import pytest

from miner.cli.main import main

TEXT = "We stayed home because it rained."
EXPLICIT = ["--relations", "explicit"]


def test_text_file_and_standard_input_agree(tmp_path, capsys, monkeypatch):
    file = tmp_path / "note.txt"
    file.write_text(TEXT)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    for source in [TEXT], [str(file)], []:
        assert main(["annotate", *source, "--json", *EXPLICIT]) == 0
        assert json.loads(capsys.readouterr().out)["connective_spans"] == [{"start": 15, "end": 22}]


def test_colours_appear_only_on_a_terminal_and_text_cannot_add_its_own(capsys, monkeypatch):
    text = TEXT.replace("home", "ho\x1bme")
    main(["annotate", text, *EXPLICIT])
    assert "\x1b" not in capsys.readouterr().out
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    main(["annotate", text, *EXPLICIT])
    assert "\x1b[1;33mbecause\x1b[0m" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("argument", "message"),
    [("notes/absent.txt", "No file at notes/absent.txt"), (" ", "skipped: empty")],
)
def test_mistakes_get_one_line(capsys, argument, message):
    assert main(["annotate", argument, *EXPLICIT]) == 1
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
