package workspace

import (
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/archmax/archmax/internal/base/folder"
)

// appendFile adds to whatever the file holds by then, so it needs no read before it.
func (t *Tree) appendFile(r *request) (Result, error) {
	p, err := changeable(t.fileOrNothing(r.args.text("file_path")))
	if err != nil {
		return Result{}, err
	}
	if binaryType(p.canonical) != "" {
		return Result{}, p.fail(fault("has a binary extension, so text cannot be appended to it"))
	}
	added := r.args.text("content")
	err = p.rewrite(r, func() (io.ReadCloser, error) {
		old, err := p.textStream(r.ctx)
		if errors.Is(err, fs.ErrNotExist) {
			if p.version != "" {
				p.version = folder.Absent // it may have gone since its version was read
			}
			return io.NopCloser(strings.NewReader(added)), nil
		}
		var kept io.Reader = old
		if !isASCII(added) {
			kept = newOnlyUTF8(old)
		}
		return readCloser{io.MultiReader(kept, strings.NewReader(added)), old}, err
	})
	if errors.Is(err, errNUL) {
		err = p.unchangeable(r, "text cannot be appended to it")
	}
	if err != nil {
		return Result{}, err
	}
	return say("Appended %s to %s.", sizeText(int64(len(added))), quote(p.written))
}
