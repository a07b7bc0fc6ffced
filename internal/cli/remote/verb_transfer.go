package remote

import (
	"errors"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/service/content/versions"
)

var outputOption = option{"output", "", textOption, "Write it to this `file`, in place of standard output"}

// openLocal opens a local file, or standard input for "-". The size is 0 if it is not known.
func openLocal(name string) (file *os.File, size int64, err error) {
	if name == "-" {
		return os.Stdin, 0, nil
	}
	if file, err = os.Open(name); err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = errors.New(name + " is a folder; give one file")
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// readLocal reads a whole local file, to be sent inside a JSON body.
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
func upload(r *runner) error { return r.uploadAs(r.args["file"], "application/octet-stream") }

func (r *runner) uploadAs(name, contentType string) error {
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

// download prints or saves a file. It is escaped for a terminal, and unchanged for a pipe or a file.
func download(r *runner) error {
	if r.flagIsOn("json") {
		return command.Usagef("this command prints a file, so it takes no --json")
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
	if name := r.flagText(outputOption.flag); name != "" {
		if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
			return command.Usagef("--output %s is not a file; redirect standard output instead", name)
		}
		return folder.WritePrivately(name, save)
	}
	if !r.Out.Terminal {
		return save(r.Out.File)
	}
	content, err := io.ReadAll(io.LimitReader(body, textfile.MaxBytes+1))
	if len(content) > textfile.MaxBytes {
		return command.Usagef("the file is too large for a terminal; give --output")
	}
	r.Out.Line(term.Plain(strings.TrimSuffix(textfile.Text(content), "\n")))
	return err
}
