"""A repo with owners and budgets, and edits of it. A path that starts with a slash is from the repo's root."""

import copy
import json

from kafka_tenancy.changes.approvals.pull_request import PullRequest

GONE = "<gone>"
SHOP, HR, PROD, OWNERS = "tenants/shop.yaml", "tenants/people/hr.yaml", "environments/prod.yaml", "/.github/CODEOWNERS"
BASE = {
    OWNERS: "* @acme/platform\nshop.yaml @acme/shop\npeople/ @acme/people\n",
    "Pulumi.yaml": "name: infra",
    "environments/dev.yaml": {"extends": "prod"},
    PROD: {
        "cluster": {
            "brokers": 3,
            "replication_factor": 2,
            "security_protocol": "SASL_SSL",
            "sasl_mechanism": "SCRAM-SHA-512",
            "sasl_username": "deployer",
        },
        "slow_lane": {"produce": "1 MB/s", "consume": "1 MB/s"},
        "units": {"people": {"budget": {"topics": 5, "partitions": 20}}},
    },
    SHOP: {
        "cost_center": "CC-1",
        "quota": {"produce": "5 MB/s", "consume": "5 MB/s", "request_percentage": 100},
        "budget": {"topics": 10, "partitions": 60, "produce": "10 MB/s", "consume": "10 MB/s", "storage": "20 TB"}
        | {"applications": 3},
        "topics": {
            "orders": {"partitions": 6, "retention": "7d", "labels": {"pii": "yes"}},
            "scratch": {"deletable": True},
            "spare-log": {},
        },
        "applications": {"web": {"produces": ["orders"]}},
    },
    HR: {"cost_center": "CC-2", "topics": {"staff": {}}, "applications": {"app": {"produces": ["staff"]}}},
}


def edited(files, edits):
    """Each edit's key is a file and a path in it. None for a whole file makes it a link."""
    files = copy.deepcopy(files)
    for (*parents, last), value in edits.items():
        block = files
        for key in parents:
            block = block.setdefault(key, {})
        if value == GONE:
            block.pop(last, None)
        else:
            block[last] = copy.deepcopy(value)
    return files


def _in_repo(files, within):
    texts = {name: json.dumps(data, indent=1) if isinstance(data, dict) else data for name, data in files.items()}
    return {name[1:] if name[0] == "/" else within + name: text and text.encode() for name, text in texts.items()}


def pull_request(before, after, within=""):
    old, new = _in_repo(before, within), _in_repo(after, within)
    return PullRequest(old, new, frozenset(path for path, _ in old.items() ^ new.items()), within)


def write(root, files, within=""):
    for name, content in _in_repo(files, within).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
