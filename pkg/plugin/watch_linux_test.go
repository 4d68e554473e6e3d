package plugin_test

import (
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/samber/lo"
	"golang.org/x/sys/unix"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
)

// openTerminal returns a pseudo-terminal, and what is written to it.
func openTerminal(columns, rows uint16) (*os.File, *gbytes.Buffer) {
	master := lo.Must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
	DeferCleanup(master.Close)
	fd := int(master.Fd())
	Expect(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0)).To(Succeed())
	Expect(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: columns, Row: rows})).To(Succeed())
	tty := lo.Must(os.OpenFile(fmt.Sprint("/dev/pts/", lo.Must(unix.IoctlGetUint32(fd, unix.TIOCGPTN))), os.O_RDWR|unix.O_NOCTTY, 0))
	DeferCleanup(tty.Close)
	return tty, gbytes.BufferReader(master)
}

var _ = Describe("status -w, on a terminal,", func() {
	BeforeEach(func() {
		GinkgoT().Setenv("TERM", "xterm")
		GinkgoT().Setenv("NO_COLOR", "")
		Expect(os.Unsetenv("NO_COLOR")).To(Succeed())
	})

	It("has a bar for the progress, and a stall in red", func() {
		tty, shown := openTerminal(100, 24)
		fleet().watch(tty, "pdb")
		Eventually(shown, patience).Should(gbytes.Say(`\x1b\[31mpdb +Stalled +\[-{10}\] 2 left .* shop/checkout\x1b\[0m`))
	})

	It("keeps the bar under NO_COLOR", func() {
		GinkgoT().Setenv("NO_COLOR", "1")
		tty, shown := openTerminal(100, 24)
		midRollout(v1.RolloutProgressing).watch(tty, "")
		Eventually(shown, patience).Should(gbytes.Say(`web .* \[#{7}-{3}\] 6/8 `))
		Expect(shown.Contents()).NotTo(MatchRegexp(`\x1b\[\d+m`))
	})

	It("writes plain lines if that is dumb", func() {
		GinkgoT().Setenv("TERM", "dumb")
		tty, shown := openTerminal(100, 24)
		fleet().watch(tty, "pdb")
		Eventually(shown, patience).Should(gbytes.Say(`^\S+ pdb: Stalled`))
	})

	It("draws over all the rows of its last drawing, and no more than fit", func() {
		tty, shown := openTerminal(20, 5)
		screen := terminal.NewScreen(terminal.NewPage(tty))
		draw := func(lines ...string) {
			screen.Draw(func(page *terminal.Page) {
				for _, line := range lines {
					page.Line(terminal.Plain, line)
				}
			})
		}
		draw("a line that takes two rows", "b")
		draw("a line that takes two rows", "b")
		draw("1", "2", "3", "4", "5", "6")
		draw("last")
		Eventually(shown.Contents, patience).Should(BeEquivalentTo("\r\x1b[Ja line that takes two rows\r\nb\r\n" +
			"\x1b[3A\r\x1b[J1\r\n2\r\n3\r\n... and 3 more lines\r\n\x1b[4A\r\x1b[Jlast\r\n"))
	})
})
