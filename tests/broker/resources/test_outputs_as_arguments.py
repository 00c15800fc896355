"""Outputs where a program may put them, and the checks of a catalog for resources that are used alone."""

from support.records import can_log_in
from support.values import Acl

PROGRAM = """
import pulumi
from kafka_tenancy import *

cluster = Cluster("kafka")
names = TopicNamespace("shop", cluster=cluster, tenant="shop", prefix="shop.", topics={"orders": {"config": CONFIG}})
secret = pulumi.Output.secret("from-an-output")
tenant = Tenant("shop", cluster=cluster, cost_center="CC-1",
                applications=names.cluster_id.apply(lambda _: {"web": {"password": secret}}))
principal = tenant.principals.apply(lambda principals: min(principals))
topic = names.prefix.apply(lambda prefix: prefix + "orders")
ACL("shop", cluster=cluster, tenant="shop", bindings=[
    roles.producer(principal, (topic,)) + roles.reader("user:audit", topic.apply(lambda name: [name])),
    Binding(principal, "write", "topic", topic, host="2001:db8::7", permission="deny"),
])
"""


def test_outputs_work_in_roles_bindings_and_applications(kafka, new_project):
    project = new_project(kafka).with_program(PROGRAM.replace("CONFIG", "{'retension.ms': 5}"))
    refused = project.preview(fails=True).output
    assert "topic 'orders': 'retension.ms' is no topic setting. Did you mean 'retention.ms'?" in refused
    assert "Traceback" not in refused

    project.edit("__main__.py", "retension", "retention")
    assert "from-an-output" not in project.up().output
    assert kafka.admin.acls() == {
        Acl("User:shop.web", "WRITE", "TOPIC", "shop.orders"),
        Acl("User:audit", "READ", "TOPIC", "shop.orders"),
        Acl("User:shop.web", "WRITE", "TOPIC", "shop.orders", permission="DENY", host="2001:db8:0:0:0:0:0:7"),
    }
    assert can_log_in(kafka, "shop.web", "from-an-output")
