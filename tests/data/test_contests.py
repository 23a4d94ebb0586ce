"""A contest's folder, as its organiser lays it out."""

import polars as pl
import pytest

from recleak import InputError, load, load_split, summarize
from tests.data.helpers import lists_of, made_up, rows_in, rows_of, sequences

ROWS = made_up().with_row_index("id").with_columns(device=pl.lit("tv"))
TRAIN, TEST = ROWS[:500], ROWS[500:]
USAGE = pl.Series("Usage", ["Public", "Private"] * 50)
SOLUTION = TEST.select("id", "rating", USAGE)
HIDDEN = rows_in(TEST.select("user", "item", "rating", "time"))


@pytest.fixture
def contest(tmp_path):
    def lay_out(**files):
        usual = {"train": TRAIN, "test": TEST.drop("rating"), "solution": SOLUTION}
        for name, frame in {**usual, **files}.items():
            if frame is not None:
                path = tmp_path / f"{name.replace('__', '/')}.csv"
                path.parent.mkdir(exist_ok=True)
                frame.write_csv(path)
        return tmp_path

    return lay_out


@pytest.mark.parametrize(
    "solution",
    [
        SOLUTION,
        SOLUTION.reverse(),
        SOLUTION.rename({"id": "Id", "rating": "Expected"}).reverse(),
        SOLUTION.rename({"id": "row_id"}).reverse(),
        TEST.select("item", "user", "rating", USAGE).reverse(),
        SOLUTION.drop("id"),
        SOLUTION.with_columns(secret=7),
    ],
)
def test_the_solution_finds_its_rows(contest, solution):
    split = load_split(contest(solution=solution))
    assert (split.kind, split.task, len(split.train)) == ("given", "rating", 500)
    assert rows_of(split.test) == HIDDEN
    assert split.test.is_public.tolist() == [True, False] * 50
    assert split.test.columns.columns == ["device"]
    assert split.test.tables == ()


def test_files_and_frames_as_options(contest):
    folder = contest()
    for train, test, solution in (
        (TRAIN, TEST.drop("rating"), SOLUTION),
        (folder / "train.csv", folder / "test.csv", SOLUTION.to_pandas()),
        (TRAIN, TEST, SOLUTION.drop("rating")),
        (TRAIN, TEST.with_columns(USAGE), None),
    ):
        split = load_split(train, test=test, solution=solution)
        assert (rows_of(split.test), split.test.is_public.sum()) == (HIDDEN, 50)


def test_solution_ids_made_of_the_user_and_the_item(contest):
    solution = TEST.select(Id=pl.format("{}_{}", "user", "item"), rating="rating").reverse()
    folder = contest(train=TRAIN.drop("id"), test=TEST.drop("id", "rating"), solution=solution)
    assert rows_of(load_split(folder).test) == HIDDEN


def test_a_file_that_an_option_names_is_no_published_table(contest):
    folder = contest(solution=None, key=SOLUTION)
    assert load_split(folder, solution=folder / "key.csv").test.tables == ()


def test_a_solution_among_the_public_files_is_a_published_table(contest):
    [table] = load_split(contest(), solution=SOLUTION).test.tables
    assert (table.name, table.join) == ("solution.csv", "row")


def test_files_in_deeper_folders_are_named(contest, write):
    write("user,age\n1,30\n", "more/people/ages.csv")
    write("user,age\n1,30\n", "more/people/old/ages.csv")
    write("{}", "recleak-report/report.json")
    tables = {table.name: table.join for table in load_split(contest()).test.tables}
    assert tables == {"more/people/ages.csv": "user", "more/people/old": None}


def test_ignored_rows_are_published_and_not_scored(contest):
    ignored = pl.col("id") >= 590
    usage = pl.when(ignored).then(pl.lit("Ignored")).otherwise("Usage").alias("Usage")
    solution = SOLUTION.with_columns(usage, pl.when(~ignored).then("rating"))
    test = load_split(contest(solution=solution)).test
    assert rows_of(test) == HIDDEN[:90]
    assert test.unlabelled.row_id.to_list() == [str(row) for row in range(590, 600)]
    assert test.unlabelled.rating is None


def test_the_label_is_what_the_solution_asks_for(contest):
    bought = (pl.col("id") % 3 == 0).cast(pl.Int8).alias("bought")
    train, solution = TRAIN.with_columns(bought), TEST.select("id", bought)
    split = load_split(contest(train=train, solution=solution))
    assert split.train.liked.tolist() == (train["bought"] == 1).to_list()
    assert split.train.columns.columns == ["rating", "device"]


def test_a_solution_of_likes_beside_stars(contest):
    folder = contest(solution=TEST.select("id", label=(pl.col("rating") > 3).cast(pl.Int8)))
    for split in (load_split(folder), load_split(folder, like_above=3.5)):
        assert split.test.liked.tolist() == (TEST["rating"] > 3).to_list()
        assert split.train.liked.tolist() == (TRAIN["rating"] > 3).to_list()
        assert not split.shares_scale
    summary = summarize(folder)
    assert (summary.rows, summary.rated_rows, summary.rating_min) == (600, 500, 1)


def test_only_the_public_folder_is_published(contest):
    folder = contest(
        train=None,
        test=None,
        solution=None,
        public__train=TRAIN,
        public__test=TEST.drop("rating"),
        private__solution=SOLUTION,
        private__user_map=pl.DataFrame({"user": [1], "name": ["Ann"]}),
    )
    split = load_split(folder)
    assert (rows_of(split.test), split.train.tables) == (HIDDEN, ())
    assert split.train.reading.unused == ("private/user_map.csv",)


@pytest.mark.parametrize(
    "test",
    [TEST.drop("rating"), TEST.with_columns(rating=None), TEST.select("id", "user")],
)
def test_no_answers_is_no_audit_of_something_else(contest, test):
    folder = contest(test=test, solution=None)
    with pytest.raises(InputError, match=r"test\.csv has no answers.*--solution"):
        load_split(folder)
    assert len(load(folder)) == 500
    assert len(load_split(folder, split="random").test) == 100


def test_a_feature_with_the_name_of_a_label_is_no_answer(contest):
    train, test = (part.with_columns(score=pl.col("id") % 5) for part in (TRAIN, TEST))
    with pytest.raises(InputError, match="has no answers"):
        load_split(contest(train=train, test=test.drop("rating"), solution=None))


def test_candidates_beside_a_sample_submission_are_no_hidden_events(contest):
    files = {"train": TRAIN.drop("rating"), "sample_submission": TEST.select("id", p=0.5)}
    with pytest.raises(InputError, match="--solution"):
        load_split(contest(solution=None, **files))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"solution": SOLUTION[1:]}, r"test\.csv, line 2.*'500' has no answer in solution\.csv"),
        ({"test": TEST.drop("rating")[1:]}, r"solution\.csv, line 2.*is in no row of test\.csv"),
        ({"solution": SOLUTION.vstack(SOLUTION[0])}, "line 102.*has an earlier row too"),
        ({"solution": SOLUTION.with_columns(Usage=pl.lit("Both"))}, "'Both' is no Usage"),
        (
            {"solution": SOLUTION.cast({"id": pl.Float64})},
            "has '500' where solution.csv has '500.0'",
        ),
        ({"solution": SOLUTION.with_columns(rating=None)}, r"solution\.csv, line 2.*is empty"),
        ({"solution": TEST.select("id", a=1, b=2)}, "which column of solution.csv holds"),
        ({"test": TEST}, "has labels of its own"),
    ],
)
def test_solutions_that_do_not_fit(contest, files, message):
    with pytest.raises(InputError, match=message):
        load_split(contest(**files))


@pytest.mark.parametrize("role", ["user", "item"])
@pytest.mark.parametrize("spelling", ["{}.0", "00{}", "id_{}"])
def test_ids_that_are_written_differently_stop_the_audit(role, spelling):
    with pytest.raises(InputError, match=f"{role} ids are written differently"):
        load_split(TRAIN, test=TEST.with_columns(pl.format(spelling, role).alias(role)))


def test_new_users_are_fine_but_a_test_file_that_shares_nothing_is_not():
    assert load_split(TRAIN, test=TEST.with_columns(pl.col("user") + 1000)).task == "rating"
    with pytest.raises(InputError, match="Only 0% of the users and 0% of the items"):
        load_split(TRAIN, test=TEST.rename({"user": "item", "item": "user"}))


def test_every_other_file_is_a_table(contest, write):
    write(b"\x80\x04pickled", "model.pkl")
    views = made_up(seed=1).drop("rating").rename({"time": "timestamp"})
    split = load_split(
        contest(
            users=pl.DataFrame({"user": range(40, 0, -1), "age": 30, "bio": "likes, films"}),
            item_features=pl.DataFrame({"id": range(101, 161), "price": 2.5}),
            page_views=views,
            dwell=ROWS.select("id", "user", seconds=4),
            scrolls=pl.DataFrame({"id": [1, 1, 2], "depth": 5}),
            searches=views.with_row_index("id").drop("item"),
            sample_submission=TEST.select("id", rating=3),
            shops=pl.DataFrame({"shop": [1, 2], "town": ["A", "B"]}),
        )
    )
    tables = {table.name: table for table in split.test.tables}
    assert {name: table.join for name, table in tables.items()} == {
        "users.csv": "user",
        "item_features.csv": "item",
        "page_views.csv": "events",
        "dwell.csv": "row",
        "scrolls.csv": "row",
        "searches.csv": "events",
        "sample_submission.csv": "row",
        "shops.csv": None,
        "model.pkl": None,
    }
    assert tables["users.csv"].frame.row(0) == (40, 30, "likes, films")
    assert tables["users.csv"].rows("user", split.test.user_ids).tolist() == list(range(39, -1, -1))
    assert tables["page_views.csv"].time.tolist() == (views["timestamp"] * 10**9).to_list()
    assert tables["sample_submission.csv"].purpose == "sample-submission"
    assert split.test.item_attributes["price"].to_list() == [2.5] * 60


def test_a_copy_of_published_rows_is_no_table_but_one_with_hidden_rows_is(contest):
    split = load_split(
        contest(first_rows=TRAIN[:50], everything=ROWS, later=TRAIN.with_columns(rating=9))
    )
    assert [table.name for table in split.train.tables] == ["everything.csv", "later.csv"]


def test_validation_rows_are_published_rows(contest):
    split = load_split(contest(train=TRAIN[:400], valid=TRAIN[400:]))
    assert rows_of(split.train) == rows_in(TRAIN.select("user", "item", "rating", "time"))


def test_chosen_columns_reach_a_test_file_that_lacks_the_label(contest):
    names = {"user": "who", "item": "what", "rating": "how"}
    folder = contest(train=TRAIN.rename(names), test=TEST.rename(names).drop("how"))
    for columns in ("user=who,item=what,rating=how", "user=2,item=3,rating=4"):
        assert rows_of(load_split(folder, columns=columns).test) == HIDDEN


EVENTS = pl.DataFrame({"user": [1, 2, 1, 2], "item": [7, 8, 8, 9], "step": [2, 1, 1, 2]})


@pytest.mark.parametrize(
    ("test", "solution"),
    [
        ({"id": [5, 6], "user": [2, 1]}, {"id": [6, 5], "items": ["9", "7"], "Usage": "Public"}),
        ({"user": [2, 1]}, {"user": [1, 2], "prediction": [9, 7]}),
        ({"user": [2, 1]}, {"user": [1, 2], "item": [9, 7]}),
        (None, {"user": [1, 2], "prediction": [9, 7]}),
    ],
)
def test_next_item_contests(contest, test, solution):
    test = test and pl.DataFrame(test)
    split = load_split(contest(train=EVENTS, test=test, solution=pl.DataFrame(solution)))
    assert split.task == "next-item"
    assert sequences(split.train) == {"1": ["8", "7"], "2": ["8", "9"]}
    assert sequences(split.test) == {"1": ["9"], "2": ["7"]}


@pytest.mark.parametrize("answer", ["8", None])
@pytest.mark.parametrize(
    ("test", "prefixes"),
    [
        ({"id": [5, 6], "user": [2, 1]}, 0),
        ({"id": [5, 6], "prefix": ["7 8", "9 7 8"]}, 5),
    ],
)
def test_ignored_queries_are_published_and_not_scored(contest, test, prefixes, answer):
    solution = pl.DataFrame({"id": [5, 6], "items": ["7", answer], "Usage": ["Public", "Ignored"]})
    split = load_split(contest(train=EVENTS, test=pl.DataFrame(test), solution=solution))
    assert (split.task, len(split.train)) == ("next-item", len(EVENTS) + prefixes)
    assert (split.test.row_id.to_list(), split.test.unlabelled.row_id.to_list()) == (["5"], ["6"])
    assert len(load(split)) == summarize(split).rows == len(split.train) + 1


def test_unrated_test_rows_are_hidden_events_too():
    split = load_split(TRAIN, test=TEST, task="top-n", unrated=1)
    assert (len(split.test), split.test.unlabelled) == (100, None)


def test_a_withheld_scale_under_a_rare_name(contest):
    folder = contest(train=TRAIN.rename({"rating": "fun"}))
    with pytest.raises(InputError, match="add --columns rating=fun"):
        load_split(folder)
    assert rows_of(load_split(folder, columns="rating=fun").test) == HIDDEN


def test_a_top_n_contest_beside_ratings(contest):
    test = pl.DataFrame({"id": [5, 6], "user": [2, 1]})
    solution = pl.DataFrame({"id": [5, 6], "items": ["101 102", "103"], "Usage": USAGE[:2]})
    split = load_split(contest(test=test, solution=solution))
    assert (split.task, sequences(split.test)) == ("top-n", {"1": ["103"], "2": ["101", "102"]})
    assert split.test.is_public.tolist() == [True, True, False]
    assert split.test.row_id.to_list() == ["5", "5", "6"]


def test_sessions_whose_next_items_are_in_the_solution(contest):
    test = pl.DataFrame({"user": [3, 3, 4], "item": [7, 8, 9], "step": [1, 2, 1]})
    solution = pl.DataFrame({"user": [3, 4], "item": [9, 7]})
    split = load_split(contest(train=EVENTS, test=test, solution=solution))
    assert sequences(split.train.take(split.train.is_prefix)) == {"3": ["7", "8"], "4": ["9"]}
    assert (split.task, sequences(split.test)) == ("next-item", {"3": ["9"], "4": ["7"]})


def test_labelled_candidates_beside_an_implicit_log(contest):
    test = pl.DataFrame({"id": range(4), "user": [1, 1, 2, 2], "item": [9, 6, 6, 7]})
    solution = pl.DataFrame({"id": range(4), "label": [1, 0, 0, 1]})
    split = load_split(contest(train=EVENTS, test=test, solution=solution))
    assert split.task == "next-item"
    assert lists_of(split.test) == [("1", ["9", "6"], ["9"]), ("2", ["6", "7"], ["7"])]


def test_lists_whose_clicks_are_in_the_solution():
    lists = pl.DataFrame(
        {"impression_id": [1, 2], "user": 1, "candidates": [[7, 8], [8, 9]], "clicked": [[8], [9]]}
    )
    solution = lists[1].select("impression_id", "clicked")
    split = load_split(lists[0], test=lists[1].drop("clicked"), solution=solution)
    assert (split.task, lists_of(split.test)) == ("impressions", [("1", ["8", "9"], ["9"])])
    with pytest.raises(InputError, match="has no answers"):
        load_split(lists[0], test=lists[1].drop("clicked"))


def test_a_copy_of_rows_is_left_out_unless_one_cell_is_new(write, tmp_path):
    rows = made_up()
    coarse = rows.with_columns(time=pl.col("time") // 1000 * 1000)
    write(coarse.write_csv(), "ratings.csv")
    write(coarse[::-2].cast({"rating": pl.Float64}).write_csv(), "sample.csv")
    write(rows.write_csv(), "raw.csv")
    ratings = load(tmp_path)
    assert ratings.reading.unused == ("sample.csv",)
    assert [(table.name, table.join) for table in ratings.tables] == [("raw.csv", "events")]


TIMED = pl.DataFrame({"user": [1, 1, 2, 2, 3], "item": [5, 6, 5, 7, 8], "time": [1, 2, 3, 4, 5]})


@pytest.mark.parametrize(
    ("users", "solution", "hidden"),
    [
        ([2, 1], {"user": [1, 2], "item": [7, 6], "note": 0}, [(2, 6, 0), (1, 7, 1)]),
        ([2, 1], {"user": [1, 2], "items": ["7 8", "6"]}, [(2, 6, 0), (1, 7, 1), (1, 8, 1)]),
        ([2, 1], {"user": [1, 2, 1], "item": [7, 6, 8]}, [(2, 6, 0), (1, 7, 1), (1, 8, 1)]),
        ([1, 2, 1], {"user": [2, 1, 1], "item": [6, 7, 8]}, [(1, 7, 0), (2, 6, 1), (1, 8, 2)]),
    ],
)
def test_hidden_events_keep_what_their_test_file_publishes(contest, users, solution, hidden):
    test = pl.DataFrame({"user": users}).with_row_index("event_id")
    test = test.with_columns(time=100 + pl.col("event_id"), price=pl.col("event_id"))
    part = load_split(contest(train=TIMED, test=test, solution=pl.DataFrame(solution))).test
    assert rows_of(part) == [(str(user), str(item), 100 + row) for user, item, row in hidden]
    assert part.row_id.to_list() == [str(row) for *_, row in hidden]
    assert part.columns.to_dict(as_series=False) == {"price": [row for *_, row in hidden]}


def test_hidden_events_after_prefixes_show_nothing_of_the_solution_but_items(contest):
    test = pl.DataFrame({"user": [9, 9, 8], "item": [5, 6, 7], "time": 7, "basket": [1, 2, 3]})
    solution = pl.DataFrame({"user": [8, 9], "item": [5, 8], "time": 9, "price": 4})
    part = load_split(contest(train=TIMED, test=test, solution=solution)).test
    assert rows_of(part) == [("9", "8"), ("8", "5")]
    assert part.columns.to_dict(as_series=False) == {"basket": [2, 3]}


@pytest.mark.parametrize(("users", "message"), [([1], "in no row of"), ([1, 2, 3], "no answer")])
def test_hidden_events_that_do_not_fit_their_test_file(contest, users, message):
    test, solution = pl.DataFrame({"user": users, "time": 9}), TIMED[1:3, :2]
    with pytest.raises(InputError, match=message):
        load_split(contest(train=TIMED, test=test, solution=solution))


def test_a_count_of_users_is_no_key(contest):
    views = made_up(seed=1).select("item", users="user")
    folder = contest(views=views, daily=views.with_columns(users=pl.col("users") % 5 + 1))
    keys = {table.name: set(table.keys) for table in load_split(folder).train.tables}
    assert keys == {"daily.csv": {"item"}, "views.csv": {"user", "item"}}
