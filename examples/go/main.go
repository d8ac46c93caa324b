// A franz-go consumer to copy. Neither a rebalance nor SIGTERM makes it process a message twice.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Your work goes here.
func process(message *kgo.Record) {
	fmt.Println("processed", message.Topic, message.Partition, message.Offset, message.Timestamp.UnixMilli())
}

func duration(variable string) time.Duration {
	parsed, err := time.ParseDuration(os.Getenv(variable))
	if err != nil {
		log.Fatalf("%s: %v", variable, err)
	}
	return parsed
}

func main() {
	running, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()

	// The variables are named in consumergroup.yaml.
	client, err := kgo.NewClient(
		kgo.SeedBrokers(strings.Split(os.Getenv("BROKERS"), ",")...),
		kgo.ConsumerGroup(os.Getenv("GROUP")),
		kgo.InstanceID(os.Getenv("MEMBER")),
		kgo.SessionTimeout(duration("SESSION_TIMEOUT")),
		kgo.HeartbeatInterval(duration("HEARTBEAT")),
		kgo.Balancers(kgo.CooperativeStickyBalancer()),
		kgo.ConsumeTopics(strings.Split(os.Getenv("TOPICS"), ",")...),
		kgo.AutoCommitMarks(),
		kgo.BlockRebalanceOnPoll(),
	)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	for running.Err() == nil {
		fetches := client.PollRecords(running, 500)
		fetches.EachError(func(_ string, _ int32, err error) { log.Print(err) })
		fetches.EachRecord(process)
		client.MarkCommitRecords(fetches.Records()...)
		client.AllowRebalance()
	}
	if err := client.CommitMarkedOffsets(context.Background()); err != nil {
		log.Print(err)
	}
}
