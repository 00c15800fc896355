import java.io.FileReader;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Holds each property of a new topic to a pattern, from a file that tests rewrite. What is not set is empty. */
public class TopicRules implements CreateTopicPolicy {
    public void configure(Map<String, ?> settings) {}
    public void close() {}

    public void validate(RequestMetadata topic) {
        Properties rules = new Properties();
        try (Reader file = new FileReader(System.getProperty("topic.rules"))) {
            rules.load(file);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        check(rules, "name", topic.topic());
        check(rules, "replicas", topic.replicationFactor() == null ? "" : topic.replicationFactor().toString());
        for (String key : rules.stringPropertyNames()) {
            if (key.contains(".")) check(rules, key, topic.configs().getOrDefault(key, ""));
        }
        for (String key : topic.configs().keySet()) check(rules, "settings", key);
    }

    private static void check(Properties rules, String key, String value) {
        if (!value.matches(rules.getProperty(key, ".*"))) {
            throw new PolicyViolationException("The rule on " + key + " forbids '" + value + "'");
        }
    }
}
