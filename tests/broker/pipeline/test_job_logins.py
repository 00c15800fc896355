"""The jobs' logins by OIDC, against a real Vault and moto. No broker."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from joserfc import jwt
from joserfc.jwk import ECKey

from kafka_tenancy.scaffold.workflows import Pipeline
from support.github import Tokens
from support.secret_stores import closed_address, running_moto, running_vault

KEY = ec.generate_private_key(ec.SECP256R1())
ROLE = "arn:aws:iam::123456789012:role/"


def token_for(subject, audience="vault"):
    key = ECKey.import_key(
        KEY.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    now = int(time.time())
    return jwt.encode({"alg": "ES256"}, {"sub": subject, "aud": audience, "nbf": now, "exp": now + 300}, key)


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    public = KEY.public_key().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    with running_vault(tmp_path_factory.mktemp("vault")) as vault:
        vault.put("proof", {"of": "login"})
        vault.root.sys.enable_auth_method("jwt")
        vault.root.sys.create_or_update_policy("deployer", 'path "secret/*" {capabilities = ["read"]}')
        vault.root.write_data("auth/jwt/config", data={"jwt_validation_pubkeys": [public.decode()]})
        role = {"role_type": "jwt", "user_claim": "sub", "bound_audiences": ["vault"], "bound_subject": "main"}
        vault.root.write_data("auth/jwt/role/deployer", data=role | {"token_policies": ["deployer"]})
        yield vault


def bash(script, folder, variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    variables = {"PATH": path, "HOME": str(folder), "VIRTUAL_ENV": str(folder), **variables}
    return subprocess.run(["bash", "-e", "-c", script], env=variables, capture_output=True, text=True)


def on_gitlab(job, then, folder, **variables):
    jobs = yaml.load(Pipeline(ci="gitlab").texts()["gitlab/jobs.yml"], yaml.BaseLoader)
    tokens = {name: token_for("main", each["aud"]) for name, each in jobs[job]["id_tokens"].items()}
    result = bash(f"{jobs[job]['before_script'][-1]}\n{then}", folder, tokens | variables)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize("subject", ["main", "pull-request"])
def test_github_logs_in_to_vault_only_as_the_trusted_subject(vault, tmp_path, subject):
    steps = yaml.safe_load(Pipeline().texts()["github/deploy.yml"])["jobs"]["up"]["steps"]
    [step] = [step for step in steps if step.get("name") == "Vault"]
    variables = dict.fromkeys(step["env"], "") | {"VAULT_ADDR": vault.url, "VAULT_DEPLOYER_ROLE": "deployer"}
    with Tokens(lambda audience: token_for(subject, audience)) as github:
        variables |= {"ACTIONS_ID_TOKEN_REQUEST_URL": f"{github.url}/?v=2", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "test"}
        result = bash(step["run"], tmp_path, variables | {"GITHUB_ENV": str(tmp_path / "env")})
    if subject == "main":
        assert result.returncode == 0, result.stderr
        token = (tmp_path / "env").read_text().strip().removeprefix("VAULT_TOKEN=")
        assert vault.read("proof", {"VAULT_TOKEN": token}) == {"of": "login"}
        assert result.stdout == f"::add-mask::{token}\n"
    else:
        assert "invalid subject" in result.stderr
        assert not (tmp_path / "env").exists()


def test_gitlab_logs_in_to_vault_and_goes_on_when_it_is_down(vault, tmp_path):
    show, role = 'printf %s "$VAULT_TOKEN"', {"VAULT_DEPLOYER_ROLE": "deployer"}
    token = on_gitlab(".deployer", show, tmp_path, VAULT_ADDR=vault.url, **role).stdout
    assert vault.read("proof", {"VAULT_TOKEN": token}) == {"of": "login"}
    with closed_address() as address:
        assert "Could not log in to Vault" in on_gitlab(".deployer", show, tmp_path, VAULT_ADDR=address, **role).stderr


@pytest.mark.parametrize("job", ["reader", "deployer"])
def test_each_gitlab_job_assumes_its_own_aws_role(tmp_path, job):
    program = "import boto3; sts = boto3.client('sts'); print(sts.meta.region_name, sts.get_caller_identity()['Arn'])"
    roles = {"AWS_READER_ROLE": f"{ROLE}reader", "AWS_DEPLOYER_ROLE": f"{ROLE}deployer", "AWS_REGION": "eu-west-1"}
    with running_moto() as moto:
        local = {"AWS_ENDPOINT_URL": moto.url, "AWS_EC2_METADATA_DISABLED": "true"}
        result = on_gitlab(f".{job}", f'python -c "{program}"', tmp_path, **roles, **local)
    assert result.stdout.startswith(f"eu-west-1 arn:aws:sts::123456789012:assumed-role/{job}/")


def test_gitlab_leaves_each_token_where_googles_and_azures_sdks_look(tmp_path):
    provider = "projects/1/locations/global/workloadIdentityPools/ci/providers/gitlab"
    show = 'cat "$GOOGLE_APPLICATION_CREDENTIALS"; echo; cat "$AZURE_FEDERATED_TOKEN_FILE"'
    given = {"GCP_IDENTITY_PROVIDER": provider, "AZURE_CLIENT_ID": "1", "GCP_ID_TOKEN": "g", "AZURE_ID_TOKEN": "a"}
    google, azure = on_gitlab(".deployer", show, tmp_path, **given).stdout.splitlines()
    assert json.loads(google)["audience"] == f"//iam.googleapis.com/{provider}"
    assert (Path(json.loads(google)["credential_source"]["file"]).read_text(), azure) == ("g", "a")
