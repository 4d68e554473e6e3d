//go:build ecosystem

package ecosystem_test

import (
	"net"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

// argoSettings has what Argo CD's own manifests install and its controller needs.
const argoSettings = `
{apiVersion: v1, kind: Namespace, metadata: {name: argocd}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
data:
  resource.customizations.ignoreResourceUpdates.all: "jsonPointers: [/status]"
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: unused}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: argocd}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

type argoCD struct {
	site deploy.Site
	repository
}

type application struct {
	Status struct {
		Sync struct {
			Status   string `json:"status"`
			Revision string `json:"revision"`
		} `json:"sync"`
		Health struct {
			Status string `json:"status"`
		} `json:"health"`
		OperationState struct {
			Phase      string `json:"phase"`
			Message    string `json:"message"`
			RetryCount int    `json:"retryCount"`
			SyncResult struct {
				Revision string `json:"revision"`
			} `json:"syncResult"`
		} `json:"operationState"`
		Conditions []struct {
			Message string `json:"message"`
		} `json:"conditions"`
	} `json:"status"`
}

// startArgoCD runs Redis, the repository server and the application controller, with our health check.
func startArgoCD(site deploy.Site) argoCD {
	GinkgoHelper()
	installCRDs(site, lo.Must(tools.ArgoCDCRDs()))
	Expect(site.KubectlWith("---"+argoSettings, "create")).To(ContainSubstring("appproject"))
	kubectl(site, "patch", "configmap", "argocd-cm", "--namespace", "argocd", "--patch-file", recipePath("argocd/health-check.yaml"))

	env := []string{
		"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "ARGOCD_ASK_PASS_SOCK=" + filepath.Join(site.Dir, "ask-pass.sock"),
		"PATH=" + filepath.Dir(lo.Must(tools.Helm3())) + string(os.PathListSeparator) + os.Getenv("PATH"),
	}
	for _, name := range []string{"ARGOCD_SSH_DATA_PATH", "ARGOCD_TLS_DATA_PATH", "ARGOCD_GNUPGHOME", "ARGOCD_PLUGINSOCKFILEPATH"} {
		env = append(env, name+"="+GinkgoT().TempDir())
	}
	argo, redisPort, repoPort := lo.Must(tools.ArgoCD()), freePort(), freePort()
	run(site, nil, lo.Must(tools.Redis()), "--bind", "127.0.0.1", "--port", redisPort, "--save", "", "--dir", site.Dir)
	run(site, append(env, "ARGOCD_BINARY_NAME=argocd-repo-server"), argo, "--redis=127.0.0.1:"+redisPort, "--otlp-address=", "--disable-tls",
		"--address=127.0.0.1", "--port="+repoPort, "--metrics-address=127.0.0.1", "--metrics-port="+freePort(), "--loglevel=warn")
	Eventually(func() error {
		connection, err := net.Dial("tcp", "127.0.0.1:"+repoPort)
		if err != nil {
			return err
		}
		return connection.Close()
	}).Should(Succeed())
	run(site, append(env, "ARGOCD_BINARY_NAME=argocd-application-controller"), argo, "--redis=127.0.0.1:"+redisPort, "--otlp-address=",
		"--namespace=argocd", "--repo-server=127.0.0.1:"+repoPort, "--repo-server-plaintext", "--commit-server=127.0.0.1:"+freePort(),
		"--metrics-port="+freePort(), "--loglevel=warn")
	return argoCD{site: site, repository: newRepository()}
}

// apply creates or updates a recipe's Application.
func (a argoCD) apply(name string, replacements ...string) {
	GinkgoHelper()
	apply(a.site, recipe("argocd/"+name+".yaml", append(replacements, "https://git.example.com/platform.git", a.url)...))
}

func (a argoCD) patch(name, patch string) {
	GinkgoHelper()
	kubectl(a.site, "patch", "application", name, "--namespace=argocd", "--type=merge", "--patch", patch)
}

// poll returns a function, for Eventually and Consistently, that reads an Application.
func (a argoCD) poll(name string) func() (application, error) {
	return func() (application, error) {
		return read[application](a.site, "argoproj.io/v1alpha1", "Application", client.ObjectKey{Namespace: "argocd", Name: name})
	}
}

// push commits files and has an Application look at once, as a webhook would.
func (a argoCD) push(name string, changes files) (revision string) {
	GinkgoHelper()
	revision = a.commit(changes)
	a.patch(name, `{"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}`)
	Eventually(a.poll(name)).Should(HaveField("Status.Sync.Revision", revision))
	return revision
}

func (a argoCD) awaitSucceeded(name, revision string) {
	GinkgoHelper()
	Eventually(a.poll(name)).Should(HaveField("Status.OperationState", And(HaveField("Phase", "Succeeded"), HaveField("SyncResult.Revision", revision))))
}
