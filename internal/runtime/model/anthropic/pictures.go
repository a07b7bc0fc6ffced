package anthropic

import (
	"bytes"
	"crypto/sha256"
	"image"
	"image/color"
	"slices"
	"sync"

	"github.com/disintegration/imaging"
	lru "github.com/hashicorp/golang-lru/v2"
	_ "golang.org/x/image/webp" // imaging brings the other formats

	"github.com/archmax/archmax/internal/runtime/model"
)

const (
	// Every platform takes a picture of 5 MB as base64, and of 8,000 pixels a side.
	maxPictureBytes = 5_000_000 / 4 * 3
	maxPictureSide  = 8000
	// shrunkSide is about the most that Claude looks at.
	shrunkSide = 2500
	// maxShrunkPixels bounds the memory that shrinking takes.
	maxShrunkPixels = 64_000_000
	keptPictures    = 32
)

// shrunk keeps the latest results, since each request loads its pictures anew.
var shrunk = sync.OnceValue(func() *lru.Cache[[sha256.Size]byte, []byte] {
	cache, _ := lru.New[[sha256.Size]byte, []byte](keptPictures) // It fails only for a size below one.
	return cache
})

// shrinking lets one picture be unpacked at a time.
var shrinking sync.Mutex

// withFittingPictures leaves the given request as it is.
func withFittingPictures(request *model.Request) *model.Request {
	fitted := *request
	fitted.Messages = slices.Clone(request.Messages)
	for i, message := range fitted.Messages {
		if len(message.Images) > 0 {
			fitted.Messages[i] = &model.Message{Role: message.Role, Text: message.Text, CallID: message.CallID}
			for _, picture := range message.Images {
				fitted.Messages[i].Images = append(fitted.Messages[i].Images, fitting(picture))
			}
		}
	}
	return &fitted
}

// fitting makes a picture smaller if the API would refuse it, as it does many photos. One that cannot be read stays as it is.
func fitting(picture model.Image) model.Image {
	size, _, err := image.DecodeConfig(bytes.NewReader(picture.Data))
	if err != nil || int64(size.Width)*int64(size.Height) > maxShrunkPixels || len(picture.Data) <= maxPictureBytes && max(size.Width, size.Height) <= maxPictureSide {
		return picture
	}
	key := sha256.Sum256(picture.Data)
	data, found := shrunk().Get(key)
	if !found {
		if data, err = shrink(picture.Data); err != nil {
			return picture
		}
		shrunk().Add(key, data)
	}
	return model.Image{MediaType: "image/jpeg", Data: data}
}

func shrink(data []byte) ([]byte, error) {
	shrinking.Lock()
	defer shrinking.Unlock()
	whole, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return nil, err
	}
	small := imaging.Fit(whole, shrunkSide, shrunkSide, imaging.Linear)
	// JPEG has no transparency, and would turn it black.
	opaque := imaging.OverlayCenter(imaging.New(small.Rect.Dx(), small.Rect.Dy(), color.White), small, 1)
	var encoded bytes.Buffer
	err = imaging.Encode(&encoded, opaque, imaging.JPEG, imaging.JPEGQuality(80))
	return encoded.Bytes(), err
}
