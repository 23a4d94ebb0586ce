import json

import pytest

from recleak.cli.app import run


@pytest.mark.parametrize(
    ("paper", "options", "figures"),
    [
        ("shirali", ["--trials=5", "--samples=1"], [6, 7, 8]),
        ("okkalioglu", ["--repeats=2"], [1, 2, 3, 4, 5]),
    ],
)
def test_every_figure_and_claim_is_written(real_data, tmp_path, capsys, paper, options, figures):
    command = ["reproduce", paper, str(real_data / "ml-100k"), "--out", str(tmp_path), *options]
    assert run(command) == 0
    assert "The paper says" in capsys.readouterr().out
    for number in figures:
        assert any(tmp_path.glob(f"figure-{number}*.svg"))
    claims = json.loads((tmp_path / "results.json").read_text())["claims"]
    assert (tmp_path / "report.html").read_text().count('class="badge') == len(claims) > 5
