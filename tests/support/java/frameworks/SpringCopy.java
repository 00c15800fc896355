import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.EnableKafkaRetryTopic;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Copies a topic with three listeners, in transactions. "poison" goes through retry topics to a dead-letter topic. */
@EnableAutoConfiguration
@EnableKafkaRetryTopic
public class SpringCopy {
    static class Listener {
        @Autowired KafkaTemplate<String, String> template;
        @Value("${to}") String to;

        @RetryableTopic(attempts = "2", concurrency = "1")
        @KafkaListener(topics = "${from}", groupId = "${spring.kafka.consumer.group-id}", concurrency = "3")
        void copy(String value) {
            if (value.equals("poison")) {
                throw new IllegalStateException(value);
            }
            template.send(to, value);
        }
    }

    @Bean
    Listener listener() {
        return new Listener();
    }

    @Bean
    ThreadPoolTaskScheduler retryScheduler() {
        return new ThreadPoolTaskScheduler();
    }

    public static void main(String[] arguments) {
        SpringApplication.run(
            SpringCopy.class,
            "--spring.config.location=file:" + arguments[0],
            "--spring.kafka.consumer.auto-offset-reset=earliest",
            "--from=" + arguments[1],
            "--to=" + arguments[2]);
    }
}
