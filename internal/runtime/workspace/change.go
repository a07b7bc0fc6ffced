package workspace

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/archmax/archmax/internal/base/document"
	"github.com/archmax/archmax/internal/spec/policy"
)

// changeable checks that a tool may write or remove at a place. The policy has
// checked this too, but the tree does not rely on that.
func changeable(p *place, err error) (*place, error) {
	switch {
	case err != nil:
		return nil, err
	case p.source.writer == nil:
		return nil, p.fail(errReadOnly)
	case policy.Offload(p.canonical):
		return nil, p.fail(errRuntime)
	}
	return p, nil
}

func (t *Tree) writeFile(r *request) (Result, error) {
	p, err := changeable(t.fileOrNothing(r.args.text("file_path")))
	if err != nil {
		return Result{}, err
	}
	content := r.args.text("content")
	if binaryType(p.canonical) != "" {
		decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(content, "=\r\n"))
		if err != nil {
			return Result{}, p.fail(faultf("has a binary extension, so content must be base64 (%v)", err))
		}
		content = string(decoded)
	}
	if _, err := p.overwrite(strings.NewReader(content)); err != nil {
		return Result{}, err
	}
	return say("Successfully wrote to %s", quote(p.written))
}

func (t *Tree) editFile(r *request) (Result, error) {
	p, err := changeable(t.file(r.args.text("file_path")))
	if err != nil {
		return Result{}, err
	}
	if document.FormatOf(p.canonical) == document.Mail && !r.Raw {
		return Result{}, p.fail(fault("is an e-mail, which stores its text encoded, so an edit could damage it. Write a new file instead"))
	}
	var occurrences int
	err = p.rewrite(r, func() (io.ReadCloser, error) {
		if p.outdated() {
			return nil, p.fail(errChanged)
		}
		content, err := p.editable(r)
		if err == nil {
			content, occurrences, err = replace(content, r.args.text("old_string"), r.args.text("new_string"), r.args.flag("replace_all"))
		}
		return io.NopCloser(strings.NewReader(content)), p.fail(err)
	})
	if errors.Is(err, errNUL) {
		err = p.unchangeable(r, "cannot be edited")
	}
	if err != nil {
		return Result{}, err
	}
	return say("Successfully replaced %d occurrence(s) in %s", occurrences, quote(p.written))
}

// unchangeable explains the refusal of a file with NUL bytes, which text in UTF-16 has too.
func (p *place) unchangeable(r *request, consequence string) error {
	if s, err := p.decodedStream(r.ctx, encoding.Nop); err == nil {
		defer s.Close()
		if _, err := io.Copy(io.Discard, s); err == nil {
			return p.fail(errMixesEncodings)
		}
	}
	return p.binary(consequence)
}

func (p *place) editable(r *request) (string, error) {
	s, err := p.textStream(r.ctx)
	if err != nil {
		return "", err
	}
	defer s.Close()
	data, fits, err := s.readAll(MaxTextBytes)
	if err == nil && !fits {
		err = p.fail(faultf("is too large to edit: the limit is %d MiB", MaxTextBytes>>20))
	}
	return string(data), err
}

func replace(content, old, replacement string, all bool) (edited string, occurrences int, err error) {
	if old == "" && content != "" {
		return "", 0, fault("is not empty, so old_string must not be either")
	}
	if !editKeepsEncoding(content, old, replacement) {
		return "", 0, errMixesEncodings
	}
	// A model does not see the line ends of a file that was saved with CR or CRLF.
	if strings.Contains(content, "\r") && !strings.Contains(content, "\n") {
		toCR := strings.NewReplacer("\r\n", "\r", "\n", "\r")
		old, replacement = toCR.Replace(old), toCR.Replace(replacement)
	} else if !strings.Contains(content, old) {
		toCRLF := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		old, replacement = toCRLF.Replace(old), toCRLF.Replace(replacement)
	}
	switch occurrences = strings.Count(content, old); {
	case occurrences == 0:
		return "", 0, fault("does not contain old_string, which must match exactly, whitespace included")
	case occurrences > 1 && !all:
		return "", 0, faultf("contains old_string %d times. Add the text around the one you mean, or set replace_all", occurrences)
	case int64(len(content))+int64(occurrences)*int64(len(replacement)-len(old)) > MaxTextBytes:
		return "", 0, faultf("would grow past the limit of %d MiB for an edit", MaxTextBytes>>20)
	}
	return strings.ReplaceAll(content, old, replacement), occurrences, nil
}

func (t *Tree) copyFile(r *request) (Result, error) {
	from, err := t.file(r.args.text("source"))
	if err == nil {
		err = from.readVersion()
	}
	if err != nil {
		return Result{}, err
	}
	_, copied, err := t.duplicate(r, from)
	if err != nil {
		return Result{}, err
	}
	from.learnIfNew()
	return say("Copied %s.", copied)
}

func (t *Tree) moveFile(r *request) (Result, error) {
	from, err := changeable(t.file(r.args.text("source")))
	if err == nil {
		err = from.readVersion()
	}
	if err == nil && from.outdated() {
		err = from.fail(errChanged)
	}
	if err != nil {
		return Result{}, err
	}
	to, copied, err := t.duplicate(r, from)
	if err != nil {
		return Result{}, err
	}
	err = from.removeFound()
	// Of two sessions that move one file, only one ends up with it.
	if _, lostRace := errors.AsType[conflict](err); lostRace && to.info == nil && to.removeFound() == nil {
		return Result{}, err
	}
	if err != nil {
		return Result{}, fmt.Errorf("copied %s, but the source stays: %w", copied, err)
	}
	return say("Moved %s.", copied)
}

// duplicate copies a file to the call's destination, and returns the message for the model.
func (t *Tree) duplicate(r *request, from *place) (to *place, copied string, err error) {
	if to, err = changeable(t.fileOrNothing(r.args.text("destination"))); err != nil {
		return nil, "", err
	}
	if from.is(to) {
		return nil, "", fmt.Errorf("%s and %s are the same file", quote(from.written), quote(to.written))
	}
	size, err := from.copyTo(r, to)
	if errors.Is(err, fs.ErrExist) {
		err = to.fail(fault("already exists. Set overwrite to replace it"))
	}
	return to, fmt.Sprintf("%s to %s (%s)", quote(from.written), quote(to.written), sizeText(size)), err
}

func (p *place) copyTo(r *request, to *place) (int64, error) {
	overwrite := r.args.flag("overwrite")
	if to.info != nil && !overwrite {
		return 0, fs.ErrExist
	}
	content, err := p.stream(r.ctx)
	if err != nil {
		return 0, err
	}
	defer content.Close()
	if overwrite {
		return to.overwrite(content)
	}
	return to.create(content)
}

func (t *Tree) removeFile(r *request) (Result, error) {
	p, err := changeable(t.file(r.args.text("file_path")))
	if err == nil {
		err = p.checkCurrent()
	}
	if err == nil {
		err = p.removeFound()
	}
	if err != nil {
		return Result{}, err
	}
	return say("Removed %s.", quote(p.written))
}
