//go:build linux

package sandbox

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// load reads an image from an archive. Nothing of it is written under a name that it chose.
func load(ctx context.Context, archive io.Reader, into *spool, progress func(Progress)) (image, error) {
	progress(Progress{Stage: "pull"})
	whole, err := into.add(&meter{ctx: ctx, from: archive, report: func(n int64) { progress(Progress{Stage: "pull", Done: n}) }})
	if err != nil {
		return image{}, err
	}
	content := whole
	if _, err := tar.NewReader(whole.open()).Next(); err != nil {
		plain, err := decompress(whole.open())
		if err != nil {
			return image{}, notATar(err)
		}
		defer plain.Close()
		source := &meter{ctx: ctx, from: plain}
		if content, err = into.add(source); source.err != nil {
			return image{}, cmp.Or(ctx.Err(), notATar(err))
		} else if err != nil {
			return image{}, err
		}
	}
	files, err := index(content.open())
	if err != nil {
		return image{}, err
	}
	img := image{name: "sha256:" + whole.hash}
	config, layers, err := files.manifest()
	if config == "" || err != nil {
		img.layers = []spooled{whole}
		return img, err
	}
	if len(layers) > maxImageLayers {
		return img, errImageSize
	}
	var file v1.ConfigFile
	if err := cmp.Or(files.decode(config, &file), checkPlatform(&file)); err != nil {
		return img, err
	}
	img.config = file.Config
	for _, name := range layers {
		content, err := files.open(name)
		if err != nil {
			return img, err
		}
		sum := sha256.New()
		if _, err := io.Copy(sum, &meter{ctx: ctx, from: content}); err != nil {
			return img, err
		}
		img.layers = append(img.layers, spooled{hex.EncodeToString(sum.Sum(nil)), content})
	}
	return img, nil
}

// A tarIndex finds the files of an archive by name.
type tarIndex struct {
	archive *io.SectionReader
	files   map[string]tarFile
}

type tarFile struct {
	offset, size int64
	link         string
}

func index(archive *io.SectionReader) (tarIndex, error) {
	x, left := tarIndex{archive, map[string]tarFile{}}, layerBounds
	for entries := tar.NewReader(archive); ; {
		header, err := entries.Next()
		if err == io.EOF && left != layerBounds {
			return x, nil
		} else if err != nil {
			return x, notATar(err)
		}
		if err := left.take(header); err != nil {
			return x, err
		}
		name := inside(header.Name)
		file := tarFile{size: header.Size}
		file.offset, _ = archive.Seek(0, io.SeekCurrent)
		switch header.Typeflag {
		case tar.TypeSymlink: // as `docker save` writes a layer that it has written before
			file.link = path.Join(path.Dir(name), header.Linkname)
		case tar.TypeLink:
			file.link = inside(header.Linkname)
		}
		// An image's parts lie near the top. The rest need not be held in memory.
		if strings.Count(name, "/") < 3 && len(name) < 256 && len(file.link) < 256 {
			x.files[name] = file
		}
	}
}

func (x tarIndex) open(name string) (*io.SectionReader, error) {
	file, found := x.files[inside(name)]
	if file.link != "" {
		file, found = x.files[file.link]
	}
	if !found {
		return nil, invalid("the archive lacks %.200q, which its manifest names", name)
	}
	return io.NewSectionReader(x.archive, file.offset, file.size), nil
}

func (x tarIndex) decode(name string, into any) error {
	content, err := x.open(name)
	if err != nil {
		return err
	}
	if err := json.NewDecoder(io.LimitReader(content, maxManifest)).Decode(into); err != nil {
		return invalid("the archive's %.200q cannot be read: %v", name, err)
	}
	return nil
}

// manifest gives the names of an image's configuration and layers, or none for a root file system.
func (x tarIndex) manifest() (config string, layers []string, err error) {
	var saved []struct {
		Config string
		Layers []string
	}
	if x.decode("manifest.json", &saved) == nil && len(saved) > 0 && saved[0].Config != "" {
		if len(saved) > 1 {
			return "", nil, invalid("the archive holds %d images; save only one", len(saved))
		}
		return saved[0].Config, saved[0].Layers, nil
	}
	if _, found := x.files["oci-layout"]; !found {
		return "", nil, nil
	}
	blob := func(d v1.Descriptor) string { return path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex) }
	name := "index.json"
	for range 4 {
		var node struct {
			Manifests, Layers []v1.Descriptor
			Config            *v1.Descriptor
		}
		if err := x.decode(name, &node); err != nil {
			return "", nil, err
		}
		if node.Config != nil {
			for _, layer := range node.Layers {
				layers = append(layers, blob(layer))
			}
			return blob(*node.Config), layers, nil
		}
		fitting := slices.IndexFunc(node.Manifests, func(d v1.Descriptor) bool { return d.Platform == nil || d.Platform.Satisfies(platform) })
		if fitting < 0 {
			break
		}
		name = blob(node.Manifests[fitting])
	}
	return "", nil, invalid("the archive holds no image for %s", platform)
}
