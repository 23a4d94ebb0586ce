import json

from recleak.cli.app import run
from tests.data.helpers import CLEAN


def test_json(write, capsys):
    assert run(["inspect", str(write(CLEAN)), "--json"]) == 0
    expected = {
        "rows": 4,
        "users": 3,
        "items": 2,
        "rating_min": -1,
        "rating_max": 5,
        "rating_mean": 1.875,
        "time_min": 1_600_000_000,
        "time_max": 1_600_000_002,
    }
    assert expected.items() <= json.loads(capsys.readouterr().out).items()


def test_words_name_the_threshold_and_no_id_and_obey_no_markup(write, capsys):
    path = write("user,item,rating,[bold]x\x1b[0m\nsecret,1,1,a\nsecret,2,5,b\n")
    assert run(["inspect", str(path)]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "above 3 (the middle of the scale" in shown
    assert "[bold]x" in shown
    assert "secret" not in shown
    assert "\x1b" not in shown


def test_no_ratings_and_no_times(write, capsys):
    assert run(["inspect", str(write("user,item\n1,2\n"))]) == 0
    assert "each row is an event" in " ".join(capsys.readouterr().out.split())


def test_clicks_are_labels_and_training_times_count_without_test_times(write, capsys):
    train = write("user,item,clicked,time\n1,1,0,60\n1,2,1,120\n2,1,0,180\n", "train.csv")
    write("user,item,clicked\n2,2,0\n", "test.csv")
    assert run(["inspect", str(train.parent)]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "label: clicked" in shown
    assert "Labels 0 or 1; 25.0% are 1 Time 1970-01-01 00:01:00 to" in shown


def test_bad_input_is_one_message(write, capsys):
    assert run(["inspect", str(write("user,item,rating\n1,2,-\n")), "--json"]) == 2
    printed = capsys.readouterr()
    assert not printed.out
    assert "line 2, column 3 (rating)" in printed.err
