package main

// sizes judges how the plugin's cost grows with its input.
func (b *bench) sizes() {
	b.judgeSizes("`lint` refuses a NodeClass of 250 KB whose aliases stand for 5 GB", b.atTwoSizes("Aliases", ""))

	asJSON, asYAML := b.atTwoSizes("History", "json/"), b.atTwoSizes("History", "yaml/")
	b.judgeSizes("`history -o yaml` on 50,000 records", asYAML)
	usual := asYAML.usual.of("peak-MiB") / asJSON.usual.of("peak-MiB")
	tenfold := asYAML.tenfold.of("peak-MiB") / asJSON.tenfold.of("peak-MiB")
	b.judge("heap of `history -o yaml` on 5,000 and on 50,000 records", "1.5 times that of `-o json`",
		max(usual, tenfold) <= 1.5, "%.1f and %.1f times", usual, tenfold)

	b.judgeSizes("`status` on 200 pools with 50,000 records", b.atTwoSizes("PoolsWithRecords", ""))
	b.judgeSizes("`history` from the events of 5,000 nodes and 50,000 pods", b.atTwoSizes("Events", ""))
}

type twoSizes struct{ usual, tenfold metrics }

// atTwoSizes gives each a process of its own, since the heap of one run shows in that of the next.
func (b *bench) atTwoSizes(input, prefix string) twoSizes {
	at := func(size string) metrics {
		return b.goBenchmark("BenchmarkSizeOf" + input + "/" + prefix + size)[prefix+size]
	}
	return twoSizes{at("usual"), at("tenfold")}
}

func (b *bench) judgeSizes(what string, s twoSizes) {
	growth := func(unit string) float64 { return s.tenfold.of(unit) / s.usual.of(unit) }
	cpu, heap, allocated := growth("CPU-s"), growth("peak-MiB"), growth("allocated-MiB")
	b.judge(what, "under 13 times the cost for a tenth of the input", max(cpu, heap, allocated) < 13,
		"%.2fs and %v; %.1f times the CPU time, %.1f times the heap, %.1f times the bytes allocated",
		s.tenfold.of("CPU-s"), mebibytes(s.tenfold.of("peak-MiB")), cpu, heap, allocated)
}
