package resttools

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"mime"
	"mime/multipart"
	"net/textproto"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/openapi"
)

// maxUploadBytes bounds the files of one request, which is kept in memory so that it can be sent again.
const maxUploadBytes = 32 << 20

var errLargeUpload = errors.New("the files of one call may have 32 MiB in all")

// encodeBody gives no media type if there is nothing to send.
func encodeBody(b *openapi.Body, args map[string]any, files fs.FS) (body []byte, mediaType string, err error) {
	v, given := args[openapi.BodyArgument]
	fields, _ := v.(map[string]any)
	switch {
	case b == nil, !given && b.Format != openapi.Multipart:
		return nil, "", nil
	case fields[methodField] != nil && !declares(b, methodField):
		return nil, "", fmt.Errorf("body may not have the field %s, which would change the request's method", methodField)
	case b.Format == openapi.JSON:
		return value.JSON(v), b.MediaType, nil
	case b.Format == openapi.Text:
		return []byte(textOf(v)), b.MediaType, nil
	case b.Format == openapi.Form:
		form, err := encodeForm(b, fields)
		return []byte(form), b.MediaType, err
	case b.Format == openapi.Multipart:
		return encodeMultipart(b, fields, args, files)
	}
	if mediaType = b.MediaType; strings.Contains(mediaType, "*") {
		mediaType = mediaTypeOf(textOf(v))
	}
	body, err = readFile(files, textOf(v), maxUploadBytes)
	return body, mediaType, err
}

// encodeForm repeats the name for a list of plain values, and writes all else that is nested in square brackets,
// unless the document gives a field another style.
func encodeForm(b *openapi.Body, fields map[string]any) (string, error) {
	var pairs []pair
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if err := checkField(b, name); err != nil {
			return "", err
		}
		style, given := b.Styles[name]
		if !given {
			if style = (openapi.Style{Kind: "form", Explode: true}); hasFields(fields[name]) {
				style.Kind = "deepObject"
			}
		}
		more, err := pairsOf(name, fields[name], style, func(key string) bool {
			_, sent := fields[key]
			return key != name && (sent || key == methodField || declares(b, key))
		})
		if err != nil {
			return "", err
		}
		pairs = append(pairs, more...)
	}
	return joinPairs(pairs), nil
}

func hasFields(v any) bool {
	if items, isList := v.([]any); isList {
		return slices.ContainsFunc(items, func(item any) bool {
			_, isScalar := value.Text(item)
			return !isScalar
		})
	}
	_, isObject := v.(map[string]any)
	return isObject
}

func declares(b *openapi.Body, field string) bool {
	properties, _ := b.Schema["properties"].(map[string]any)
	return properties[field] != nil
}

// checkField lets only the document name a field with square brackets, and keeps text from passing for a file.
func checkField(b *openapi.Body, name string) error {
	for _, file := range b.Files {
		if strings.EqualFold(file.Field, name) {
			return fmt.Errorf("%s is a file, so give its path as the argument %s, outside body", name, file.Argument)
		}
	}
	if declares(b, name) {
		return nil
	}
	return checkKey(name)
}

// encodeMultipart puts the files last, which services such as S3 demand.
func encodeMultipart(b *openapi.Body, fields, args map[string]any, files fs.FS) ([]byte, string, error) {
	var body bytes.Buffer
	writer := multipart.NewWriter(&body)
	add := func(disposition, mediaType string, content []byte) {
		header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
		if mediaType != "" {
			header.Set("Content-Type", mediaType)
		}
		part, _ := writer.CreatePart(header) // a buffer takes every write
		_, _ = part.Write(content)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if err := checkField(b, name); err != nil {
			return nil, "", err
		}
		if b.Styles[name].Kind == "deepObject" {
			pairs, err := nested(name, fields[name], asItIs)
			if err != nil {
				return nil, "", err
			}
			for _, p := range pairs {
				_ = writer.WriteField(p.name, p.value)
			}
			continue
		}
		for _, item := range itemsOf(fields[name]) {
			if hasFields(item) {
				add(strings.TrimSuffix(multipart.FileContentDisposition(name, ""), `; filename=""`), "application/json", value.JSON(item))
			} else {
				_ = writer.WriteField(name, textOf(item))
			}
		}
	}
	left := maxUploadBytes
	for _, file := range b.Files {
		for _, item := range itemsOf(args[file.Argument]) {
			name := textOf(item)
			content, err := readFile(files, name, left)
			if err != nil {
				return nil, "", err
			}
			left -= len(content)
			add(multipart.FileContentDisposition(file.Field, path.Base(name)), mediaTypeOf(name), content)
		}
	}
	err := writer.Close()
	return body.Bytes(), writer.FormDataContentType(), err
}

// itemsOf gives none for null, and takes any other value that is no list for a list of one.
func itemsOf(v any) []any {
	if items, isList := v.([]any); isList || v == nil {
		return items
	}
	return []any{v}
}

func mediaTypeOf(name string) string {
	return cmp.Or(mime.TypeByExtension(path.Ext(name)), "application/octet-stream")
}

func readFile(files fs.FS, name string, most int) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(most)+1))
	if len(content) > most {
		return nil, errLargeUpload
	}
	return content, err
}
