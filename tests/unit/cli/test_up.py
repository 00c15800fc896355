import pytest

from kafka_tenancy.cli.main import main


def test_it_applies_nothing_without_yes(capsys):
    assert main(["up", "--env", "dev"]) == 2
    assert "add --yes" in capsys.readouterr().err


@pytest.mark.parametrize(
    "option",
    ["--target=urn", "--target-replace", "--exclude", "-yt", "--stack=dev", "--config=a=b", "--refresh=false", "dev"],
)
def test_an_option_that_chooses_what_to_apply_is_not_passed_on(option, capsys):
    assert main(["up", "--env", "dev", "--yes", "--", "--diff", option]) == 2
    assert f"error: {option} cannot be passed on" in capsys.readouterr().err
