package cluster

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Relay stands between a user and the API server as a load balancer does.
type Relay struct {
	// User has a kubeconfig and a configuration that lead through the relay.
	User User

	mu sync.Mutex
	// open ends to break the connections that were made under it.
	open   context.Context
	cancel context.CancelFunc
}

// AddRelay starts a relay that ends with the cluster.
func (c *Cluster) AddRelay(user User) (*Relay, error) {
	server, serverErr := url.Parse(user.Config.Host)
	kubeconfig, kubeconfigErr := clientcmd.LoadFromFile(user.Kubeconfig)
	if err := errors.Join(serverErr, kubeconfigErr); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &Relay{User: User{Name: user.Name, Kubeconfig: user.Kubeconfig + ".relayed", Config: rest.CopyConfig(user.Config)}}
	r.open, r.cancel = context.WithCancel(context.Background())
	c.onStop(func() error {
		defer r.Break()
		return listener.Close()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.carry(client, server.Host)
		}
	}()
	r.User.Config.Host = "https://" + listener.Addr().String()
	for _, cluster := range kubeconfig.Clusters {
		cluster.Server = r.User.Config.Host
	}
	return r, clientcmd.WriteToFile(*kubeconfig, r.User.Kubeconfig)
}

// Break breaks the open connections. New ones get through.
func (r *Relay) Break() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cancel()
	r.open, r.cancel = context.WithCancel(context.Background())
}

func (r *Relay) carry(client net.Conn, address string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	r.mu.Lock()
	carrying, end := context.WithCancel(r.open)
	r.mu.Unlock()
	defer end()
	go func() { _, _ = io.Copy(server, client); end() }()
	go func() { _, _ = io.Copy(client, server); end() }()
	<-carrying.Done()
}
