import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from recleak.core.errors import InputError
from recleak.core.output import Output, staged_together, write_texts


def write_folder(target, text, *, overwrite, inputs=(), fail=False):
    with staged_together(Output(target, overwrite), inputs=inputs) as (draft,):
        draft.mkdir()
        (draft / "file").write_text(text)
        if fail:
            raise KeyboardInterrupt


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def test_an_interrupted_write_keeps_the_earlier_output(tmp_path):
    write_folder(tmp_path / "out", "first", overwrite=False)
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path / "out", "second", overwrite=True, fail=True)
    assert names(tmp_path) == ["out", "out/file"]
    assert (tmp_path / "out/file").read_text() == "first"


def test_an_earlier_output_is_replaced_only_when_asked(tmp_path):
    write_folder(tmp_path / "out", "first", overwrite=False)
    with pytest.raises(InputError, match="already exists"):
        write_folder(tmp_path / "out", "second", overwrite=False)
    write_folder(tmp_path / "out", "second", overwrite=True)
    assert names(tmp_path) == ["out", "out/file"]
    assert (tmp_path / "out/file").read_text() == "second"


def test_a_folder_with_other_files_in_it_is_never_replaced(tmp_path):
    (tmp_path / "thesis.tex").write_text("")
    with pytest.raises(InputError, match=r"would delete .*thesis"):
        write_folder(tmp_path, "new", overwrite=True)
    assert names(tmp_path) == ["thesis.tex"]


def test_an_input_is_never_replaced(tmp_path):
    source = tmp_path / "report.json"
    source.write_text("ratings")
    with pytest.raises(InputError, match="overwrite the input"):
        write_texts(tmp_path, {"report.html": "", "report.json": ""}, inputs=[source])
    with pytest.raises(InputError, match="overwrite the input"):
        write_folder(tmp_path, "new", overwrite=True, inputs=[source])
    assert names(tmp_path) == ["report.json"]
    assert source.read_text() == "ratings"


def test_a_target_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").write_text("")
    with pytest.raises(InputError, match="file is not a folder"):
        write_texts(tmp_path / "file", {"report.html": ""})


def test_a_strangers_file_deep_in_an_earlier_output_is_kept(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/notes.txt").write_text("")
    with (
        pytest.raises(InputError, match=r"notes\.txt"),
        staged_together(Output(tmp_path, overwrite=True)) as (draft,),
    ):
        (draft / "private").mkdir(parents=True)
    assert names(tmp_path) == ["private", "private/notes.txt"]


@pytest.mark.parametrize("spelling", ["nope/../t.csv", "link", "linked-folder/t.csv", "twin"])
def test_an_input_is_known_under_any_spelling(tmp_path, spelling):
    source = tmp_path / "t.csv"
    source.write_text("ratings")
    (tmp_path / "link").symlink_to(source)
    (tmp_path / "linked-folder").symlink_to(tmp_path)
    (tmp_path / "twin").hardlink_to(source)
    with pytest.raises(InputError, match="overwrite the input"):
        write_texts(tmp_path, {spelling: ""}, inputs=[source])
    assert source.read_text() == "ratings"
    assert not (tmp_path / "nope").exists()


def test_a_link_is_followed(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "disk/out")
    for text in ("first", "second"):
        write_folder(tmp_path / "link", text, overwrite=True)
        assert (tmp_path / "disk/out/file").read_text() == text
    assert (tmp_path / "link").is_symlink()


def test_what_is_no_plain_file_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    for name in ("pipe", "loop"):
        with pytest.raises(InputError, match="neither a file nor a folder"):
            write_texts(tmp_path, {name: ""})


def test_a_target_that_appears_during_the_work_is_kept(tmp_path):
    def write():
        with staged_together(Output(tmp_path / "out")) as (draft,):
            draft.write_text("ours")
            (tmp_path / "out").write_text("theirs")

    with pytest.raises(InputError, match="already exists"):
        write()
    assert (tmp_path / "out").read_text() == "theirs"


def test_the_guard_is_held_during_the_swap(tmp_path):
    seen = []

    @contextmanager
    def guard(earlier):
        before = earlier.read_text()
        yield
        seen.append((before, earlier.read_text()))

    (tmp_path / "out").write_text("old")
    with staged_together(Output(tmp_path / "out", True, guard)) as (draft,):
        draft.write_text("new")
    assert seen == [("old", "old"), ("old", "new")]


@pytest.mark.parametrize("failing", ["a", "b", "c", "d"])
def test_outputs_appear_together_or_not_at_all(tmp_path, monkeypatch, failing):
    (tmp_path / "a").write_text("old")
    write_folder(tmp_path / "b", "old", overwrite=False)
    replace = Path.replace

    def full_disk(source, target):
        if target == tmp_path / failing or target == tmp_path / "new" / failing:
            raise OSError(errno.ENOSPC, "No space left")
        return replace(source, target)

    def write():
        outputs = [Output(tmp_path / name, True) for name in ("a", "b", "new/c", "d")]
        with staged_together(*outputs) as (a, b, c, d):
            b.mkdir()
            for file in (a, b / "file", c, d):
                file.write_text("new")

    monkeypatch.setattr(Path, "replace", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write()
    assert names(tmp_path) == ["a", "b", "b/file"]
    assert (tmp_path / "a").read_text() == (tmp_path / "b/file").read_text() == "old"


def test_two_names_of_one_output_are_refused(tmp_path):
    with pytest.raises(InputError, match="overwrite each other"):
        write_texts(tmp_path, {"a": "", "nope/../a": ""})


def test_runs_that_renew_one_file_take_turns(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")

    def add_one(_):
        with staged_together(Output(counter, overwrite=True)) as (draft,):
            draft.write_text(str(int(counter.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(40)))
    assert counter.read_text() == "40"
    assert names(tmp_path) == ["counter"]


@pytest.mark.parametrize("moment", ["die()", "Path.replace = die"])
def test_the_next_run_clears_up_after_a_killed_one(tmp_path, moment):
    write_folder(tmp_path / "out", "first", overwrite=False)
    program = f"""
import os
from pathlib import Path
from recleak.core.output import Output, staged_together
die = lambda *_: os._exit(9)
with staged_together(Output(Path("out"), overwrite=True)) as (draft,):
    draft.mkdir()
    (draft / "file").write_text("answers")
    {moment}
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 9
    write_texts(tmp_path, {"other": ""})
    assert names(tmp_path) == ["other", "out", "out/file"]
    assert (tmp_path / "out/file").read_text() == "first"


def test_a_living_runs_draft_is_left_alone(tmp_path):
    with staged_together(Output(tmp_path / "slow")) as (draft,):
        draft.write_text("work")
        write_texts(tmp_path, {"quick": ""})
    assert names(tmp_path) == ["quick", "slow"]
