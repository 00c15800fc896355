import java.util.Map;
import org.apache.kafka.server.policy.AlterConfigPolicy;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** A policy plug-in that lets everything pass. A preview cannot know that. */
public class AnyTopic implements CreateTopicPolicy, AlterConfigPolicy {
    public void configure(Map<String, ?> settings) {}
    public void validate(CreateTopicPolicy.RequestMetadata request) {}
    public void validate(AlterConfigPolicy.RequestMetadata request) {}
    public void close() {}
}
