package main

import (
	"fmt"
	"strings"
)

// row is one line of the results. A figure that its case does not have is null.
type row struct {
	Case     string   `json:"case"`
	Ours     float64  `json:"ours"`
	Baseline *float64 `json:"baseline"`
	Limit    *float64 `json:"limit"`
	Target   string   `json:"target"`
	Met      bool     `json:"met"`

	Unit        string  `json:"unit,omitempty"`
	Ratio       float64 `json:"ratio,omitempty"`
	Runs        int     `json:"runs"`
	OursCPU     float64 `json:"oursCpu,omitempty"`
	BaselineCPU float64 `json:"baselineCpu,omitempty"`
}

// rows leaves out a target until every contender has a sample.
func (s samples) rows() []row {
	rows := []row{}
	for _, t := range targets() {
		ours, baseline := s.median(t.ours), s.median(t.baseline)
		if ours == nil || t.baseline != "" && baseline == nil {
			continue
		}
		r := row{Case: t.title, Ours: ours.Value, OursCPU: ours.CPU, Target: t.goal.text, Unit: t.unit, Runs: len(s[t.ours])}
		if baseline != nil {
			r.Baseline, r.BaselineCPU, r.Runs = &baseline.Value, baseline.CPU, min(r.Runs, len(s[t.baseline]))
		}
		if t.limit > 0 {
			r.Limit = new(t.limit.Seconds())
		}
		r.Ratio, r.Met = t.goal.judge(r)
		rows = append(rows, r)
	}
	return rows
}

func markdown(rows []row) string {
	var table strings.Builder
	table.WriteString("| Case | Muster | Baseline | Limit | Target | Result | Runs |\n|---|---|---|---|---|---|---|\n")
	for _, r := range rows {
		result := "**missed**"
		if r.Target == noGoal.text {
			result = ""
		} else if r.Met {
			result = "met"
		}
		if r.Ratio > 0 {
			result = fmt.Sprintf("%.2fx, %s", r.Ratio, result)
		}
		fmt.Fprintf(&table, "| %s | %s | %s | %s | %s | %s | %d |\n",
			r.Case, r.show(&r.Ours, r.OursCPU), r.show(r.Baseline, r.BaselineCPU), r.show(r.Limit, 0), r.Target, result, r.Runs)
	}
	return table.String()
}

func (r row) show(value *float64, cpu float64) string {
	if value == nil {
		return ""
	}
	format := "%.1f"
	if *value < 1 {
		format = "%.3f"
	}
	text := strings.TrimSpace(strings.TrimSuffix(fmt.Sprintf(format, *value), ".0") + " " + r.Unit)
	if cpu > 0 {
		text += fmt.Sprintf(" (CPU %.0f s)", cpu)
	}
	return text
}
