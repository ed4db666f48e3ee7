package main

import (
	"errors"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// broker is a NATS server with JetStream, on a free loopback port.
type broker struct {
	server *server.Server
	conn   *nats.Conn
	stream jetstream.JetStream
}

func startBroker(dir string) (*broker, error) {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: dir, NoSigs: true})
	if err != nil {
		return nil, err
	}
	b := &broker{server: s}
	s.Start()
	if !s.ReadyForConnections(10 * time.Second) {
		err = errors.New("the NATS server did not start within 10 s")
	} else if b.conn, err = nats.Connect(s.ClientURL()); err == nil {
		b.stream, err = jetstream.New(b.conn)
	}
	if err != nil {
		b.stop()
		return nil, err
	}
	return b, nil
}

func (b *broker) stop() {
	b.conn.Close()
	b.server.Shutdown()
	b.server.WaitForShutdown()
}
