package authored

import (
	"bytes"
	"image"
	"image/png"
	"slices"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // imaging brings the other formats

	"github.com/archmax/archmax/internal/base/problem"
)

const (
	// IconFile is the agent's icon, in the same folder as the prompt.
	IconFile = "icon.png"
	// MaxPictureBytes is the size limit of a picture that is uploaded as an icon.
	MaxPictureBytes = 16 << 20

	maxPixels = 25_000_000
	iconSide  = 512
)

// decoding limits memory use by decoding one picture at a time.
var decoding = make(chan struct{}, 1)

// Icon crops a picture to a centred square, and gives a PNG of at most 512 × 512
// pixels. It refuses a huge picture by its header alone.
func Icon(picture []byte) ([]byte, error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(picture))
	switch {
	case len(picture) > MaxPictureBytes:
		return nil, problem.TooLarge("The picture is larger than the limit of 16 MiB. Scale it down first.")
	case err != nil || !slices.Contains([]string{"png", "jpeg", "webp", "gif"}, format) || size.Width*size.Height == 0:
		return nil, problem.Invalid("icon.invalid", "The icon must be a PNG, JPEG, WebP or GIF picture.")
	case size.Width > maxPixels/size.Height:
		return nil, problem.TooLarge("The picture has %d × %d pixels, and the limit is 25 million. Scale it down first.", size.Width, size.Height)
	}
	decoding <- struct{}{}
	defer func() { <-decoding }()
	decoded, err := imaging.Decode(bytes.NewReader(picture), imaging.AutoOrientation(true))
	if err != nil || decoded.Bounds().Empty() {
		return nil, problem.Invalid("icon.invalid", "The picture is damaged, or is an animated WebP. Save it again as a PNG.")
	}
	side := min(decoded.Bounds().Dx(), decoded.Bounds().Dy())
	square := imaging.CropCenter(decoded, side, side)
	if side > iconSide {
		square = imaging.Resize(square, iconSide, iconSide, imaging.CatmullRom)
	}
	var icon bytes.Buffer
	err = png.Encode(&icon, square)
	return icon.Bytes(), err
}
