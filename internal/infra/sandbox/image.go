//go:build linux

package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

const (
	maxImageLayers = 128
	maxImageBytes  = 16 << 30
	maxManifest    = 4 << 20
)

// An image is what a bake starts from. Its layers wait in a spool, and are stored only if the bake succeeds.
type image struct {
	name   string
	config v1.Config
	layers []spooled
}

type spooled struct {
	hash    string
	content *io.SectionReader
}

func (s spooled) open() *io.SectionReader { return io.NewSectionReader(s.content, 0, s.content.Size()) }

// A spool is a file without a name, which no crash can leave behind.
type spool struct {
	file *os.File
	// room is how many bytes the disk can spare for the spool.
	size, room int64
}

func (h *Host) newSpool() (*spool, error) {
	file, err := os.CreateTemp(h.path(scratchDir), "")
	if err != nil {
		return nil, err
	}
	return &spool{file: file, room: freeSpace(file.Name()) - h.options.KeepFree}, os.Remove(file.Name())
}

func (s *spool) add(content io.Reader) (spooled, error) {
	sum := sha256.New()
	n, err := io.Copy(io.MultiWriter(s.file, sum), io.LimitReader(content, min(maxImageBytes, s.room-s.size)+1))
	if s.size += n; n > maxImageBytes {
		err = errImageSize
	} else if s.size > s.room {
		err = errNoRoom
	}
	return spooled{hex.EncodeToString(sum.Sum(nil)), io.NewSectionReader(s.file, s.size-n, n)}, err
}

var errImageSize = &Invalid{fmt.Sprintf("the image is over %s, or has over %d layers", humanize.IBytes(maxImageBytes), maxImageLayers)}

var platform = v1.Platform{OS: "linux", Architecture: runtime.GOARCH}

// isLayer reports whether an item of a manifest is a file system layer, however it is compressed.
func isLayer(described v1.Descriptor) bool {
	kind := string(described.MediaType)
	return strings.HasPrefix(kind, "application/vnd.oci.image.layer.") || strings.HasPrefix(kind, "application/vnd.docker.image.rootfs.")
}

func checkConfig(config *v1.ConfigFile) error {
	if kind := cmp.Or(config.RootFS.Type, "layers"); kind != "layers" {
		return invalid("the image's root is of the type %.80q, and not made of layers", kind)
	}
	if cmp.Or(config.OS, platform.OS) != platform.OS || cmp.Or(config.Architecture, platform.Architecture) != platform.Architecture {
		return invalid("the image is for %s/%s, and this host runs %s; build it with --platform %[3]s", config.OS, config.Architecture, platform)
	}
	return nil
}

// pull fetches an image without signing in.
func (h *Host) pull(ctx context.Context, reference name.Reference, into *spool, progress func(Progress)) (img image, err error) {
	defer func() { err = pullError(ctx, reference, err) }()
	progress(Progress{Stage: "pull"})
	found, err := remote.Image(reference, remote.WithContext(ctx), remote.WithTransport(h.options.Transport), remote.WithPlatform(platform))
	if err != nil {
		return img, err
	}
	manifest, err := found.Manifest()
	if err != nil {
		return img, err
	}
	if !manifest.Config.MediaType.IsConfig() {
		return img, fmt.Errorf("it is not a container image, but %s", manifest.Config.MediaType)
	}
	layers := slices.DeleteFunc(slices.Clone(manifest.Layers), func(d v1.Descriptor) bool { return !isLayer(d) })
	var done, total int64
	for _, layer := range layers {
		total += min(max(layer.Size, 0), maxImageBytes+1)
	}
	if total > maxImageBytes || len(layers) > maxImageLayers || manifest.Config.Size < 0 || manifest.Config.Size > maxManifest {
		return img, errImageSize
	}
	config, err := found.ConfigFile()
	if err != nil {
		return img, err
	}
	digest, err := found.Digest()
	if err != nil {
		return img, err
	}
	if err := checkConfig(config); err != nil {
		return img, err
	}
	img = image{name: reference.Context().Digest(digest.String()).Name(), config: config.Config}
	for _, described := range layers {
		layer, err := found.LayerByDigest(described.Digest)
		if err != nil {
			return img, err
		}
		content, err := layer.Compressed()
		if err != nil {
			return img, err
		}
		report := func(n int64) { progress(Progress{Stage: "pull", Done: done + n, Total: total}) }
		// The reader checks the digest at its end, which a layer that is longer than it says never reaches.
		kept, err := into.add(&meter{ctx: ctx, from: io.LimitReader(content, described.Size+1), report: report})
		if _ = content.Close(); err != nil {
			return img, err
		}
		if kept.hash != described.Digest.Hex {
			return img, errors.New("a layer does not match its digest")
		}
		img.layers, done = append(img.layers, kept), done+described.Size
	}
	return img, nil
}

func pullError(ctx context.Context, reference name.Reference, err error) error {
	_, local := errors.AsType[*os.PathError](err)
	refusal, refused := errors.AsType[*transport.Error](err)
	switch {
	case err == nil || local || errors.Is(err, errNoRoom):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case refused && (refusal.StatusCode == http.StatusNotFound || refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden):
		return invalid("the image %s does not exist, or is private; check its name, or give it as an archive from `docker save`", reference)
	}
	return invalid("cannot pull %s: %.500s", reference, err.Error())
}
