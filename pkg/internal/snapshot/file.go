package snapshot

import "fmt"

// StandardInput is the name of the file that comes through a pipe.
const StandardInput = "standard input"

// Location is a place in a file.
type Location struct {
	File string `json:"file,omitempty"`
	// Line is 0 for the whole file, and for what a tool has rendered from it.
	Line int `json:"line,omitempty"`
}

// Origin gives "FILE:LINE".
func (l Location) Origin() string {
	if l.Line == 0 {
		return l.File
	}
	return fmt.Sprintf("%s:%d", l.File, l.Line)
}

// Problem is something in a file that was refused or could not be checked.
type Problem struct {
	Location
	Message string
	// Command would check what was skipped. Where there is one, Message leads up to it.
	Command Command
}

// Text is the message with its command.
func (p Problem) Text() string {
	if p.Command.Line == "" {
		return p.Message
	}
	return p.Message + " " + p.Command.String()
}

func (p Problem) Error() string {
	if p.File == "" {
		return p.Text()
	}
	return p.Origin() + ": " + p.Text()
}

// Command is a line for the user's shell, with a remark on it or none.
type Command struct{ Line, Remark string }

func (c Command) String() string {
	if c.Remark == "" {
		return "`" + c.Line + "`"
	}
	return "`" + c.Line + "` (" + c.Remark + ")"
}

// PoolFile is what a file tells about a pool besides its content.
type PoolFile struct {
	Location
	// Budgets has the place of each budget. It is nil if the pool has the CRD's default.
	Budgets []Location
	// Fragment marks a patch: what it leaves out is unknown, and its spec has the defaults there.
	Fragment      bool
	UnknownFields []UnknownField
}

// UnknownField is a field that a later Karpenter may have added. Nothing is judged by it.
type UnknownField struct {
	Location
	Path string
}
