#!/bin/sh
# Runs a command in a network namespace that has only loopback, since Argo CD listens on every interface.
exec unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
