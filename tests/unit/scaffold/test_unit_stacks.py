import pytest

from kafka_tenancy.scaffold import unit_stacks


@pytest.mark.parametrize(("settings", "suffix"), [(".", "yaml"), ("config", "yaml"), (".", "yml")])
def test_a_units_stack_gets_its_siblings_secrets_provider(tmp_path, monkeypatch, settings, suffix):
    (tmp_path / settings).mkdir(exist_ok=True)
    (tmp_path / f"Pulumi.{suffix}").write_text(f"name: infra\nruntime: python\nstackConfigDir: {settings}\n")
    (tmp_path / settings / f"Pulumi.prod.platform.{suffix}").write_text("secretsprovider: hashivault://kafka\n")
    created = {}
    monkeypatch.setattr(unit_stacks, "create_stack", lambda _, name, options: created.update({name: options}))

    list(unit_stacks.create_unit_stacks(tmp_path, "retail", ["prod"], ["acme/prod.platform"]))

    assert created == {
        "acme/prod.retail": ["--copy-config-from=acme/prod.platform", "--secrets-provider=hashivault://kafka"]
    }
