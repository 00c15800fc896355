"""A plain program registers its resources without the SDK's classes, and must leave the state that they leave."""

import json
import sys

import pytest

from support.project import CATALOG_PROGRAM

PLAIN = "import kafka_tenancy\n\nkafka_tenancy.deploy_catalog(protect=True)\n"
OWN = "import kafka_tenancy\n\nassert kafka_tenancy.deploy_catalog(protect=True).tenants\n"
OF_THE_PROGRAM = ("sourcePosition", "stackTrace", "created", "modified")
FAILS_AT_AN_ACL = """
    from pulumi.runtime import rpc

    async def failing(inputs, *rest, serialize=rpc.serialize_properties, **options):
        if "bindings" in inputs:
            raise OSError("out of order")
        return await serialize(inputs, *rest, **options)

    rpc.serialize_properties = failing
"""
WITH_MOCKS = """
    import kafka_tenancy, pulumi, runpy

    made = []

    class Mocks(pulumi.runtime.Mocks):
        def new_resource(self, args):
            made.append(f"{args.typ} {args.name}")
            return args.name, args.inputs

        def call(self, args):
            return {}

    pulumi.runtime.set_mocks(Mocks(), stack="dev")
    pulumi.runtime.test(lambda: runpy.run_path(".", run_name="__main__") and None)()
    print(made)
"""


@pytest.fixture
def project(kafka, new_project):
    project = new_project(kafka).with_catalog()
    project.write("tenants/shop.yaml", "cost_center: CC-1\napplications: {web: {password: {secret: webPassword}}}\n")
    project.pulumi("config", "set", "--secret", "webPassword", "only-for-this-test")
    return project


def comparable(resource):
    kept = {key: value for key, value in resource.items() if key not in OF_THE_PROGRAM}
    return kept | {"dependencies": sorted(resource.get("dependencies", ()))}


def stored(project):
    resources = project.pulumi("stack", "export", "--show-secrets").json()["deployment"]["resources"]
    return {each["urn"]: comparable(each) for each in resources}


def previewed(project):
    steps = project.pulumi("preview", "--json", "--show-secrets").json()["steps"]
    return {(each["op"], each["urn"]): comparable(each["newState"]) for each in steps}


def test_the_preview_and_the_state_are_those_of_a_program_of_the_project_s_own(project):
    assert previewed(project.with_program(OWN)) == previewed(project.with_program(PLAIN))
    project.up()
    plain = stored(project)
    assert "only-for-this-test" in json.dumps(plain)
    assert "only-for-this-test" not in json.dumps(project.state())
    # Only the SDK's classes say where they were made.
    assert not any(each.get("sourcePosition") for each in project.state()["deployment"]["resources"][3:])

    assert project.with_program(OWN).up().changes == []
    assert stored(project) == plain

    project.edit("tenants/shop.yaml", "applications: {", "applications: {app: {}, ")
    assert previewed(project.with_program(OWN)) == previewed(project.with_program(PLAIN))


@pytest.mark.parametrize("is_inline", [False, True])
def test_a_failure_part_way_removes_nothing(kafka, project, is_inline):
    project.with_program(CATALOG_PROGRAM).up()
    before = project.outputs(), stored(project).keys(), kafka.admin.acls()
    project.edit("tenants/shop.yaml", "applications: {", "applications: {app: {}, ")
    project.write("tenants/zoo.yaml", "cost_center: CC-1\n")
    broken = {"PYTHONPATH": str(project.write("broken/sitecustomize.py", FAILS_AT_AN_ACL).parent)}

    arguments = ("up", "--env=dev", "--yes") if is_inline else ()
    result = (project.cli if is_inline else project.up)(*arguments, env=broken, fails=True)

    assert "out of order" in result.output
    assert project.outputs() == before[0]
    assert stored(project).keys() >= before[1]
    assert kafka.admin.acls() >= before[2]


def test_a_script_beside_a_plain_program_gets_the_tenants(project):
    project.with_program(CATALOG_PROGRAM).write(
        "inline.py",
        """
        import kafka_tenancy, pulumi
        from pulumi import automation

        program = lambda: pulumi.export("tenants", sorted(kafka_tenancy.deploy_catalog().tenants))
        workspace = automation.LocalWorkspace(work_dir=".", program=program)
        print(automation.Stack.select("dev", workspace).up().outputs["tenants"].value)
        """,
    )
    assert "'shop', 'team-a'" in project.run(sys.executable, "inline.py").stdout


def test_a_plain_program_runs_under_pulumi_s_mocks(project):
    project.with_program(CATALOG_PROGRAM).write("mocked.py", WITH_MOCKS)
    settings = {"PULUMI_CONFIG": json.dumps({"project:webPassword": "only-for-this-test"})}
    assert "Tenant shop" in project.run(sys.executable, "mocked.py", env=settings).stdout
