"""`kafka-tenancy preview`, and the consent that `pulumi up` asks for."""

from support.journal import Journal
from support.values import DEFAULT, entity

NO_CONSENT = {"KAFKA_TENANCY_CONSENT": None}


def test_a_change_is_told_by_tenant_and_applied_only_with_consent(kafka, new_project):
    project = new_project(kafka).with_catalog()
    project.up(env=NO_CONSENT)
    unchanged = project.cli("preview", "--stack", "dev")
    assert unchanged.stdout.startswith("Stack dev: Nothing changes.")

    kafka.admin.set_quotas({entity(client_id="COSTCENTER-3"): {"consumer_byte_rate": 9e6}})
    project.edit("tenants/team-a.yaml", "COSTCENTER-1", "COSTCENTER-9")
    project.edit("tenants/team-a.yaml", "retention: 7d", "retention: 1d")
    project.edit("tenants/team-a.yaml", "readers: [team-b/scoring]", "readers: [team-b/scoring, team-c/dashboards]")
    project.edit("tenants/team-b.yaml", "produce: 6 MB/s", "produce: 2 MB/s")
    project.edit("environments/dev.yaml", "produce: 1 MB/s", "produce: 500 kB/s")
    journal = Journal(kafka)
    told = project.cli("preview", "-s", "dev", "--format", "markdown", "--save", "dev.json", env=NO_CONSENT, fails=True)

    print(told.stdout)
    [preview] = project.cli("preview", "--saved", ".", "--format", "json").json()["previews"]
    assert (preview["status"], preview["other_steps"]) == ("needs-consent", [])
    rows = [
        "| `team-a` | `topic team-a.orders: retention.ms` | Setting changed, which may delete records | `7d` | `1d` |",
        "This tightens the slow lane (produce from 1 MB/s to 500 kB/s)",
        "| `team-c` | `User:team-c.dashboards` | gains read | `topic team-a.orders` | `team-a` |",
        "| `team-a` | `client-id COSTCENTER-1` | produce 10 MB/s, consume 10 MB/s | produce 500 kB/s, consume 1 MB/s |",
        "| `team-b` | produce | 6 MB/s | 2 MB/s |",
        "| produce | 20 MB/s of 20 MB/s (100%) | 16 MB/s of 20 MB/s (80%) |",
        "| `COSTCENTER-2` | 30.0% | 22.2% |",
        "| `team-a/warehouse` | `admin.client.id, client.id, consumer.client.id, producer.client.id` |",
        "(undoes a change made by hand) | `9 MB/s` | `4 MB/s` |",
    ]
    assert [row for row in rows if row not in told.stdout] == []
    assert sorted(rows, key=told.stdout.index) == rows

    token = preview["consents"][0]["token"]
    assert f"consent: [{token}]" in project.up(env=NO_CONSENT, fails=True).output
    assert journal.take() == {}
    project.edit("environments/dev.yaml", "cluster:", f"consent: [{token}]\ncluster:")
    project.up("--refresh", env=NO_CONSENT)
    assert kafka.admin.quotas()[entity(client_id=DEFAULT)]["producer_byte_rate"] == 5e5

    project.edit("tenants/team-a.yaml", "partitions: 6", "partitions: 2")
    [refused] = project.cli("preview", "--env", "dev", "--format", "json", fails=True).json()["previews"]
    [error] = refused["errors"]
    assert "tenant team-a: topic team-a.orders has 6 partitions and cannot shrink to 2" in error
