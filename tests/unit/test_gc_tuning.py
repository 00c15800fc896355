import pytest

from kafka_tenancy.gc_tuning import go_collects_rarely


@pytest.mark.parametrize("variable", ["GOGC", "GOMEMLIMIT"])
def test_a_user_s_own_setting_of_go_s_collector_is_left_alone(monkeypatch, variable):
    monkeypatch.setattr("os.environ", {})
    assert variable in go_collects_rarely()
    monkeypatch.setattr("os.environ", {variable: "off"})
    assert go_collects_rarely() == {}
