package internet

import (
	"net/http"
	"path"
	"regexp"
	"strconv"
	"time"

	"github.com/muster/muster/lab/internal/profile"
)

// mainFile matches the one file of each install that stands for its whole download.
var mainFile = regexp.MustCompile(`^((salt-common|docker\.io|docker-registry)_.*\.deb|(rke2\.linux|ibm-cloud-private)-.*\.tar(\.gz)?)$`)

// Mirror serves the folder www of the lab whose state is in dir.
func Mirror(dir string) http.Handler {
	files := http.FileServer(http.Dir(dir + "/www"))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if mainFile.MatchString(path.Base(r.URL.Path)) && profile.Latency.OnIn(dir) {
			w = &trickle{ResponseWriter: w, start: time.Now(), takes: profile.Download}
		}
		files.ServeHTTP(w, r)
	})
}

// trickle spreads a body evenly over its time. One long silence would trip clients' timeouts, as no slow link does.
type trickle struct {
	http.ResponseWriter
	start time.Time
	takes time.Duration
	sent  float64
}

func (t *trickle) Write(part []byte) (int, error) {
	if size, err := strconv.ParseFloat(t.Header().Get("Content-Length"), 64); err == nil {
		t.sent += float64(len(part))
		due := time.Duration(float64(t.takes) * t.sent / size)
		time.Sleep(time.Until(t.start.Add(due.Truncate(t.takes / 100))))
	}
	return t.ResponseWriter.Write(part)
}
