package cluster

// EtcdURL is where etcd serves its clients.
func (c *Cluster) EtcdURL() string { return c.etcd().URL.String() }
