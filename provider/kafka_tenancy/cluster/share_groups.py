"""The calls of Kafka 4.1 that describe share and streams groups, which neither kafka-python nor librdkafka has."""

from kafka.protocol.api_message import ApiMessage

from kafka_tenancy.cluster import messages


class ShareGroupDescribeRequest(ApiMessage, load_json=messages):  # type: ignore[misc, call-arg]
    """kafka-python takes the fields from the file that is named after the class."""


class ShareGroupDescribeResponse(ApiMessage, load_json=messages):  # type: ignore[misc, call-arg]
    """Defining it makes kafka-python decode the answer with it."""


class DescribeShareGroupOffsetsRequest(ApiMessage, load_json=messages):  # type: ignore[misc, call-arg]
    """With no topics, it asks about all that a group has read."""


class DescribeShareGroupOffsetsResponse(ApiMessage, load_json=messages):  # type: ignore[misc, call-arg]
    """A partition's start offset stands for a committed one."""


class StreamsGroupDescribeRequest(ApiMessage, load_json=messages):  # type: ignore[misc, call-arg]
    """Describes the groups of applications that set group.protocol=streams."""


class StreamsGroupDescribeResponse(ApiMessage, load_json=messages):  # type: ignore[misc, call-arg]
    """Members are assigned subtopologies, whose topics the topology names."""
