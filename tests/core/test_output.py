import pytest

from recleak.core.errors import InputError
from recleak.core.output import staged, write_texts


def write_folder(target, text, *, fail=False, **options):
    with staged(target, **options) as draft:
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
    with pytest.raises(InputError, match=r"notes\.txt"), staged(tmp_path, overwrite=True) as draft:
        (draft / "private").mkdir(parents=True)
    assert names(tmp_path) == ["private", "private/notes.txt"]
