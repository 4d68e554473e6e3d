package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/version"
)

// Save prints all that the commands read of the cluster, for a later Loader's Snapshot.
func (l *Loader) Save(ctx context.Context, page *terminal.Page) error {
	config, err := l.restConfig()
	if err != nil {
		return err
	}
	namespace, err := l.Namespace()
	if err != nil {
		return err
	}
	saver := cluster.Saver{
		Config: config, Namespace: namespace, Version: version.String(), Print: page.PartOfJSON,
		Warn: func(err error) { l.Warn("the snapshot is not complete: " + err.Error()) },
	}
	if err := saver.Save(ctx); page.Err() == nil {
		return explainMissingCRD(err)
	}
	// The page's own error is reported for every command.
	return nil
}

// SnapshotTime is the present of the Snapshot once that has been read, and else zero.
func (l *Loader) SnapshotTime() time.Time {
	if l.replay == nil {
		return time.Time{}
	}
	return l.replay.Time()
}

// openSnapshot reads the file once.
func (l *Loader) openSnapshot() error {
	if l.replay != nil {
		return nil
	}
	if l.Files.AreGiven() {
		return errors.New("--snapshot stands for the whole cluster, so leave out -f, -k, -R and --exclude")
	}
	replay, err := cluster.NewReplay()
	if err != nil {
		return err
	}
	if err := manifest.Stream(l.Snapshot, l.Files.Stdin, replay.Add); err != nil {
		return err
	}
	if replay.Time().IsZero() {
		return fmt.Errorf("%s has no object with a timestamp, so it is not from a cluster; manifests are read with -f",
			lo.Ternary(l.Snapshot == manifest.Stdin, snapshot.StandardInput, l.Snapshot))
	}
	l.replay = replay
	l.noteSnapshot()
	return nil
}

func (l *Loader) noteSnapshot() {
	at, now := l.Times()
	switch moment := now.Format(time.RFC3339); {
	case !at.Equal(now):
	case l.replay.IsDump():
		l.Log.Prose("", "This is as of "+moment+", the newest timestamp in the file.")
	default:
		l.Log.Prose("", "This is as of "+moment+", when the snapshot was taken.")
	}
	if l.replay.HasOnlyOrphans() {
		l.Warn("the file has deleting NodeClaims but no NodePool, so their pools are taken to be deleted. If they are not, " +
			"add nodepools to kubectl's list of kinds.")
	}
	if namespace := l.replay.Namespace(); namespace != "" && l.replay.IsDump() {
		l.Warn("all the pods in the file are in the namespace " + namespace + ". If kubectl was not given -A, " +
			"other pods may hold nodes unseen.")
	}
}

// snapshotNamespace leaves the kubeconfig out of it, which is about another cluster.
func (l *Loader) snapshotNamespace() (string, error) {
	if err := l.openSnapshot(); err != nil {
		return "", err
	}
	return cmp.Or(lo.FromPtr(l.Connection.Namespace), l.replay.Namespace(), metav1.NamespaceDefault), nil
}

// clearRefusals keeps a report from asking for a permission, where a dump only lacks a kind.
func (r *reading) clearRefusals() {
	if r.replay != nil && r.replay.IsDump() {
		for i := range r.Unread {
			r.Unread[i].Forbidden = false
		}
	}
}
