package operator

import (
	"io"
	"log/slog"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// startLog sends our log, and that of the libraries, to one stream of JSON lines.
func startLog(out io.Writer, minLevel slog.Level) logr.Logger {
	log := logr.FromSlogHandler(slog.NewJSONHandler(out, &slog.HandlerOptions{Level: minLevel, ReplaceAttr: plainLevel}))
	ctrllog.SetLogger(log)
	klog.SetLogger(log)
	return log
}

// plainLevel spares log collectors such levels as "DEBUG+3", which is how slog spells logr's V(1).
func plainLevel(_ []string, attribute slog.Attr) slog.Attr {
	if level, ok := attribute.Value.Any().(slog.Level); ok && level < slog.LevelInfo {
		attribute.Value = slog.AnyValue(slog.LevelDebug)
	}
	return attribute
}
