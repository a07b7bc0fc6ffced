package cli

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/service/content/versions"
)

var toFile = option{"output", "", aText, "Write it to this `file`, in place of standard output"}

// openLocal takes - for standard input. The size is 0 if it is not known.
func openLocal(name string) (file *os.File, size int64, err error) {
	if name == "-" {
		return os.Stdin, 0, nil
	}
	if file, err = os.Open(name); err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil || info.IsDir() {
		return nil, 0, errors.Join(cmp.Or(err, errors.New(name+" is a folder; give one file")), file.Close())
	}
	return file, info.Size(), nil
}

// readLocal is for a file that goes inside a JSON body.
func readLocal(name string) ([]byte, error) {
	file, _, err := openLocal(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, versions.MaxFileBytes+1))
	if len(content) > versions.MaxFileBytes {
		err = errors.New(name + " is larger than the limit of 16 MiB")
	}
	return content, err
}

// upload streams the file argument.
func upload(r *remote) error { return r.uploadAs(r.args["file"], "application/octet-stream") }

func (r *remote) uploadAs(name, contentType string) error {
	file, size, err := openLocal(name)
	if err != nil {
		return err
	}
	defer file.Close()
	var answer map[string]any
	request := client.Request{Method: r.method, Path: r.path, Header: http.Header{"Content-Type": {contentType}}, Body: file, Size: size}
	if err := r.client.Send(r.ctx, request, &answer); err != nil {
		return err
	}
	r.show(answer)
	return nil
}

// download gives a terminal only harmless text, and anything else the bytes.
func download(r *remote) error {
	if r.on("json") {
		return usagef("this command prints a file, so it takes no --json")
	}
	body, err := r.client.Open(r.ctx, client.Request{Method: r.method, Path: r.path + "?" + r.query().Encode()})
	if err != nil {
		return err
	}
	defer body.Close()
	save := func(file *os.File) error {
		_, err := io.Copy(file, body)
		return err
	}
	if name := r.text(toFile.flag); name != "" {
		if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
			return usagef("--output %s is not a file; redirect standard output instead", name)
		}
		return folder.WritePrivately(name, save)
	}
	if !r.out.terminal {
		return save(r.out.file)
	}
	content, err := io.ReadAll(io.LimitReader(body, textfile.MaxBytes+1))
	if len(content) > textfile.MaxBytes {
		return usagef("the file is too large for a terminal; give --output")
	}
	r.out.line(plain(strings.TrimSuffix(textfile.Text(content), "\n")))
	return err
}
