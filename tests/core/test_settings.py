import pytest
from pydantic import Field

from recleak.core.errors import InputError
from recleak.core.settings import Settings


class Example(Settings):
    rate: float = Field(default=0.1, le=1)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"rate": 3}, "rate should be less than or equal to 1, not 3."),
        ({"rate": float("nan")}, "rate should be a finite number, not nan."),
        ({"rat": 0.5}, "There is no setting named rat."),
    ],
)
def test_bad_settings_are_refused_in_plain_words(values, message):
    with pytest.raises(InputError) as refusal:
        Example(**values)
    assert str(refusal.value) == message
