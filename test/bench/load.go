package main

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// size is how far the cluster is loaded. Each includes those before it.
type size int

const (
	noCluster size = iota
	// fewPools is 10 pools with 500 nodes.
	fewPools
	// allPools is 100 pools, with still 500 nodes.
	allPools
	// allNodes is 5,000 nodes.
	allNodes
	// allPods is 50,000 pods in 5,000 Deployments, under 1,000 PodDisruptionBudgets.
	allPods
	// allHeld has every node Drifted, and so held.
	allHeld
)

const nodesPerPool = 50

type loaded struct {
	size         size
	pools, nodes int
	// pods has the first pod of each app, by pool.
	pods [][]*corev1.Pod
	// nodeNames has the nodes that those run on, by pool.
	nodeNames [][]string
}

func poolName(i int) string { return fmt.Sprint("pool-", i) }

func nodeName(pool, i int) string { return fmt.Sprint("node-", pool*nodesPerPool+i) }

func (b *bench) growTo(wanted size) {
	few, all := scaled(10, 3), scaled(100, 4)
	for b.loaded.size < wanted {
		b.loaded.size++
		switch b.loaded.size {
		case fewPools:
			b.loadPools(few)
			b.loadNodes(few)
		case allPools:
			b.loadPools(all)
		case allNodes:
			b.loadNodes(all)
		case allPods:
			b.loadWorkloads()
		case allHeld:
			b.progress("marking all %d nodes Drifted", b.loaded.nodes)
			inParallel(0, all, b.markHeld)
		}
	}
}

func (b *bench) loadPools(total int) {
	b.progress("loading %d pools", total)
	inParallel(b.loaded.pools, total, func(i int) {
		b.addNodeClass(poolName(i))
		b.CreatePool(poolName(i), usualBudgets(), onNodeClass(poolName(i)))
	})
	b.loaded.pools = total
}

// loadNodes fills the first so many pools.
func (b *bench) loadNodes(pools int) {
	b.progress("loading %d nodes", pools*nodesPerPool)
	inParallel(b.loaded.nodes/nodesPerPool, pools, func(pool int) {
		b.CreateMachine(cloudMachine(poolName(pool), nodeName(pool, lastingNode)))
		b.copyMachines(pool, 0, lastingNode)
		b.copyMachines(pool, lastingNode+1, nodesPerPool)
	})
	b.loaded.nodes = pools * nodesPerPool
}
