"""What gives access to delivered secrets: policies for Vault and AWS, and Kubernetes' ExternalSecret."""

import json

from kafka_tenancy.clients.kubernetes import application_secret_name, kubernetes_name, worker_secret_name
from kafka_tenancy.model.clients import Worker
from kafka_tenancy.model.secrets import SecretsSettings
from kafka_tenancy.plan.tenant_clients import TenantClient

VAULT_DEPLOYER = {
    "data": ("create", "read", "update"),
    "metadata": ("create", "read", "update", "delete"),
    "destroy": ("update",),
}
_VAULT_READER = {"data": ("read",)}
_AWS_READER = ("DescribeSecret", "GetSecretValue")
_AWS_DEPLOYER = (*_AWS_READER, "CreateSecret", "UpdateSecret", "TagResource", "RestoreSecret", "DeleteSecret")


def policy_text(secrets: SecretsSettings, environment: str, tenant: str | None) -> str:
    """A tenant's policy to read its secrets, or without a tenant the deployer's to manage them all."""
    if secrets.store == "aws":
        return json.dumps(_aws_policy(secrets, environment, tenant), indent=2) + "\n"
    folder = secrets.folder_of(environment, tenant or "+")
    return "".join(
        f'path "{secrets.mount}/{part}/{folder}*" {{\n  capabilities = {json.dumps(capabilities)}\n}}\n'
        for part, capabilities in (_VAULT_READER if tenant else VAULT_DEPLOYER).items()
    )


def _aws_policy(secrets: SecretsSettings, environment: str, tenant: str | None) -> dict[str, object]:
    region, folder = secrets.region or "*", secrets.folder_of(environment, tenant or "*")
    partition = {"cn-": "aws-cn", "us-gov-": "aws-us-gov"}
    start = next((name for prefix, name in partition.items() if region.startswith(prefix)), "aws")
    statements: list[dict[str, object]] = [
        {
            "Effect": "Allow",
            "Action": [f"secretsmanager:{each}" for each in (_AWS_READER if tenant else _AWS_DEPLOYER)],
            # The star also stands for the six characters that AWS adds to a name.
            "Resource": f"arn:{start}:secretsmanager:{region}:*:secret:{folder}*",
        }
    ]
    if secrets.kms_key:
        statements.append(
            {
                "Effect": "Allow",
                "Action": ["kms:Decrypt"] if tenant else ["kms:Decrypt", "kms:Encrypt", "kms:GenerateDataKey"],
                "Resource": secrets.kms_key,
                "Condition": {"StringLike": {"kms:ViaService": f"secretsmanager.{region}.amazonaws.com"}},
            }
        )
    return {"Version": "2012-10-17", "Statement": statements}


def external_secret(secrets: SecretsSettings, environment: str, client: TenantClient) -> dict[str, object]:
    """An ExternalSecret that keeps up the Secret which `config --format secret` would make, under the same name."""
    own, tenant = client.settings, client.tenant.name
    name = worker_secret_name(own.group) if isinstance(own, Worker) else application_secret_name(str(client))
    return {
        "apiVersion": "external-secrets.io/v1",
        "kind": "ExternalSecret",
        "metadata": {"name": name},
        "spec": {
            "refreshInterval": "1m",
            "secretStoreRef": {"kind": "SecretStore", "name": f"{kubernetes_name(tenant)}-kafka"},
            "target": {"name": name},
            "dataFrom": [{"extract": {"key": secrets.path_of(environment, tenant, client.name)}}],
        },
    }
