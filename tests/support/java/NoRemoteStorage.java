import java.io.InputStream;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.server.log.remote.storage.*;

/** Lets a broker start with tiered storage on, so that it judges tiered topics' settings. It stores nothing. */
public class NoRemoteStorage implements RemoteStorageManager, RemoteLogMetadataManager {
    private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

    public void configure(Map<String, ?> settings) {}
    public void close() {}

    public Optional<RemoteLogSegmentMetadata.CustomMetadata> copyLogSegmentData(RemoteLogSegmentMetadata segment, LogSegmentData data) { return Optional.empty(); }
    public InputStream fetchLogSegment(RemoteLogSegmentMetadata segment, int start) { return InputStream.nullInputStream(); }
    public InputStream fetchLogSegment(RemoteLogSegmentMetadata segment, int start, int end) { return InputStream.nullInputStream(); }
    public InputStream fetchIndex(RemoteLogSegmentMetadata segment, IndexType type) { return InputStream.nullInputStream(); }
    public void deleteLogSegmentData(RemoteLogSegmentMetadata segment) {}

    public CompletableFuture<Void> addRemoteLogSegmentMetadata(RemoteLogSegmentMetadata segment) { return DONE; }
    public CompletableFuture<Void> updateRemoteLogSegmentMetadata(RemoteLogSegmentMetadataUpdate update) { return DONE; }
    public CompletableFuture<Void> putRemotePartitionDeleteMetadata(RemotePartitionDeleteMetadata deletion) { return DONE; }
    public Optional<RemoteLogSegmentMetadata> remoteLogSegmentMetadata(TopicIdPartition partition, int epoch, long offset) { return Optional.empty(); }
    public Optional<Long> highestOffsetForEpoch(TopicIdPartition partition, int epoch) { return Optional.empty(); }
    public Iterator<RemoteLogSegmentMetadata> listRemoteLogSegments(TopicIdPartition partition) { return Collections.emptyIterator(); }
    public Iterator<RemoteLogSegmentMetadata> listRemoteLogSegments(TopicIdPartition partition, int epoch) { return Collections.emptyIterator(); }
    public void onPartitionLeadershipChanges(Set<TopicIdPartition> led, Set<TopicIdPartition> followed) {}
    public void onStopPartitions(Set<TopicIdPartition> partitions) {}
    public long remoteLogSize(TopicIdPartition partition, int epoch) { return 0; }
}
