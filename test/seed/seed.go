// Package seed fixes the seed of the Ginkgo suite that imports it. Ginkgo would take one from the clock, and the
// same commit could then pass one run and fail the next. The flag -ginkgo.seed still chooses another.
package seed

import (
	"flag"

	_ "github.com/onsi/ginkgo/v2" // defines the flag
	"github.com/samber/lo"
)

func init() { lo.Must0(flag.Set("ginkgo.seed", "1")) }
