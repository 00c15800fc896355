"""The clients of the two stores, against a real Vault and moto."""

import sys

import pytest

from kafka_tenancy.clients.secret_access import policy_text
from kafka_tenancy.clients.stores import open_store
from kafka_tenancy.clients.stores.interface import SecretError, StoreError
from kafka_tenancy.clients.stores.owned import delete_ours, write_ours
from kafka_tenancy.model.secrets import Delivered, SecretsSettings, Store
from support.secret_stores import closed_address

PATH = "kafka/dev/shop/order-events"


@pytest.fixture
def opened(monkeypatch):
    """With the deployer's printed policy, unless variables say otherwise."""

    def open_as(server, variables=None, **keys):
        deployer = server.login(policy_text(SecretsSettings(store=server.kind), "dev", None))
        for name, value in (deployer | (variables or {})).items():
            monkeypatch.setenv(name, value)
        return open_store(Store(store=server.kind, **keys))

    return open_as


def note(mark="repo/shop"):
    return Delivered(client=f"{mark.partition('/')[2]}/web", store=Store(store="vault"), path=PATH, mark=mark)


def write(client, password, mark="repo/shop", earlier=(), kms_key=None):
    write_ours(client, note(mark), {"password": password}, kms_key, earlier, is_outdated=False)


def test_a_secret_is_written_restored_deleted_for_good_and_made_again(store, opened):
    client = opened(store)
    assert PATH in client.probe(PATH)
    assert store.paths() == set()
    write(client, "one")
    store.delete_recoverably(PATH)
    write(client, "two")
    assert store.read(PATH)["password"] == "two"
    store.delete_recoverably(PATH)
    delete_ours(client, note(), ["repo/shop"])
    assert store.paths() == set()
    write(client, "three")
    assert store.read(PATH)["password"] == "three"


def test_a_secret_of_someone_else_is_neither_changed_nor_deleted(store, opened):
    client = opened(store)
    store.put(PATH, {"theirs": "1"})
    with pytest.raises(SecretError):  # As if it had appeared after the read.
        client.write(PATH, {"password": "one"}, "repo/shop", None, None)
    for expected in ({"theirs": "1"}, None):
        with pytest.raises(SecretError, match="written by something else"):
            write(client, "one")
        delete_ours(client, note(), ["repo/shop"])
        assert (store.paths(), store.read(PATH)) == ({PATH}, expected)
        if expected:
            store.delete_recoverably(PATH)


def test_another_repos_secret_is_neither_changed_nor_deleted(store, opened):
    write(client := opened(store), "theirs", "other/shop")
    with pytest.raises(SecretError, match="written by another tenant, repo"):
        write(client, "ours")
    delete_ours(client, note(), ["repo/shop"])
    assert store.read(PATH)["password"] == "theirs"


def test_a_path_outside_the_policy_names_the_fix(store, opened):
    with pytest.raises(SecretError, match=r"denies .*--format secrets-policy"):
        opened(store).probe("kafka/prod/shop/web")


def test_a_store_that_is_down_is_told_from_one_bad_secret(store, opened):
    with closed_address() as url, pytest.raises(StoreError, match="Could not reach") as caught:
        opened(store, {store.address_variable: url}).read(PATH)
    assert not isinstance(caught.value, SecretError)


def test_vault_keeps_no_old_password_whatever_the_mount_says(vault, opened):
    vault.kv.configure(max_versions=20, cas_required=True)
    client = opened(vault)
    for password in ("one", "two", "two", "three"):
        write(client, password)
    versions = vault.kv.read_secret_metadata(PATH)["data"]["versions"]
    assert {number: each["destroyed"] for number, each in versions.items()} == {"1": True, "2": True, "3": False}


def test_a_path_that_passes_to_another_tenant_starts_afresh(vault, opened):
    write(client := opened(vault), "shop's")
    write(client, "hr's", "repo/hr", earlier=["repo/shop"])
    assert list(vault.kv.read_secret_metadata(PATH)["data"]["versions"]) == ["1"]


def test_vault_says_what_is_wrong_with_a_mount_or_a_token(vault, opened):
    vault.root.sys.enable_secrets_engine("kv", "old", options={"version": "1"})
    reader = vault.login(policy_text(SecretsSettings(store="vault"), "dev", "shop"))
    no_writes = vault.login('path "secret/*" { capabilities = ["read"] }')
    for variables, keys, says in [
        (vault.admin, {"mount": "old"}, "no key-value engine of version 2"),
        (vault.admin, {"mount": "secret/kafka"}, "is a folder in Vault's mount secret/"),
        (vault.admin, {"mount": "absent"}, "has no mount 'absent'"),
        ({"VAULT_TOKEN": "expired"}, {}, "refuses the token"),
        ({"VAULT_TOKEN": "two\nlines"}, {}, "There is no token"),
        ({"VAULT_ADDR": ""}, {}, "Set VAULT_ADDR"),
        (reader, {}, "denies the token"),
        (no_writes, {}, "lacks create, update on secret/data/"),
    ]:
        with pytest.raises(StoreError, match=says):
            opened(vault, variables, **keys).probe(PATH)


def test_a_namespace_goes_with_each_call(vault, opened):
    """Only Vault Enterprise has namespaces, so this looks at the requests."""
    client, sent = opened(vault, {"VAULT_NAMESPACE": "other"}, namespace="platform/kafka"), []
    client._client.adapter.session.hooks["response"].append(lambda answer, **_: sent.append(answer.request.headers))
    write(client, "one")
    assert {headers["X-Vault-Namespace"] for headers in sent} == {"platform/kafka"}


@pytest.mark.long
def test_aws_encrypts_with_the_given_key(moto, opened):
    key = moto.client("kms").create_key()["KeyMetadata"]["Arn"]
    write(opened(moto), "one", kms_key=key)
    assert moto.client().describe_secret(SecretId=PATH)["KmsKeyId"] == key


@pytest.mark.long
def test_aws_waits_for_the_name_of_a_secret_that_is_being_deleted(moto, opened):
    """AWS frees a name some time after a forced deletion, and moto at once. So its first answers are imitated."""
    client, refusals = opened(moto), [1, 2]

    def refuse(**_):
        if refusals and refusals.pop():
            error = {"Error": {"Code": "InvalidRequestException", "Message": "already scheduled for deletion"}}
            raise client._client.exceptions.InvalidRequestException(error, "CreateSecret")

    client._client.meta.events.register("before-call.*.CreateSecret", refuse)
    write(client, "one")
    assert (refusals, moto.read(PATH)) == ([], {"password": "one"})


@pytest.mark.parametrize(
    ("kind", "library", "module"), [("vault", "hvac", "vault"), ("aws", "botocore.exceptions", "secrets_manager")]
)
def test_a_missing_extra_is_named(kind, library, module, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"kafka_tenancy.clients.stores.{module}", raising=False)
    with pytest.raises(StoreError, match=rf"\[{kind}\]. Run `pip install {'hvac' if kind == 'vault' else 'boto3'}`"):
        open_store(Store(store=kind))
