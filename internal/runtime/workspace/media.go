package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/policy"
)

// binaryTypes is fixed, so that a file is read the same way on every computer.
var binaryTypes = map[string]string{
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif",
	".webp": "image/webp", ".heic": "image/heic", ".heif": "image/heif",

	".mp3": "audio/mpeg", ".wav": "audio/wav", ".aiff": "audio/aiff", ".aac": "audio/aac",
	".ogg": "audio/ogg", ".flac": "audio/flac",

	".mp4": "video/mp4", ".webm": "video/webm", ".mpeg": "video/mpeg", ".mpg": "video/mpeg",
	".mov": "video/quicktime", ".avi": "video/x-msvideo", ".flv": "video/x-flv",
	".wmv": "video/x-ms-wmv", ".3gpp": "video/3gpp",

	".pdf": "application/pdf", ".ppt": "application/vnd.ms-powerpoint",
	".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
	".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	".pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
}

// pictureTypes are the ones that model endpoints take.
var pictureTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// binaryType returns the media type of a binary extension, and "" for any other.
func binaryType(name string) string { return binaryTypes[strings.ToLower(path.Ext(name))] }

// binary returns the error for a binary file, followed by its consequence.
func (p *place) binary(consequence string) error {
	mediaType := binaryType(p.canonical)
	if mediaType == "" {
		mediaType = "application/octet-stream"
	}
	return p.fail(faultf("is a binary file (%s, %s) and %s", mediaType, sizeText(p.info.Size()), consequence))
}

// Image loads a PNG, JPEG, GIF or WebP file of at most maxBytes. The media type
// is that of its content, since an endpoint refuses a request that mislabels one.
func (t *Tree) Image(path string, maxBytes int64) (model.Image, error) {
	p, err := t.file(path)
	if err != nil {
		return model.Image{}, err
	}
	return p.image(context.Background(), maxBytes)
}

func (p *place) image(ctx context.Context, maxBytes int64) (model.Image, error) {
	tooLarge := p.binary("is over the limit of " + sizeText(maxBytes) + " for a picture")
	if p.info.Size() > maxBytes {
		return model.Image{}, tooLarge
	}
	s, err := p.stream(ctx)
	if err != nil {
		return model.Image{}, err
	}
	defer s.Close()
	data, fits, err := s.readAll(maxBytes)
	switch mediaType := http.DetectContentType(data); {
	case err != nil:
		return model.Image{}, err
	case !fits:
		return model.Image{}, tooLarge
	case !slices.Contains(pictureTypes, mediaType):
		return model.Image{}, p.binary("does not hold a PNG, JPEG, GIF or WebP picture")
	default:
		return model.Image{MediaType: mediaType, Data: data}, nil
	}
}

// IsPicture reports whether data begins as a picture that a model can be shown.
func IsPicture(data []byte) bool { return slices.Contains(pictureTypes, http.DetectContentType(data)) }

// SavePicture stores a picture among the large tool results, under a name that its content decides, and returns its path.
func (t *Tree) SavePicture(data []byte) (string, error) {
	if !IsPicture(data) {
		return "", errors.New("it is not a PNG, JPEG, GIF or WebP picture")
	}
	p, err := t.fileOrNothing(fmt.Sprintf("%s/image-%.8x.%s", policy.LargeResults, sha256.Sum256(data), path.Base(http.DetectContentType(data))))
	if err != nil {
		return "", err
	}
	_, err = p.write(bytes.NewReader(data), true)
	return p.canonical, err
}

// sizeText counts in thousands, as the maxSize of a signature does.
func sizeText(size int64) string {
	if size < 1000 {
		return fmt.Sprintf("%d B", size)
	}
	amount, prefixes := float64(size)/1000, "KMGTPE"
	for amount >= 999.95 {
		amount, prefixes = amount/1000, prefixes[1:]
	}
	return fmt.Sprintf("%.1f %cB", amount, prefixes[0])
}
