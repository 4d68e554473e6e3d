//go:build compat

package azure_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func kubectl(args ...string) string {
	GinkgoHelper()
	output, err := env.Kubectl(args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

// outcome has both streams, with the wrapping of lines undone.
type outcome struct {
	Code int
	Text string
}

func plugin(stdin string, args ...string) outcome {
	command := env.Command(pluginPath(), args...)
	command.Stdin = strings.NewReader(stdin)
	output, _ := command.CombinedOutput()
	GinkgoWriter.Printf("$ %s\n%s", strings.Join(args, " "), output)
	return outcome{command.ProcessState.ExitCode(), strings.Join(strings.Fields(string(output)), " ")}
}
