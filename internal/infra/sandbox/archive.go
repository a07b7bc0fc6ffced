//go:build linux

package sandbox

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"path"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// maxManifests is how many of a layout's indexes and manifests are read in search of an image.
const maxManifests = 32

// load reads an image from an archive. It never writes a file under a name that the archive chose.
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
		content, err = into.add(source)
		switch {
		case source.err != nil && ctx.Err() != nil:
			return image{}, ctx.Err()
		case source.err != nil:
			return image{}, notATar(err)
		case err != nil:
			return image{}, err
		}
	}
	files, err := index(content.open())
	if err != nil {
		return image{}, err
	}
	img := image{name: "sha256:" + whole.hash}
	config, layers, err := files.manifest(ctx)
	if config == "" || err != nil {
		img.layers = []spooled{whole}
		return img, err
	}
	if len(layers) > maxImageLayers {
		return img, errImageSize
	}
	var file v1.ConfigFile
	if err := files.decode(ctx, config, &file); err != nil {
		return img, err
	}
	if err := checkConfig(&file); err != nil {
		return img, err
	}
	img.config = file.Config
	for _, name := range layers {
		layer, err := files.open(ctx, name)
		if err != nil {
			return img, err
		}
		img.layers = append(img.layers, layer)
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
		if err := left.charge(header); err != nil {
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

// open hashes a file, and refuses one that is named after another digest.
func (x tarIndex) open(ctx context.Context, name string) (spooled, error) {
	file, found := x.files[inside(name)]
	if file.link != "" {
		file, found = x.files[file.link]
	}
	if !found {
		return spooled{}, invalid("the archive lacks %.200q, which its manifest names", name)
	}
	content, sum := io.NewSectionReader(x.archive, file.offset, file.size), sha256.New()
	if _, err := io.Copy(sum, &meter{ctx: ctx, from: content}); err != nil {
		return spooled{}, err
	}
	hash := hex.EncodeToString(sum.Sum(nil))
	if named, ok := strings.CutPrefix(inside(name), "blobs/sha256/"); ok && named != hash {
		return spooled{}, invalid("the archive's %.200q does not match its digest; save the image again", name)
	}
	return spooled{hash, content}, nil
}

func (x tarIndex) decode(ctx context.Context, name string, into any) error {
	file, err := x.open(ctx, name)
	if err != nil {
		return err
	}
	if err := json.NewDecoder(io.LimitReader(file.open(), maxManifest)).Decode(into); err != nil {
		return invalid("the archive's %.200q cannot be read: %v", name, err)
	}
	return nil
}

// manifest returns the names of an image's configuration and layers, or none for a root file system.
func (x tarIndex) manifest(ctx context.Context) (config string, layers []string, err error) {
	var saved []struct {
		Config string
		Layers []string
	}
	if x.decode(ctx, "manifest.json", &saved) == nil && len(saved) > 0 && saved[0].Config != "" {
		if len(saved) > 1 {
			return "", nil, invalid("the archive holds %d images; save only one", len(saved))
		}
		return saved[0].Config, saved[0].Layers, nil
	}
	if _, found := x.files["oci-layout"]; !found {
		return "", nil, nil
	}
	blob := func(d v1.Descriptor) string { return path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex) }
	// The first image for this host is taken. An index may also list other indexes, signatures and the like.
	for names, read := []string{"index.json"}, 0; len(names) > 0 && read < maxManifests; read++ {
		var node struct {
			Manifests, Layers []v1.Descriptor
			Config            v1.Descriptor
		}
		if err := x.decode(ctx, names[0], &node); err != nil {
			return "", nil, err
		}
		if node.Config.MediaType.IsConfig() {
			for _, layer := range node.Layers {
				if isLayer(layer) {
					layers = append(layers, blob(layer))
				}
			}
			return blob(node.Config), layers, nil
		}
		var listed []string
		for _, d := range node.Manifests {
			if (d.MediaType.IsImage() || d.MediaType.IsIndex()) && (d.Platform == nil || d.Platform.Satisfies(platform)) {
				listed = append(listed, blob(d))
			}
		}
		names = append(listed, names[1:]...)
	}
	return "", nil, invalid("the archive holds no image for %s", platform)
}
