package git

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/go-git/go-git/v6/plumbing/protocol/packp/sideband"
)

const (
	maxUpdates = 200
	maxOptions = 20
)

// A Push is a receive-pack request. The caller fills in each Refusal and the Remarks, and then sends Report.
type Push struct {
	Updates []*Update
	// Options are those of git push -o.
	Options []string
	// Pack is empty if the push only deletes.
	Pack []byte
	// Remarks are shown to the person who pushed.
	Remarks      []string
	capabilities []string
}

// An Update asks to move a ref. Old is zero to create it, and New to delete it.
type Update struct {
	Ref      string
	Old, New Hash
	// Refusal is empty if the ref moved.
	Refusal string
}

// ReadPush parses a request.
func ReadPush(request []byte) (*Push, error) {
	p, in := &Push{}, bytes.NewBuffer(request)
	_, err := readSection(in, func(line string) error {
		line, capabilities, _ := strings.Cut(line, "\x00")
		p.capabilities = append(p.capabilities, strings.Fields(capabilities)...)
		words := strings.Fields(line)
		switch {
		case len(words) == 2 && words[0] == "shallow": // Inspect finds what is really missing
			return nil
		case len(words) != 3:
			return errMalformedRequest
		case len(p.Updates) == maxUpdates:
			return malformed("a push moves at most %d refs", maxUpdates)
		}
		u := &Update{Ref: words[2]}
		if errors.Join(u.Old.UnmarshalText([]byte(words[0])), u.New.UnmarshalText([]byte(words[1]))) != nil {
			return errMalformedRequest
		}
		p.Updates = append(p.Updates, u)
		return nil
	})
	if err == nil && slices.Contains(p.capabilities, "push-options") {
		_, err = readSection(in, func(option string) error {
			if p.Options = append(p.Options, option); len(p.Options) > maxOptions {
				return malformed("a push has at most %d options", maxOptions)
			}
			return nil
		})
	}
	p.Pack = in.Bytes()
	return p, err
}

// Report is the answer to the request.
func (p *Push) Report() []byte {
	var status, out lines
	if slices.Contains(p.capabilities, "report-status") {
		status.add("unpack ok")
		for _, u := range p.Updates {
			if u.Refusal == "" {
				status.add("ok %s", u.Ref)
			} else {
				status.add("ng %s %.2000s", u.Ref, printable(u.Refusal))
			}
		}
		status.flush()
	}
	if !slices.Contains(p.capabilities, "side-band-64k") {
		return status.Bytes()
	}
	bands := sideband.NewMuxer(sideband.Sideband64k, &out)
	for _, remark := range p.Remarks {
		_, _ = bands.WriteChannel(sideband.ProgressMessage, []byte(printable(remark)+"\n"))
	}
	_, _ = bands.Write(status.Bytes())
	out.flush()
	return out.Bytes()
}

// printable keeps control characters from the terminal, since git passes them on.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
