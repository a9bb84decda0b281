package main

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/lab/internal/profile"
)

const helmAPI = "/apis/helm.cattle.io/v1"

// syncCharts plays the Helm controller, on the first server that is Ready.
func (s *server) syncCharts() error {
	var charts list[helmChart]
	var nodes list[node]
	if err := errors.Join(s.api.get(helmAPI+"/helmcharts", &charts), s.api.get(nodesPath, &nodes)); err != nil {
		return err
	}
	leader := slices.IndexFunc(nodes.Items, func(n node) bool { return n.isServer() && n.ready().Status == "True" })
	if leader < 0 || nodes.Items[leader].Metadata.Name != s.cfg.nodeName() {
		return nil
	}
	var errs []error
	for _, chart := range charts.Items {
		errs = append(errs, helm{s.api, nodes.Items}.sync(chart))
	}
	return errors.Join(errs...)
}

type helm struct {
	api   client
	nodes []node
}

func (h helm) sync(chart helmChart) error {
	meta := chart.Metadata
	chartPath := helmAPI + "/namespaces/" + meta.Namespace + "/helmcharts/" + meta.Name
	jobs, jobName := "/apis/batch/v1/namespaces/"+meta.Namespace+"/jobs/", "helm-install-"+meta.Name
	removeJob := func() error { return h.api.remove(jobs + jobName + "?propagationPolicy=Background") }
	r, renderErr := chart.render()

	if meta.DeletionTimestamp != "" {
		err := errors.Join(removeJob(), kubectl(r.manifest(), "delete", "--ignore-not-found"),
			stuckPod{meta.Namespace, jobName, nil}.hide(h.api), stuckPod{r.Namespace, r.Name, nil}.hide(h.api))
		if err != nil {
			return err
		}
		return h.api.patch(chartPath, object{"metadata": object{"finalizers": nil}})
	}

	var job struct {
		Metadata metadata
		Status   struct{ Succeeded int }
	}
	if err := h.api.get(jobs+jobName, &job); err != nil && !hasStatus(err, http.StatusNotFound) {
		return err
	}
	if revision := fmt.Sprint(meta.Generation); job.Metadata.Annotations["revision"] != revision {
		return errors.Join(
			h.api.patch(chartPath, object{"metadata": object{"finalizers": []string{"wrangler.cattle.io/on-helm-chart-remove"}}}),
			removeJob(),
			h.api.call(http.MethodPost, jobs, object{
				"metadata": object{"name": jobName, "annotations": object{"revision": revision, "started": time.Now()}},
				"spec":     object{"template": object{"spec": podSpec("helm", "rancher/klipper-helm")}},
			}, nil))
	}
	if job.Status.Succeeded > 0 {
		return h.rollOut(r)
	}

	pod := stuckPod{meta.Namespace, jobName, object{"job-name": jobName, "batch.kubernetes.io/controller-uid": job.Metadata.UID}}
	if !chart.Spec.Bootstrap && !h.canSchedule(release{}) {
		return pod.show(h.api, "Pending", errUnschedulable)
	}
	started, _ := time.Parse(time.RFC3339, job.Metadata.Annotations["started"])
	if r.Name == "rancher" && profile.Latency.On() && time.Since(started) < profile.Chart {
		return nil
	}
	if renderErr == nil {
		renderErr = apply(r.manifest())
	}
	if renderErr != nil {
		return pod.show(h.api, "CrashLoopBackOff", fmt.Errorf("INSTALLATION FAILED: %w", renderErr))
	}
	return errors.Join(pod.hide(h.api), h.api.patch(jobs+jobName+"/status", object{"status": object{
		"succeeded": 1, "startTime": time.Now(), "completionTime": time.Now(),
		"conditions": []condition{{Type: "SuccessCriteriaMet", Status: "True"}, {Type: "Complete", Status: "True"}},
	}}))
}

var errUnschedulable = errors.New("no node is Ready, matches the node selector, and has only tolerated taints")

func (h helm) canSchedule(r release) bool {
	return slices.ContainsFunc(h.nodes, func(n node) bool {
		for key, want := range r.NodeSelector {
			if value, ok := n.Metadata.Labels[key]; !ok || value != want {
				return false
			}
		}
		return !n.Spec.Unschedulable && n.admits(r.Tolerations)
	})
}

// obstacle says what would keep a release's pods from running.
func (h helm) obstacle(r release) (state string, cause error) {
	if !h.canSchedule(r) {
		return "Pending", errUnschedulable
	}
	for _, name := range r.Secrets {
		if hasStatus(h.api.get(secretPath(r.Namespace, name), nil), http.StatusNotFound) {
			return "ContainerCreating", fmt.Errorf("MountVolume.SetUp failed: secret %q not found", name)
		}
	}
	if r.ImageIsMissing {
		return "ImagePullBackOff", fmt.Errorf("back-off pulling image %q", r.Image)
	}
	return "", nil
}

// rollOut gives a release's workload the status that its pods would.
func (h helm) rollOut(r release) error {
	path := "/apis/apps/v1/namespaces/" + r.Namespace + "/" + strings.ToLower(r.Kind) + "s/" + r.Name
	var workload struct{ Metadata metadata }
	if err := h.api.get(path, &workload); err != nil {
		return err
	}
	pod, available := stuckPod{r.Namespace, r.Name, object{"app": r.Name}}, 0
	var err error
	if state, cause := h.obstacle(r); cause != nil {
		err = pod.show(h.api, state, cause)
	} else if available, err = r.Replicas, pod.hide(h.api); r.Name == cloudController {
		err = errors.Join(err, h.initializeNodes())
	}

	status := object{"replicas": r.Replicas, "updatedReplicas": r.Replicas, "readyReplicas": available, "availableReplicas": available}
	if r.Kind == "DaemonSet" { // one that fits no node wants no pods, and so counts as rolled out
		status = object{"desiredNumberScheduled": available, "updatedNumberScheduled": available, "numberReady": available, "numberAvailable": available}
	}
	status["observedGeneration"] = workload.Metadata.Generation
	return errors.Join(err, h.api.patch(path+"/status", object{"status": status}))
}

// initializeNodes plays the cloud controller, which finds a node's instance by its provider ID or its private DNS name.
func (h helm) initializeNodes() error {
	var errs []error
	for _, n := range h.nodes {
		found := strings.HasPrefix(n.Spec.ProviderID, "aws:///") || strings.HasPrefix(n.Metadata.Name, privateName(n.address())+".")
		if i := slices.Index(n.Spec.Taints, uninitialized); i >= 0 && found {
			errs = append(errs, h.api.patch(nodesPath+n.Metadata.Name, object{
				"metadata": object{"resourceVersion": n.Metadata.ResourceVersion}, // others edit taints too
				"spec":     object{"taints": slices.Concat(n.Spec.Taints[:i], n.Spec.Taints[i+1:])},
			}))
		}
	}
	return errors.Join(errs...)
}

// stuckPod is the only kind of Pod there is. It never runs, and lets `kubectl get pods` show what is wrong.
type stuckPod struct {
	namespace, owner string
	labels           object
}

func (p stuckPod) path() string { return "/api/v1/namespaces/" + p.namespace + "/pods/" }

func (p stuckPod) hide(api client) error { return api.remove(p.path() + p.owner + "-stuck") }

// show returns the cause too, so that it reaches the journal.
func (p stuckPod) show(api client, state string, cause error) error {
	name := p.owner + "-stuck"
	pod := object{"metadata": object{"name": name, "labels": p.labels}, "spec": podSpec(p.owner, p.owner)}
	if err := api.call(http.MethodPost, p.path(), pod, nil); err != nil && !hasStatus(err, http.StatusConflict) {
		return err
	}
	waiting := object{"name": p.owner, "state": object{"waiting": object{"reason": state, "message": cause.Error()}}}
	return errors.Join(fmt.Errorf("%s: %w", p.owner, cause),
		api.patch(p.path()+name+"/status", object{"status": object{"containerStatuses": []object{waiting}}}))
}

func podSpec(name, image string) object {
	return object{"restartPolicy": "OnFailure", "containers": []object{{"name": name, "image": image}}}
}
