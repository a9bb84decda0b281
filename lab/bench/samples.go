package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/muster/muster/lab/internal/sh"
)

// A sample is one figure. A time comes with the whole lab's processor time.
type sample struct{ Value, CPU float64 }

type samples map[string][]sample

// median returns nil if there are no samples, and the mean of the middle two if there is no middle one.
func (s samples) median(name string) *sample {
	sorted := slices.SortedFunc(slices.Values(s[name]), func(a, b sample) int { return cmp.Compare(a.Value, b.Value) })
	if len(sorted) == 0 {
		return nil
	}
	low, high := sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
	return &sample{(low.Value + high.Value) / 2, (low.CPU + high.CPU) / 2}
}

// record saves the results at once, so that a benchmark which is cut off keeps them.
func (r *run) record(suffix string, s sample) {
	if r.err != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	name := r.trial + suffix
	sh.Say("%s: %.1f (CPU %.0f s)", name, s.Value, s.CPU)
	r.samples[name] = append(r.samples[name], s)
	r.check(r.save())
}

// load takes up the samples of an earlier benchmark in the same folder.
func (b *bench) load() error {
	text, err := os.ReadFile(filepath.Join(b.dir, "samples.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, json.Unmarshal(text, &b.samples))
}

func (b *bench) save() error {
	return errors.Join(
		writeJSON(filepath.Join(b.dir, "samples.json"), b.samples),
		writeJSON(cmp.Or(os.Getenv("BENCH_JSON"), filepath.Join(b.dir, "results.json")), b.samples.rows()))
}

func writeJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}
