package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/spec/policy"
)

// Attach copies content to the attachments under the base name of name, and
// gives its path. Nothing is overwritten: a taken name gets the lowest free -N
// before its last extension.
func (t *Tree) Attach(name string, content io.Reader) (string, error) {
	base := typeable(name[strings.LastIndexByte(name, '/')+1:])
	if base == "" || base == "." || base == ".." || !policy.Plain(base) {
		return "", fmt.Errorf("%q cannot name an attachment: give a file name without a backslash, an invisible character or a space at either end", name)
	}
	extension := path.Ext(base)
	if extension == base {
		extension = ""
	}
	t.attaching.Lock()
	defer t.attaching.Unlock()
	for n, candidate := 1, base; ; n++ {
		p, err := t.locate(policy.Attachments + "/" + candidate)
		if err != nil {
			return "", err
		}
		taken, err := p.taken()
		if err != nil {
			return "", err
		}
		if !taken {
			if _, err := p.write(content, false); err != nil {
				return "", err
			}
			return p.canonical, nil
		}
		candidate = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(base, extension), n, extension)
	}
}

// typeable spells a name as a model would type it. macOS, for example, puts a narrow no-break space into the name
// of a screenshot, and stores "ü" as two characters.
func typeable(name string) string {
	if !utf8.ValidString(name) {
		return name
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r):
			return ' '
		case unicode.Is(unicode.Cf, r):
			return -1
		case r == '‘', r == '’':
			return '\''
		case r == '‐', r == '‑':
			return '-'
		}
		return r
	}, name))
}

// taken reports whether anything has the place's name. Its error is about the
// directories above.
func (p *place) taken() (bool, error) {
	parent := place{source: p.source, name: path.Dir(p.name)}
	switch err := parent.stat(); {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, p.fail(err)
	case !parent.info.IsDir():
		return false, p.fail(errUnderFile)
	}
	switch _, err := entryInfo(p.source.fsys, p.name); {
	case err == nil || errors.Is(err, errSpelling):
		return true, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	default:
		return false, p.fail(err)
	}
}

// How much of an offloaded text its preview has, at each end.
const (
	previewLines     = 5
	previewLineChars = 1000
)

// Offload stores text at a path in an offload folder, replacing what is there,
// and returns what the model gets in its place.
func (t *Tree) Offload(path, text string) (preview string, err error) {
	p, err := t.fileOrNothing(path)
	if err != nil {
		return "", err
	}
	if !policy.Offload(p.canonical) {
		return "", p.fail(fault("is not in an offload folder"))
	}
	// A NUL byte would make the file binary, and read_file could not page it.
	text = strings.ReplaceAll(text, "\x00", string(utf8.RuneError))
	if _, err := p.write(strings.NewReader(text), true); err != nil {
		return "", err
	}
	return previewOf(p.canonical, text), nil
}

func previewOf(path, text string) string {
	body := strings.TrimSuffix(textfile.Text([]byte(text)), "\n") // in the lines that read_file counts
	total := strings.Count(body, "\n") + 1
	var preview strings.Builder
	fmt.Fprintf(&preview, "This text is too large to show (%d characters in %d line(s)), so it is saved as %s. "+
		"Page through it with read_file, using offset and limit, or search it with grep. Its first and last lines:\n",
		utf8.RuneCountInString(text), total, path)
	number := 0
	for line := range strings.SplitSeq(body, "\n") {
		number++
		if number <= previewLines || number > total-previewLines {
			preview.WriteString("\n" + clip(line, previewLineChars))
		} else if number == previewLines+1 {
			fmt.Fprintf(&preview, "\n... [%d line(s) left out] ...", total-2*previewLines)
		}
	}
	return preview.String()
}
