package git

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v6/plumbing/protocol/packp/sideband"
)

// A fetch is one request of a client's negotiation. Each request repeats what was agreed before.
type fetch struct {
	wants, haves []Hash
	// shallow holds the client's commits whose parents it lacks.
	shallow map[Hash]bool
	// depth, since (a Unix time) and excluded (names of refs) ask for a history that ends early.
	depth        int
	since        *int64
	excluded     []string
	capabilities []string
	// asksForAcks is unset in the first request of a shallow fetch.
	asksForAcks, done bool

	// branches and main are what was advertised.
	branches []Branch
	main     string
}

func readFetch(in io.Reader) (*fetch, error) {
	f := &fetch{shallow: map[Hash]bool{}}
	_, err := readSection(in, f.parseLine)
	if err == nil {
		f.asksForAcks, err = readSection(in, f.parseLine)
	}
	return f, err
}

func (f *fetch) parseLine(line string) error {
	verb, rest, _ := strings.Cut(line, " ")
	argument, rest, _ := strings.Cut(rest, " ")
	h, err := ParseHash(argument)
	switch verb {
	case "want":
		f.wants, f.capabilities = append(f.wants, h), append(f.capabilities, strings.Fields(rest)...)
	case "have":
		f.haves = append(f.haves, h)
	case "shallow":
		f.shallow[h] = true
	case "deepen":
		f.depth, err = strconv.Atoi(argument)
	case "deepen-since":
		f.since = new(int64)
		*f.since, err = strconv.ParseInt(argument, 10, 64)
	case "deepen-not":
		f.excluded, err = append(f.excluded, argument), nil
	case "done":
		f.done, err = true, nil
	default:
		return errMalformedRequest
	}
	if err != nil {
		return errMalformedRequest
	}
	return nil
}

// A refusal is sent inside the protocol, since git does not show the body of an HTTP error.
type refusal string

func (r refusal) Error() string { return string(r) }

// ServeFetch answers an upload-pack request. It sends only what the branches reach. HEAD is the one named main.
func (r *Repo) ServeFetch(w io.Writer, request io.Reader, branches []Branch, main string) error {
	f, err := readFetch(request)
	if err != nil || len(f.wants) == 0 {
		return err
	}
	f.branches, f.main = branches, main
	err = r.answerFetch(w, f)
	if refused, ok := errors.AsType[refusal](err); ok {
		var out lines
		out.add("ERR upload-pack: %.300s", printable(string(refused)))
		_, err = out.WriteTo(w)
	}
	return err
}

func (r *Repo) answerFetch(w io.Writer, f *fetch) error {
	if stray, err := r.unreachable(f.wants, f.branches); err != nil {
		return err
	} else if len(stray) > 0 {
		return refusal("not our ref " + stray[0].String())
	}
	var out lines
	wanted, err := r.wantedCommits(f, &out)
	if err != nil {
		return err
	}
	common := r.acknowledge(f, &out)
	if _, err := out.WriteTo(w); err != nil || !f.done {
		return err
	}
	objects, err := r.missingObjects(wanted, common, f.shallow)
	if err != nil {
		return err
	}
	if !slices.Contains(f.capabilities, "side-band-64k") {
		return r.writePack(w, objects)
	}
	if err := r.writePack(sideband.NewMuxer(sideband.Sideband64k, w), objects); err != nil {
		return err
	}
	out.flush()
	_, err = out.WriteTo(w)
	return err
}

// unreachable returns the wanted commits that no branch reaches. Any commit of a branch may be wanted,
// not just its tip, since the branch may move between a client's requests.
func (r *Repo) unreachable(wants []Hash, branches []Branch) ([]Hash, error) {
	stray, heads := map[Hash]bool{}, []Hash{}
	for _, h := range wants {
		stray[h] = true
	}
	for _, b := range branches {
		heads = append(heads, b.Head)
	}
	err := r.History(heads, func(h Hash, _ Commit, _ int) error {
		if delete(stray, h); len(stray) == 0 {
			return ErrSkipParents
		}
		return nil
	})
	return slices.Collect(maps.Keys(stray)), err
}

// acknowledge returns the commits that both sides have.
func (r *Repo) acknowledge(f *fetch, out *lines) (common []Hash) {
	detailed := slices.Contains(f.capabilities, "multi_ack_detailed")
	for _, h := range f.haves {
		// A failed lookup costs only a larger pack.
		if kind, _, _ := r.Stat(h); kind != CommitKind {
			continue
		}
		if common = append(common, h); detailed {
			out.add("ACK %s common", h)
		} else if len(common) == 1 {
			out.add("ACK %s", h)
		}
	}
	switch {
	case f.done && detailed && len(common) > 0:
		out.add("ACK %s", common[len(common)-1])
	case (f.done || f.asksForAcks) && (detailed || len(common) == 0):
		out.add("NAK")
	}
	return common
}

func (r *Repo) missingObjects(wanted []namedCommit, common []Hash, shallow map[Hash]bool) ([]Hash, error) {
	theirs := map[Hash]Commit{}
	err := r.History(common, func(h Hash, c Commit, _ int) error {
		if theirs[h] = c; shallow[h] {
			return ErrSkipParents
		}
		return nil
	})
	wanted = slices.DeleteFunc(wanted, func(c namedCommit) bool { return !theirs[c.hash].Tree.IsZero() })
	// Like git, assume that the client has the files of the new commits' parents, and look no further back.
	var objects Set
	for _, c := range wanted {
		for _, parent := range c.Parents {
			if border, has := theirs[parent]; has {
				err = errors.Join(err, r.addTree(&objects, border.Tree))
			}
		}
	}
	known := len(objects.Order)
	for i := 0; i < len(wanted) && err == nil; i++ {
		objects.add(wanted[i].hash)
		err = r.addTree(&objects, wanted[i].Tree)
	}
	return objects.Order[known:], err
}
