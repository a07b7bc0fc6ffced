package git

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v6/plumbing/format/pktline"
)

// The services of git's smart HTTP protocol, of which we speak version 0.
const (
	UploadPack  = "git-upload-pack"
	ReceivePack = "git-receive-pack"
)

// BranchPrefix makes a ref of a branch's name.
const BranchPrefix = "refs/heads/"

const errMalformedRequest = FormatError("the request is not in git's smart HTTP protocol")

// A Branch is a name and where it points.
type Branch struct {
	Name string
	Head Hash
}

// lines builds a message. Writing to memory fails only for a line past 64 KiB.
type lines struct{ bytes.Buffer }

func (l *lines) add(format string, args ...any) { _, _ = pktline.Writef(l, format+"\n", args...) }
func (l *lines) flush()                         { _ = pktline.WriteFlush(l) }

// readSection visits the lines before a flush, and reports whether one came.
func readSection(in io.Reader, visit func(line string) error) (flushed bool, err error) {
	for {
		switch length, line, err := pktline.ReadLine(in); {
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return false, errMalformedRequest
		case length == pktline.Flush:
			return true, nil
		default:
			if err := visit(strings.TrimSuffix(string(line), "\n")); err != nil {
				return false, err
			}
		}
	}
}

const (
	fetchCapabilities = "multi_ack_detailed side-band-64k shallow deepen-since deepen-not deepen-relative allow-reachable-sha1-in-want"
	// Without delete-refs, git would refuse a deletion itself and not show our reason.
	pushCapabilities = "report-status delete-refs side-band-64k ofs-delta push-options"
)

// Advertise answers info/refs. A clone checks out the branch named main.
func Advertise(service string, branches []Branch, main string) []byte {
	var out lines
	out.add("# service=%s", service)
	out.flush()
	capabilities := "\x00" + map[string]string{UploadPack: fetchCapabilities, ReceivePack: pushCapabilities}[service] + " object-format=sha1 agent=archmax"
	if at := slices.IndexFunc(branches, func(b Branch) bool { return b.Name == main }); service == UploadPack && at >= 0 {
		out.add("%s HEAD%s symref=HEAD:%s", branches[at].Head, capabilities, BranchPrefix+main)
		capabilities = ""
	}
	// The protocol orders refs by their bytes, which a database's collation may not.
	for _, b := range slices.SortedFunc(slices.Values(branches), func(a, b Branch) int { return strings.Compare(a.Name, b.Name) }) {
		out.add("%s %s%s", b.Head, BranchPrefix+b.Name, capabilities)
		capabilities = ""
	}
	out.flush()
	return out.Bytes()
}
