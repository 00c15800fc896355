"""What a real client tries with one login. Each gives Kafka's name for the refusal, or None if there is none."""

from contextlib import closing

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient, NewTopic

from kafka_tenancy.sandbox.traffic import TrafficClient, refusal


def read(login: dict, topic: str) -> str | None:
    return refusal(TrafficClient("consume", topic, login))


def write(login: dict, topic: str) -> str | None:
    return refusal(TrafficClient("produce", topic, login))


def create(login: dict, topic: str) -> str | None:
    admin = AdminClient(login)
    return _failure_of(admin.create_topics([NewTopic(topic)])[topic].result)


def join(login: dict, group: str) -> str | None:
    """The broker refuses the group whatever the topic, so none is needed that the login may read."""
    with closing(Consumer(login | {"group.id": group})) as consumer:
        consumer.subscribe(["any"])
        while (message := consumer.poll(30)) is not None:
            if message.error().code() != KafkaError.TOPIC_AUTHORIZATION_FAILED:
                return message.error().name()
    return None


def transact(login: dict, transactional_id: str) -> str | None:
    return _failure_of(lambda: Producer(login | {"transactional.id": transactional_id}).init_transactions(60))


def _failure_of(call) -> str | None:
    try:
        call()
    except KafkaException as exception:
        return exception.args[0].name()
    return None
